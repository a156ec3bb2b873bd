"""A pod that is lost in mid-load gives no false success, no second writer and no orphan."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from ops.airflow_api import task_path
from tests.cluster import eventually
from tests.drills.faults.table import SAMPLE_ROWS

pytestmark = pytest.mark.together


@pytest.mark.parametrize("blow", ["delete", "evict", "kill"])
def test_the_retry_reattaches_to_the_job_of_a_lost_worker(platform, blow):
    run, table = platform.load_under_way("retried_load")
    job = run.pod("job")
    assert job["spec"]["activeDeadlineSeconds"]
    getattr(run, blow)("worker")
    run.reaches("running", try_number=2)
    eventually(lambda: "Reattached" in run.log(), "the second try to reattach", interval=3)
    assert run.pod("job")["metadata"]["uid"] == job["metadata"]["uid"]
    table.release()
    run.passes(try_number=2)
    assert (table.writes(), table.rows()) == (1, SAMPLE_ROWS)
    assert run.make("why", TASK="step").startswith("Killed: the worker pod")


@pytest.mark.parametrize("blow", ["delete", "kill"])
def test_a_worker_lost_on_the_last_try_fails_alerts_once_and_leaves_no_orphan(platform, blow):
    run, table = platform.load_under_way("load")
    getattr(run, blow)("worker")
    run.fails_with("Killed: the worker pod")
    assert table.rows() == 0


@pytest.mark.parametrize("blow", ["delete", "kill"])
def test_a_lost_job_rolls_back_and_the_retry_loads_once(platform, blow):
    run, table = platform.load_under_way("retried_load")
    getattr(run, blow)("job")
    run.reaches("running", try_number=2)
    table.release()
    run.passes(try_number=2)
    assert (table.writes(), table.rows()) == (2, SAMPLE_ROWS)
    assert run.make("why", TASK="step").startswith("Killed: the job pod")


def test_a_task_that_a_person_stops_takes_its_job_with_it(platform):
    run, table = platform.load_under_way("retried_load")
    platform.api.patch(*task_path(run.task()), new_state="failed")
    run.leaves_no_pod()
    assert table.rows() == 0
    assert run.make("why").startswith("Stopped by a person")


def test_clearing_a_running_task_replaces_its_job(platform):
    run, table = platform.load_under_way("load")
    platform.api.post("dags", run.dag_id, "clearTaskInstances", dag_run_id=run.id, only_failed=False, dry_run=False)
    run.reaches("running", try_number=2)
    table.release()
    run.passes(try_number=2)
    assert (table.writes(), table.rows()) == (2, SAMPLE_ROWS)


def test_make_logs_follows_pods_that_start_later_and_then_serves_the_stored_log(platform):
    table = platform.table(held=True)
    run = platform.start("load", table)
    with ThreadPoolExecutor() as pool:
        following = pool.submit(run.make, "logs", timeout=300)
        try:
            eventually(table.writes, "the load to write", timeout=240, interval=2)
            labels = eventually(lambda: run.pod("job"), "the job pod")["metadata"]["labels"]
        finally:
            table.release()
    assert {"dag_id": run.dag_id, "task_id": "step", "run_id": run.id, "try_number": "1"}.items() <= labels.items()
    run.passes()
    for output in following.result(), run.make("logs"):
        assert all(
            re.match(r"\d\d:\d\d:\d\d drill_load.step#1 (worker|job   ) \| ", line) for line in output.splitlines()
        )
        assert output.count("worker | Started job pod") == 1, output
        assert len(re.findall(r'job    \| \{.*"rows": ?100', output)) == 1, output
