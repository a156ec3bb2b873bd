"""Faults that touch every task, and so come one at a time."""

import time
from contextlib import contextmanager

from ops.local.node import NODE
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE, SERVICES_NAMESPACE
from tests.cluster import eventually, pods
from tests.drills.faults.table import SAMPLE_ROWS


@contextmanager
def undone_by(platform, command):
    try:
        yield
    finally:
        platform.kubectl(command)


def until_why_says(run, cause):
    eventually(lambda: run.make("why").startswith(cause), f"make why to say {cause}", timeout=60, interval=2)


def until_only_the_new_scheduler_runs(platform):
    """The old one goes on queueing tasks, with its own settings, while it terminates."""
    platform.kubectl("rollout status deploy/airflow-scheduler --timeout 180s")
    eventually(lambda: len(pods(AIRFLOW_NAMESPACE, "component=scheduler")) == 1, "the old scheduler to stop")


def test_a_full_quota_is_named_and_waited_out(platform):
    table = platform.table()
    platform.kubectl(f"create quota drill --hard pods=0 -n {JOBS_NAMESPACE}")
    with undone_by(platform, f"delete quota drill -n {JOBS_NAMESPACE}"):
        run = platform.start("load", table)
        run.reaches("running")
        until_why_says(run, "Quota is full")
    run.passes()
    assert "Quota is full" in run.log()
    assert table.rows() == SAMPLE_ROWS


def test_a_drained_node(platform):
    run, table = platform.load_under_way("retried_load")
    with undone_by(platform, f"uncordon {NODE}"):
        # The only node also carries the databases, so the drain is kept to the task's pods.
        platform.kubectl(f"drain {NODE} --pod-selector run_id={run.id} --force --delete-emptydir-data")
        run.reaches("queued", try_number=2)
        until_why_says(run, "Waiting for room")
        assert table.rows() == 0
    run.passes(try_number=2)
    assert table.rows() == SAMPLE_ROWS


def test_a_warehouse_restart_in_mid_load(platform):
    run, table = platform.load_under_way("load")
    platform.kubectl(f"delete pod warehouse-0 -n {SERVICES_NAMESPACE}")
    run.fails_with("Warehouse is down")
    platform.kubectl(f"rollout status statefulset/warehouse -n {SERVICES_NAMESPACE} --timeout 120s")
    platform.reconnect_to_warehouse()
    assert table.rows() == 0
    run.make("rerun")
    assert table.rows() == SAMPLE_ROWS


def test_an_api_server_outage_loses_no_task_and_no_log(platform):
    platform.inject(match="/DownDuringTheOutage/", kind="status", value=503)
    failed = platform.start("seoul", service="DownDuringTheOutage")
    run, table = platform.load_under_way("load")
    failed.reaches("failed", try_number=2)
    platform.kubectl("scale deploy/airflow-api-server --replicas 0")
    with undone_by(platform, "scale deploy/airflow-api-server --replicas 1"):
        eventually(lambda: not pods(AIRFLOW_NAMESPACE, "component=api-server"), "the API server to stop")
        # The job ends, and its worker has nobody to tell.
        assert table.rows() == SAMPLE_ROWS
        answer = failed.make("why")
        assert answer.startswith("Source is down"), answer
        assert "Airflow is down" in answer
        assert "DOWN" in platform.make("status")
    platform.wait_for_api()
    run.passes()
    assert (table.writes(), table.rows()) == (1, SAMPLE_ROWS)
    for try_number in (1, 2):
        assert "[job] " in failed.log(try_number)


def test_a_scheduler_restart_leaves_a_running_task_alone(platform):
    run, table = platform.load_under_way("load")
    platform.kubectl("delete pod --selector component=scheduler --grace-period 1")
    platform.kubectl("rollout status deploy/airflow-scheduler --timeout 180s")
    table.release()
    run.passes()
    assert (table.writes(), table.rows()) == (1, SAMPLE_ROWS)


def test_a_worker_that_starts_after_its_token_expired(platform):
    setting, lifetime, leeway = "AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT", 15, 10
    table = platform.table()
    platform.kubectl(f"set env deploy/airflow-scheduler -c scheduler {setting}={lifetime}")
    with undone_by(platform, f"set env deploy/airflow-scheduler -c scheduler {setting}-"):
        until_only_the_new_scheduler_runs(platform)
        platform.kubectl(f"cordon {NODE}")
        with undone_by(platform, f"uncordon {NODE}"):
            run = platform.start("retried_load", table)
            eventually(lambda: run.pod("worker"), "the worker pod")
            time.sleep(lifetime + leeway)
        run.passes(try_number=2)
    until_only_the_new_scheduler_runs(platform)
    assert (table.writes(), table.rows()) == (1, SAMPLE_ROWS)


def test_40_steps_at_once_all_pass_with_no_restart(platform):
    def restarts():
        control_plane = pods(AIRFLOW_NAMESPACE, "component in (api-server,scheduler,dag-processor,triggerer)")
        staying = [pod for pod in control_plane if "deletionTimestamp" not in pod["metadata"]]
        return {pod["metadata"]["uid"]: pod["status"]["containerStatuses"][0]["restartCount"] for pod in staying}

    def ended():
        return platform.api.get("dags", run.dag_id, "dagRuns", run.id)["state"] in ("success", "failed")

    before, table = restarts(), platform.table()
    run = platform.start("crowd", table)
    eventually(ended, "the run to end", timeout=600, interval=5)
    tasks = platform.api.task_instances(run.dag_id, run.id)
    assert [(task["state"], task["try_number"]) for task in tasks] == 40 * [("success", 1)]
    assert (table.writes(), table.rows()) == (40, 40 * SAMPLE_ROWS)
    assert restarts() == before
    run.leaves_no_pod()
    assert "Task pods: 0 worker, 0 job" in platform.make("status")
