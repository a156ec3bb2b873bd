"""The real ArgoCD controller deploys the local environment. The tests run in order, on one cluster."""

import io
import json
import tarfile
import time

import pytest
import yaml

from ops import downloads
from ops.project import SECRETS, VERSIONS
from ops.release import argocd
from ops.release.rehearsal import is_settled
from ops.release.render import render
from ops.upgrade.report import dry_run
from tests.cluster import eventually, metadata, warehouse, worker_pods
from tests.drills.gitops import held_job

pytestmark = pytest.mark.usefixtures("cluster")

CORE = "/api/v1/namespaces/airflow"
LEFTOVER = "charts/etl-runtime/templates/leftover.yaml"


@pytest.fixture(scope="module")
def before_deploying(checkout):
    checkout.write(LEFTOVER, "{apiVersion: v1, kind: ConfigMap, metadata: {name: leftover}}")
    checkout.commit("Add something to prune")


def settled(cluster, checkout):
    return is_settled(argocd.application(cluster), checkout.git("rev-parse", "deploy/local"))


def what_must_survive(cluster):
    kept = [*cluster.get("/api/v1/persistentvolumeclaims")["items"], *worker_pods()]
    kept += cluster.get("/apis/batch/v1/jobs", labelSelector="app.kubernetes.io/name=migration")["items"]
    return {
        "objects": {each["metadata"]["uid"]: each["metadata"].get("deletionTimestamp") for each in kept},
        "keys": {name: hash(str(cluster.secret("airflow", name))) for name in SECRETS["controlPlane"]},
        "rows": warehouse("SELECT count(*) FROM raw_data.name_gender"),
    }


def test_an_empty_cluster_becomes_synced_and_healthy_and_runs_a_pipeline(cluster, checkout, api):
    assert settled(cluster, checkout)
    held_job.await_dag(api)
    checkout.make("run", DAG="name_gender")
    assert warehouse("SELECT count(*) > 0 FROM raw_data.name_gender") == [["t"]]


def test_a_dag_change_and_a_prune_roll_out_under_a_running_job(cluster, checkout, api):
    job = held_job.start(api, "during-a-release")
    before = what_must_survive(cluster)
    assert cluster.find(f"{CORE}/configmaps/leftover")

    checkout.replace("dags/held.py", "first", "second")
    checkout.git("rm", LEFTOVER, "charts/etl-runtime/templates/volumes.yaml")
    checkout.commit("Edit a DAG, and drop the claims by mistake")
    assert "deployment-airflow-scheduler.yaml" in checkout.make("diff", ENV="local").stdout
    checkout.make("release", ENV="local")

    held_job.await_dag(api, "second")
    assert cluster.find(f"{CORE}/configmaps/leftover") is None
    assert what_must_survive(cluster) == before
    assert held_job.pod_uid() == job
    held_job.finishes_once(api, "during-a-release")


def test_a_revert_rolls_back(cluster, checkout, api):
    checkout.git("revert", "--no-edit", "HEAD")
    checkout.make("release", ENV="local")
    held_job.await_dag(api, "first")
    assert cluster.find(f"{CORE}/configmaps/leftover")


def test_drift_is_healed(cluster, checkout):
    quota = "/api/v1/namespaces/etl-jobs/resourcequotas/etl-jobs"
    wanted = cluster.get(quota)["spec"]
    cluster.request("PATCH", quota, {"spec": {"hard": {"pods": "1"}}})
    cluster.request("DELETE", f"{CORE}/configmaps/leftover")
    eventually(lambda: cluster.get(quota)["spec"] == wanted and cluster.find(f"{CORE}/configmaps/leftover"), "healing")
    eventually(lambda: settled(cluster, checkout), "Synced and Healthy")


def test_it_stays_synced_when_idle(cluster, checkout):
    before = argocd.application(cluster)
    for _ in range(4):
        argocd.patch(cluster, before, {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "hard"}}})
        time.sleep(5)
        assert settled(cluster, checkout)
    after = argocd.application(cluster)["status"]
    assert after["reconciledAt"] > before["status"]["reconciledAt"]
    assert after["operationState"]["startedAt"] == before["status"]["operationState"]["startedAt"]


def test_helmfile_refuses_the_cluster(cluster, checkout):
    refused = checkout.make("up", check=False)
    assert refused.returncode
    assert "ArgoCD owns this cluster" in refused.stdout
    assert cluster.get("/api/v1/secrets", labelSelector="owner=helm")["items"] == []


