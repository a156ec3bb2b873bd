import configparser
import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
import yaml

from dagkit import EtlJob
from dagkit.job_pods import spec
from ops.demo.settings import DAG_SETTINGS
from ops.images import images
from ops.local.node import DATA, FOLDER_OWNERS
from ops.project import SECRETS


@pytest.fixture
def worker(local):
    return yaml.safe_load(local["ConfigMap", "airflow-config"]["data"]["pod_template_file.yaml"])


@pytest.fixture
def job_pod(local, tmp_path, monkeypatch):
    template = tmp_path / "template.yaml"
    template.write_text(local["ConfigMap", "job-pod"]["data"]["template.yaml"])
    monkeypatch.setattr(spec, "TEMPLATE", str(template))
    monkeypatch.setenv("ETL_JOB_IMAGE", "jobs:1")
    ti = SimpleNamespace(dag_id="d", task_id="t", run_id="a:b", map_index=-1, try_number=2, max_tries=2, id="id")

    def build(arguments=("load",), **options):
        job = EtlJob("t", list(arguments), **options)
        return spec.build(job, {"ti": ti, "run_id": ti.run_id, "dag": None}, list(arguments), "d/a:b/t")

    return build


def mounted_secrets(pod_spec):
    return {volume["secret"]["secretName"] for volume in pod_spec["volumes"] if "secret" in volume}


def test_a_worker_holds_the_task_secrets_as_files_and_no_other(worker):
    assert mounted_secrets(worker["spec"]) == set(SECRETS["tasks"])
    assert "secretKeyRef" not in json.dumps(worker)


def test_a_worker_runs_this_checkouts_image_with_a_deadline_and_a_memory_limit(worker):
    (container,) = worker["spec"]["containers"]
    assert container["image"] == str(images()["airflow"])
    assert container["resources"]["limits"]["memory"]
    assert worker["spec"]["activeDeadlineSeconds"] > spec.DEADLINE_WITHOUT_TIMEOUT.total_seconds()


def test_a_job_pod_has_its_named_secrets_no_token_and_no_sidecar(job_pod):
    pod = job_pod(secrets=["warehouse"])["spec"]
    (container,) = pod["containers"]
    assert mounted_secrets(pod) == {"warehouse"}
    assert {"name": "secret-0", "mountPath": "/etc/etl/secrets/warehouse", "readOnly": True} in container[
        "volumeMounts"
    ]
    assert pod["automountServiceAccountToken"] is False
    assert mounted_secrets(job_pod()["spec"]) == set()


def test_a_job_pod_has_its_size_deadline_and_labels(job_pod):
    pod = job_pod(size="medium", execution_timeout=timedelta(minutes=10))
    assert pod["spec"]["containers"][0]["resources"] == spec.SIZES["medium"]
    assert pod["spec"]["activeDeadlineSeconds"] == 630
    assert {"dag_id": "d", "task_id": "t", "try_number": "2"}.items() <= pod["metadata"]["labels"].items()
    assert pod["metadata"]["annotations"]["run_id"] == "a:b"


def test_kubernetes_expands_nothing_in_a_jobs_arguments(job_pod):
    assert job_pod(["$(ETL_RUN) $$"])["spec"]["containers"][0]["args"] == ["$$(ETL_RUN) $$$$"]


def test_the_stock_operators_arguments_pass_through(job_pod):
    pod = job_pod(image="other:2", node_selector={"pool": "big"}, container_resources={"limits": {"memory": "9Gi"}})
    container = pod["spec"]["containers"][0]
    assert (container["image"], container["resources"]) == ("other:2", {"limits": {"memory": "9Gi"}})
    assert pod["spec"]["nodeSelector"] == {"pool": "big"}


def test_only_the_triggerer_holds_the_viewer_and_none_the_admin(local):
    deployments = {
        name: found["spec"]["template"]["spec"] for (kind, name), found in local.items() if kind == "Deployment"
    }
    assert [name for name, pod in deployments.items() if "airflow-viewer" in json.dumps(pod)] == ["airflow-triggerer"]
    assert "airflow-admin" not in json.dumps(deployments)


def test_no_role_reaches_secrets_or_exec(local):
    rules = [rule for (kind, _), role in local.items() if kind.endswith("Role") for rule in role["rules"]]
    assert {resource for rule in rules for resource in rule["resources"]} == {"pods", "pods/log", "events"}


def test_nothing_but_the_control_plane_runs_between_tasks(local):
    running = {name for kind, name in local if kind in ("Deployment", "StatefulSet")}
    airflow = {f"airflow-{part}" for part in ("api-server", "scheduler", "dag-processor", "triggerer")}
    assert running == airflow | {"metadata-db", "warehouse", "sample-sources"}


def test_make_up_creates_the_folder_of_every_volume(local):
    paths = {volume["spec"]["hostPath"]["path"] for (kind, _), volume in local.items() if kind == "PersistentVolume"}
    assert paths == {f"{DATA}/{name}" for name in FOLDER_OWNERS}


def test_the_cluster_finds_dags_as_the_demo_does(local):
    config = configparser.ConfigParser(interpolation=None)
    config.read_string(local["ConfigMap", "airflow-config"]["data"]["airflow.cfg"])
    assert config["core"]["dag_discovery_safe_mode"] == DAG_SETTINGS["AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE"]
    assert config["core"]["plugins_folder"].endswith("dagkit/plugins")
