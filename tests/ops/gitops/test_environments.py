"""What each environment renders, and whether ArgoCD and the pinned chart would take it."""

import functools

import pytest
import yaml

from ops.process import run
from ops.project import ROOT, SECRETS
from ops.release.argocd import project_and_application
from ops.release.environments import NAMES, production_settings
from ops.release.files import as_files
from ops.release.render import WAVE, render, state_values
from ops.tools import tool
from ops.upgrade.report import our_values
from ops.upgrade.values import Chart, problems
from tests.checkout import Checkout

pytestmark = pytest.mark.usefixtures("chart_archive")
rendered = functools.cache(render)


def of_kind(kind, environment="production"):
    return {each["metadata"]["name"]: each for each in rendered(environment) if each["kind"] == kind}


def setting(name):
    """A fork fills these in, and its tests must still pass."""
    return production_settings(allow_placeholders=True).get(name)


def waves(kind, environment):
    return {name: int(each["metadata"]["annotations"][WAVE]) for name, each in of_kind(kind, environment).items()}


def values_of(key, tree):
    children = tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ()
    for name, child in children:
        if name == key:
            yield child
        yield from values_of(key, child)


@pytest.mark.parametrize("environment", NAMES)
def test_secrets_and_volumes_come_first_then_the_migration_then_airflow(environment):
    (migration,) = waves("Job", environment).values()
    claims = waves("PersistentVolumeClaim", environment)
    assert claims.pop("backups") == migration
    first = [
        *claims.values(),
        *waves("ExternalSecret", environment).values(),
        *waves("StatefulSet", environment).values(),
    ]
    assert max(first) < migration
    assert all(wave > migration for name, wave in waves("Deployment", environment).items() if "airflow" in name)
    for claim in of_kind("PersistentVolumeClaim", environment).values():
        assert "Prune=false" in claim["metadata"]["annotations"]["argocd.argoproj.io/sync-options"]


@pytest.mark.parametrize("environment", NAMES)
def test_the_project_allows_all_that_is_rendered(environment):
    objects = yaml.safe_load_all(project_and_application(environment, "git://git.example/a.git"))
    specs = {each["kind"]: each["spec"] for each in objects}
    project = specs["AppProject"]
    assert specs["Application"]["source"]["targetRevision"] == f"deploy/{environment}"
    assert project["sourceRepos"] == [specs["Application"]["source"]["repoURL"]]
    allowed = {(rule["kind"], rule.get("name")) for rule in project["clusterResourceWhitelist"]}
    for manifest in rendered(environment):
        if namespace := manifest["metadata"].get("namespace"):
            assert namespace in [destination["namespace"] for destination in project["destinations"]]
        else:
            assert allowed & {(manifest["kind"], None), (manifest["kind"], manifest["metadata"]["name"])}


@pytest.mark.parametrize("environment", NAMES)
def test_no_value_is_deprecated_or_ignored(environment, chart_archive):
    chart = Chart.read(chart_archive)
    values = our_values(environment, state_values(environment))
    assert values["executor"] == "KubernetesExecutor"
    assert problems(values, chart, chart) == []


def test_production_has_an_external_secret_for_every_secret():
    external = of_kind("ExternalSecret")
    for group, secrets in SECRETS.items():
        for name, keys in secrets.items():
            assert external[name]["metadata"]["namespace"] == ("etl-jobs" if group == "jobs" else "airflow")
            assert [*values_of("secretKey", external[name])] == keys
    manifests = rendered("production")
    used = {*values_of("secretName", manifests), *(each["name"] for each in values_of("secretKeyRef", manifests))}
    assert {"airflow-tls", "airflow-metadata"} <= used
    from_cert_manager = {"airflow-tls"} if setting("ingress.clusterIssuer") else set()
    assert used - set(external) == from_cert_manager


def test_production_is_reached_over_tls_and_outlives_a_drained_node():
    (ingress,) = of_kind("Ingress").values()
    assert ingress["spec"]["tls"][0]["hosts"] == [ingress["spec"]["rules"][0]["host"]]
    server = of_kind("Deployment")["airflow-api-server"]["spec"]
    assert server["replicas"] >= 2
    assert server["selector"] in [budget["spec"]["selector"] for budget in of_kind("PodDisruptionBudget").values()]


def test_production_sizes_every_container_and_exports_metrics():
    assert "airflow-statsd" in of_kind("Deployment")
    for key in ("containers", "initContainers"):
        for container in (each for listed in values_of(key, rendered("production")) for each in listed):
            assert {"cpu", "memory"} <= set(container["resources"]["requests"]), container["name"]
            assert "memory" in container["resources"]["limits"], container["name"]


def test_production_lands_where_it_is_told_and_has_nothing_local():
    text = "".join(as_files(rendered("production")).values())
    assert f"value: {setting('landing.url')}" in text
    annotations = of_kind("ServiceAccount")["etl-job"]["metadata"]["annotations"]
    assert annotations.get("eks.amazonaws.com/role-arn") == setting("landing.roleArn")
    assert not [word for word in ("local-services", "sample-sources", "localhost/", "hostPath:") if word in text]


def test_the_deploy_guide_releases_what_another_checkout_renders(tmp_path):
    checkout = Checkout(tmp_path, shared=("tools", "uv", "venv"))
    checkout.make("render", ENV="production", OUT="build")
    written = {str(path.relative_to(tmp_path / "build")): path.read_text() for path in tmp_path.glob("build/*/*")}
    assert written == as_files(rendered("production"))

    checkout.set_value("environments/production.yaml", "host", "change-me")
    assert "host is still the example" in checkout.make("release", ENV="production", check=False).stdout
    checkout.replace("environments/production.yaml", "change-me", "ours")
    checkout.set_value("environments/production.yaml", "metadataDatabase.cidrs", ["10.0.8.0/24"])
    checkout.set_value("environments/production.yaml", "landing", {"url": "/landing"})
    checkout.commit("Fill in production")
    checkout.make("release", ENV="production")
    assert "Fill in production" in checkout.git("log", "-1", "deploy/production")
    assert "ReadWriteMany" in checkout.git("show", "deploy/production:etl-jobs/persistentvolumeclaim-landing.yaml")
    assert "10.0.8.0/24" in checkout.git("show", "deploy/production:etl-jobs/networkpolicy-task-pods.yaml")


def test_the_workflows_are_valid():
    workflows = sorted(ROOT.glob(".github/workflows/*.yaml"))
    assert workflows
    run(tool("actionlint"), *workflows)