def test_upgrade_check_catches_a_misspelt_value_a_deprecated_key_and_an_immutable_field(cluster, checkout, tmp_path):
    relabelled = tmp_path / "airflow-next.tgz"
    with tarfile.open(downloads.chart()) as source, tarfile.open(relabelled, "w:gz") as target:
        for member in source:
            content = source.extractfile(member).read() if member.isfile() else b""
            if member.name.endswith("/scheduler-deployment.yaml"):
                content = content.replace(b"tier: airflow", b"tier: control")
                member.size = len(content)
            target.addfile(member, io.BytesIO(content))
    checkout.set_value("charts/airflow/values.yaml", "workers.kubernetes.tolerashuns", [])
    checkout.set_value("charts/airflow/values.yaml", "workers.priorityClassName", "etl-job")
    try:
        report = checkout.make("upgrade-check", CHART=relabelled, check=False)
    finally:
        checkout.git("restore", ".")
    assert report.returncode
    assert "Did you mean workers.kubernetes.tolerations?" in report.stdout
    assert "workers.priorityClassName is deprecated" in report.stdout
    assert "Server-side dry run: BLOCKER" in report.stdout
    assert "field is immutable" in report.stdout
    assert "No blocker." in checkout.make("upgrade-check").stdout
    assert settled(cluster, checkout)


def test_production_passes_a_dry_run_under_pod_security_restricted(cluster):
    pin = VERSIONS["externalSecrets"]
    crd = downloads.download(
        f"https://raw.githubusercontent.com/external-secrets/external-secrets/v{pin['version']}"
        "/config/crds/bases/external-secrets.io_externalsecrets.yaml",
        f"external-secrets-{pin['version']}-crd.yaml",
        pin["sha256"],
    )
    cluster.kubectl("apply", "--server-side", "-f", str(crd))
    cluster.kubectl("wait", "--for=condition=Established", "-f", str(crd))
    # In namespaces of its own, so that each object is judged as new.
    manifests = render("production")
    for manifest in manifests:
        field = "name" if manifest["kind"] == "Namespace" else "namespace"
        if field in manifest["metadata"]:
            manifest["metadata"][field] = f"production-{manifest['metadata'][field]}"
    for manifest in sorted(manifests, key=lambda each: each["kind"]):
        if manifest["kind"] in ("Namespace", "ServiceAccount"):
            cluster.kubectl("create", "-f", "-", stdin=json.dumps(manifest))
    pods = [_pod(number, spec) for number, spec in enumerate(_pod_specs(manifests))]
    assert len(pods) >= 10

    accepted = dry_run(cluster, manifests + pods)
    assert (accepted.returncode, accepted.stderr) == (0, "")

    secret = next(each for each in manifests if each["kind"] == "ExternalSecret")
    secret["spec"]["target"]["creationPolicy"] = "Misspelt"
    pods[0]["spec"]["hostPID"] = True
    assert "creationPolicy" in dry_run(cluster, [secret]).stderr
    assert 'violates PodSecurity "restricted' in dry_run(cluster, pods[:1]).stderr


def _pod_specs(manifests):
    """Pod Security only warns about a workload; it refuses the pods."""
    for manifest in manifests:
        spec = manifest.get("spec", {})
        spec = spec.get("jobTemplate", {}).get("spec", spec)
        if "template" in spec:
            yield spec["template"]["spec"]
        for name in ("pod_template_file.yaml", "template.yaml"):
            if name in manifest.get("data", {}):
                yield yaml.safe_load(manifest["data"][name])["spec"]


def _pod(number, spec):
    spec = spec | {"containers": [{"image": "unused"} | container for container in spec["containers"]]}
    namespace = "production-etl-jobs" if spec.get("serviceAccountName") == "etl-job" else "production-airflow"
    if namespace == "production-etl-jobs":
        spec["containers"][0].setdefault("resources", {"requests": {"memory": "1Mi"}})  # Its quota asks for one.
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": f"pod-{number}", "namespace": namespace},
        "spec": spec,
    }


def test_a_backup_comes_back_and_a_bad_or_declined_one_changes_nothing(cluster, checkout, api, tmp_path):
    backup, cut = tmp_path / "backup.tar", tmp_path / "cut.tar"
    checkout.make("backup", OUT=backup)
    assert backup.stat().st_mode & 0o777 == 0o600
    cut.write_bytes(backup.read_bytes()[:50_000])
    api.request("DELETE", "dags", "held", "dagRuns", "during-a-release")
    lost = "SELECT count(*) FROM dag_run WHERE run_id = 'during-a-release'"

    assert "not a whole backup" in checkout.make("restore", FILE=cut, YES=1, check=False).stdout
    assert "Go on?" in checkout.make("restore", FILE=backup, stdin="n\n", check=False).stdout
    assert metadata(lost) == [["0"]]

    checkout.make("restore", FILE=backup, stdin="y\n")
    assert metadata(lost) == [["1"]]
    checkout.make("release", ENV="local")
    assert argocd.application(cluster)["spec"]["syncPolicy"]["automated"] == {"prune": True, "selfHeal": True}
    checkout.make("run", DAG="hello_world")
