"""One run of seoul_corona, watched from outside."""

import json
import re
import threading
from types import SimpleNamespace

import pytest

from ops.airflow_api import ApiError, task_path
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE, SECRETS, SERVICES_NAMESPACE
from tests.cluster import eventually, job_pods, make, metadata, pods, warehouse, worker_pods
from tests.e2e.conftest import EXTRA_DAGS

DAG = "seoul_corona"
LOADS = "select count(*) from etl.loads where table_name = 'raw_data.corona_vaccinations'"


@pytest.fixture(scope="module")
def run(cluster, api):
    seen = {}
    changes = cluster.stream("/api/v1/pods", watch="true", labelSelector=f"dag_id={DAG}", timeoutSeconds=600)

    def record():
        for change in map(json.loads, changes):
            seen[change["object"]["metadata"]["uid"]] = change["object"]
            if done.is_set():
                return

    done = threading.Event()
    threading.Thread(target=record, daemon=True).start()
    run_id = re.search(rf"Started {DAG} (\S+)", make("run", DAG=DAG).stdout)[1]
    done.set()
    ours = [pod for pod in list(seen.values()) if pod["metadata"]["annotations"]["run_id"] == run_id]
    return SimpleNamespace(id=run_id, pods=ours, tasks=api.task_instances(DAG, run_id))


def test_each_step_has_one_worker_pod_and_one_job_pod(run):
    steps = sorted(task["task_id"] for task in run.tasks)
    assert len(steps) == 4
    for namespace in (AIRFLOW_NAMESPACE, JOBS_NAMESPACE):
        found = [pod["metadata"] for pod in run.pods if pod["metadata"]["namespace"] == namespace]
        assert sorted(pod["annotations"]["task_id"] for pod in found) == steps


def test_no_task_pod_is_left_and_the_jobs_lines_are_still_served(run, api):
    def ours():
        return [pod for pod in worker_pods() + job_pods() if pod["metadata"]["annotations"]["run_id"] == run.id]

    eventually(lambda: not ours(), "the run's pods to go", timeout=60)
    for task in run.tasks:
        assert any(record["event"].startswith("[job] ") and '"rows"' in record["event"] for record in api.log(task))


def test_the_jobs_result_is_the_xcom(run, api):
    load = next(task for task in run.tasks if task["task_id"] == "corona_cases.load")
    rows = api.get(*task_path(load), "xcomEntries", "rows")["value"]
    assert warehouse("select count(*) from raw_data.corona_cases") == [[str(rows)]]


def test_no_task_pod_holds_a_control_plane_secret(run):
    specs = json.dumps([pod["spec"] for pod in run.pods])
    assert "secretName" in specs
    assert [name for name in SECRETS["controlPlane"] if name in specs] == []


def test_no_variable_or_connection_is_stored(run):
    assert metadata("select (select count(*) from variable), (select count(*) from connection)") == [["0", "0"]]


def test_the_default_password_is_refused(api):
    with pytest.raises(ApiError, match="could not log in"):
        type(api)("http://127.0.0.1:8080", "admin").get("dags")


def test_clearing_a_task_runs_its_job_again(run, api):
    before = int(warehouse(LOADS)[0][0])
    step = "corona_vaccinations.load"
    api.post("dags", DAG, "clearTaskInstances", dry_run=False, only_failed=False, dag_run_id=run.id, task_ids=[step])
    eventually(lambda: api.get("dags", DAG, "dagRuns", run.id)["state"] == "success", "the cleared task to pass")
    assert int(warehouse(LOADS)[0][0]) == before + 1


def test_a_second_make_up_restarts_nothing_and_keeps_keys_and_data(run, cluster):
    def state():
        platform = pods(AIRFLOW_NAMESPACE, "!airflow-worker,!job-name") + pods(SERVICES_NAMESPACE)
        staying = {pod["metadata"]["uid"] for pod in platform if "deletionTimestamp" not in pod["metadata"]}
        keys = [cluster.secret(AIRFLOW_NAMESPACE, name) for name in SECRETS["controlPlane"]]
        return staying, hash(json.dumps(keys)), warehouse(LOADS)

    before = state()
    output = make("up", EXTRA_DAGS=EXTRA_DAGS).stdout
    assert "Building" not in output
    assert state() == before
