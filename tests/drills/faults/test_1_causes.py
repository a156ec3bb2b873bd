"""Every cause is named, and none changes the warehouse."""

import pytest

from ops.local.secrets import SAMPLES_URL
from ops.process import run as run_program
from tests.cluster import eventually
from tests.drills.faults.table import SAMPLE_ROWS

pytestmark = pytest.mark.together


def test_bad_data_keeps_the_old_rows_and_is_not_retried(platform):
    table = platform.table()
    platform.start("load", table).passes()
    platform.inject(match=table.name, kind="body", value="name,gender\nAnn,F\nBob,M,surplus\n")
    platform.start("retried_load", table, mode="replace").fails_with("Bad data", "line 3", "make rerun")
    assert table.rows() == SAMPLE_ROWS


def test_rejected_credentials_are_not_retried(platform):
    platform.start("seoul", service="TbCorona19CountStatus").fails_with("Credentials rejected", "INFO-100")


def test_a_source_that_is_down_is_retried_and_alerts_once(platform):
    platform.inject(match="/ServiceThatIsDown/", kind="status", value=503)
    platform.start("seoul", service="ServiceThatIsDown").fails_with("Source is down", "503", try_number=2)


@pytest.mark.parametrize(("role", "limit"), [("job", "512Mi"), ("worker", "768Mi")])
def test_out_of_memory_shows_the_limit_and_the_last_lines(platform, role, limit):
    platform.start(f"{role}_memory").fails_with(f"Out of memory: the {role} pod", "OOMKilled", limit, "allocating")


def test_a_python_tasks_error_is_named_without_its_secret(platform):
    platform.start("careless_task").fails_with("Task error: ValueError: cannot log in with ***")


@pytest.mark.parametrize(
    ("dag", "cause", "words"),
    [
        ("job_image", "Wrong image: the job pod", "no-such-image"),
        ("too_big", "Unschedulable", "Insufficient cpu"),
    ],
)
def test_a_pod_that_can_never_start_is_named_within_a_minute_and_fails(platform, dag, cause, words):
    table = platform.table()
    run = platform.start(dag, table)
    run.fails_with(cause, words)
    assert run.seconds_until_logged(cause) < 60
    assert table.writes() == 0


def test_a_wrong_worker_image(platform):
    run = platform.start("worker_image", platform.table())
    eventually(run.alerts, "the alert", timeout=240, interval=2)
    # The executor leaves such pods pending, for the hourly clean-up.
    platform.kubectl(f"delete pod --selector run_id={run.id}")
    run.fails_with("Wrong image: the worker pod", "no-such-image")


def test_a_missing_secret_and_a_missing_key(platform):
    with platform.secret_set_to("openweather", None):
        run = platform.start("weather")
        run.fails_with("Missing Secret", '"openweather" not found')
        assert run.seconds_until_logged("Missing Secret") < 60
    with platform.secret_set_to("openweather", {"url": SAMPLES_URL}):
        platform.start("weather").fails_with("Missing Secret", "has no key 'key'")


def test_an_evicted_job_rolls_back(platform):
    run, table = platform.load_under_way("load")
    run.evict("job")
    run.fails_with("Evicted: the job pod")
    assert table.rows() == 0


@pytest.mark.parametrize(("dag", "words"), [("task_timeout", "within 0:00:20"), ("pod_deadline", "deadline of 10 s")])
def test_a_deadline_stops_the_job(platform, dag, words):
    table = platform.table(held=True)
    platform.start(dag, table).fails_with("Deadline passed", words)
    assert table.rows() == 0


def test_a_late_run_alerts_and_its_timeout_stops_the_job(platform):
    table = platform.table(held=True)
    run = platform.start("run_timeout", table)
    eventually(lambda: len(run.alerts()) >= 2, "two alerts", timeout=240, interval=2)
    run.leaves_no_pod()
    late, timed_out = run.alerts()
    assert "missed its deadline" in late
    assert "dagrun_timeout" in timed_out
    assert run.make("why").startswith("Deadline passed")
    assert table.rows() == 0


def test_a_dag_import_error(platform):
    def reparsed(broken):
        dag = platform.api.get("dags", "drill_import_error")
        platform.api.request("PUT", "parseDagFile", dag["file_token"])
        eventually(
            lambda: platform.api.get("dags", dag["dag_id"])["has_import_errors"] == broken, "a parse", interval=3
        )

    platform.on_log_volume("touch break-an-import")
    try:
        reparsed(broken=True)
        answer = platform.make("why", DAG="drill_import_error")
        assert answer.startswith("DAG import error: "), answer
        assert "drill_import_error.py: NameError: name 'shedule'" in answer.splitlines()[0]
        assert "IMPORT ERROR" in platform.make("status")
    finally:
        platform.on_log_volume("rm break-an-import")
    reparsed(broken=False)


def test_a_paused_dag(platform):
    platform.api.patch("dags", "drill_paused", is_paused=True)
    run = platform.start("paused")
    answer = run.make("why")
    assert answer.startswith("DAG is paused"), answer
    # The command that it suggests is the cure.
    run_program("sh", "-c", answer.splitlines()[-1])
    eventually(lambda: run.task().get("state") == "success", "the run to go ahead")


def test_a_worker_that_reaches_for_a_control_plane_secret_is_refused(platform):
    table = platform.table()
    run = platform.start("greedy_worker", table)
    run.reaches("failed")
    answer = run.make("why")
    assert answer.startswith("Pod refused"), answer
    assert "may not mount the Secret airflow-metadata" in answer.splitlines()[0]
    eventually(run.alerts, "the alert", interval=2)
    assert table.writes() == 0
