from dataclasses import replace

import pytest

from ops.oncall.advice import ADVICE
from ops.oncall.finding import report
from ops.oncall.selection import Selection
from ops.oncall.why import investigate
from ops.process import Failure
from ops.project import ROOT
from pod_causes import Cause, Kind
from tests.ops.oncall.fakes import FakeCluster, ago
from tests.pod_causes.pods import STEP, ended, event, raised, records, running, waiting

BAD_DATA = Cause(Kind.BAD_DATA, "line 7: not a date", ("exit status 65",))
BAD_DATA_LOG = [*records("[job] reading sales.csv", level="info"), *records(*BAD_DATA.log_lines())]
OTHER = replace(STEP, dag_id="stock")


@pytest.fixture
def why(cluster, airflow):
    def ask(*names):
        findings = investigate(cluster, airflow, Selection(*names))
        return report(findings, cluster) if findings else ""

    return ask


def test_the_latest_failure_is_explained_after_its_pods_are_gone(why, airflow):
    airflow.add_task("failed", OTHER, [raised("KeyError", "'a'")], minutes_ago=60)
    airflow.add_task("failed", log=BAD_DATA_LOG)
    assert why().splitlines() == [
        "Bad data: line 7: not a date",
        f"  sales.load, run {STEP.run_id}: try 1 failed 5 min ago",
        *["", "Evidence", "  exit status 65"],
        *["", "Last log lines", "  [job] reading sales.csv"],
        *["", "Next", *(f"  {line}" for line in ADVICE[Kind.BAD_DATA][0].splitlines())],
        f"  make rerun DAG=sales RUN={STEP.run_id}",
    ]
    assert why("stock").startswith("Task error: KeyError: 'a'")


def test_the_next_command_keeps_the_context_and_quotes_the_run(airflow):
    airflow.add_task("failed", replace(STEP, run_id="a; rm x"), BAD_DATA_LOG)
    cluster = FakeCluster("prod")
    answer = report(investigate(cluster, airflow, Selection()), cluster)
    assert answer.endswith("make rerun DAG=sales 'RUN=a; rm x' CONTEXT=prod")


def test_a_healthy_platform_has_no_finding(why, airflow, cluster):
    airflow.add_task("running")
    airflow.add_dag("retired", paused=True)
    cluster.objects["pods"] = [running("worker"), running("job")]
    assert why() == ""
    assert why("sales").startswith("Still running: sales.load has been running for 5 min")


def test_a_stuck_pod_comes_before_an_old_failure(why, airflow, cluster):
    airflow.add_task("failed", OTHER, BAD_DATA_LOG)
    airflow.add_task("queued")
    cluster.objects["pods"] = [waiting("ContainerCreating", role="worker")]
    cluster.objects["events"] = [event("FailedMount", 'secret "alerts" not found', "uid-load-worker")]
    answer = why()
    assert answer.startswith("Missing Secret: the worker pod")
    assert "stock.load" in answer
    assert "Not started" not in answer
    assert "eyJ" not in answer


def test_the_pending_pod_of_a_task_that_has_since_passed_is_not_stuck(why, airflow, cluster):
    airflow.add_task("queued")
    cluster.objects["pods"] = [waiting("ImagePullBackOff", role="worker")]
    assert why().startswith("Wrong image")
    airflow.tasks[0]["state"] = "success"
    assert why() == ""


def test_a_full_quota_is_read_from_the_waiting_worker(why, airflow, cluster):
    airflow.add_task("running")
    cluster.objects["pods"] = [running("worker")]
    cluster.pod_logs["load-worker"] = records(*Cause(Kind.QUOTA, "no room", ("pods=8",)).log_lines(), level="warning")
    assert why("sales").startswith("Quota is full: no room")


def test_a_task_that_does_not_start_shows_what_blocks_it(why, airflow):
    airflow.add_task("scheduled")
    assert why().startswith("Not started: sales.load has been scheduled for 5 min")
    assert "0 open slots" in why()


def test_a_worker_that_left_no_log_is_explained_by_its_pod(why, airflow, cluster):
    airflow.add_task("failed")
    cluster.objects["pods"] = [ended(137, "OOMKilled", role="worker")]
    assert why().startswith("Out of memory: the worker pod was OOMKilled at its memory limit of 256Mi")


@pytest.mark.parametrize(
    ("name", "extra", "first_line"),
    [
        (
            "state mismatch",
            r'Extra info: body: {"message":"pods \"w\" is forbidden: denied request: no hostPath","reason":"Invalid"}',
            'Pod refused: pods "w" is forbidden: denied request: no hostPath',
        ),
        ("patch_task_instance", '{"new_state": "failed"}', "Stopped by a person: admin marked it failed 5 min ago"),
    ],
)
def test_the_audit_log_explains_what_left_neither_log_nor_pod(why, airflow, name, extra, first_line):
    airflow.add_task("failed")
    airflow.audit = [{**vars(STEP), "event": name, "extra": extra, "owner": "admin", "when": ago(5)}]
    assert why().splitlines()[0] == first_line


def test_a_named_task_leads_to_its_failed_upstream_or_its_earlier_try(why, airflow):
    airflow.add_task("failed", log=BAD_DATA_LOG)
    airflow.add_task("upstream_failed", replace(STEP, task_id="report"))
    airflow.add_task("success", replace(STEP, task_id="extract", try_number=2))
    airflow.logs["sales", "extract", 1] = [raised("OSError", "reset")]
    assert why("sales", None, "report").startswith("Bad data")
    assert "try 1 failed; the task's state is now success" in why("sales", None, "extract")


def test_a_paused_dag_comes_before_a_failure_that_a_later_run_repaired(why, airflow):
    airflow.add_task("failed", log=BAD_DATA_LOG, minutes_ago=600)
    airflow.add_run("success", replace(STEP, run_id="later"))
    assert "the latest run succeeded" in why("sales")
    airflow.add_dag(paused=True)
    assert why("sales").startswith("DAG is paused")


def test_a_run_held_by_a_pause_is_found_unnamed(why, airflow):
    airflow.add_dag(paused=True)
    airflow.add_run("queued")
    assert why().startswith("DAG is paused: no task of sales starts")


def test_a_run_that_timed_out_is_explained(why, airflow):
    airflow.add_run("failed")
    assert why().startswith("Deadline passed: the run failed with no failed task")


def test_an_import_error_is_found_even_for_a_dag_that_never_imported(why, airflow):
    airflow.import_errors = [{"filename": "team/new.py", "stack_trace": "Traceback\n  line 3\nNameError: x\n"}]
    assert why().splitlines()[0] == why("new").splitlines()[0] == "DAG import error: team/new.py: NameError: x"
    with pytest.raises(Failure, match=r"There is no DAG other. These files do not import: team/new.py"):
        why("other")


@pytest.mark.parametrize(
    ("names", "message"),
    [(("sales", "nope"), "no run nope"), (("sales", None, "nope"), "a task nope"), ((None, "run"), "need DAG=")],
)
def test_a_wrong_name_is_an_error_and_never_good_news(why, airflow, names, message):
    airflow.add_task("success")
    with pytest.raises(Failure, match=message):
        why(*names)


def test_a_dead_scheduler_is_named(why, airflow):
    airflow.health["scheduler"] = {"status": "unhealthy", "latest_scheduler_heartbeat": ago(9)}
    assert why().startswith("Airflow is down: the scheduler is unhealthy, last heard 9 min ago")


def test_without_the_api_the_pods_and_the_log_volume_answer(why, airflow, cluster):
    airflow.is_down = True
    assert why().startswith("Airflow is down")
    cluster.objects["pods"] = [ended(137, "OOMKilled", role="worker", step=OTHER)]
    assert why().startswith("Out of memory")
    cluster.files[f"/opt/airflow/logs/{STEP.log_path}"] = BAD_DATA_LOG
    assert why().startswith("Bad data: line 7")
    assert "Airflow is down" in why()


def test_requests_do_not_grow_with_the_number_of_dags(why, airflow):
    counts = []
    for dags in (1, 300):
        for number in range(dags):
            airflow.add_task("failed", replace(STEP, dag_id=f"failed_{dags}_{number}"), BAD_DATA_LOG)
            airflow.add_task("queued", replace(STEP, dag_id=f"queued_{dags}_{number}"))
        airflow.requests = 0
        why()
        counts.append(airflow.requests)
    assert counts[0] == counts[1]


@pytest.mark.parametrize("kind", Kind)
def test_every_cause_has_advice_and_a_place_in_the_runbook(kind):
    assert kind in ADVICE
    assert f"`{kind}`" in (ROOT / "docs/on-call.md").read_text()
