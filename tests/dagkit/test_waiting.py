"""WaitFor from its declaration through the trigger to its outcome, against a stand-in for the REST API."""

import asyncio
import json
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pendulum
import pytest
from airflow.sdk import DAG
from airflow.sdk.exceptions import AirflowFailException, AirflowSensorTimeout, AirflowSkipException, TaskDeferred
from hypothesis import given
from hypothesis import strategies as st

from dagkit.waiting import Target, WaitFor
from dagkit.waiting.targets import Wait
from dagkit.waiting.trigger import WaitTrigger
from dagkit.waiting.viewer_api import ViewerApi
from ops.airflow_api import AirflowApi
from ops.project import ROOT
from ops.runs import waits
from tests.fake_airflow import PASSWORD, fake_airflow

HOUR = timedelta(hours=1)


def at(time, day=10):
    return f"2024-03-{day:02}T{time}+09:00"


@pytest.fixture
def airflow(tmp_path, monkeypatch):
    (tmp_path / "airflow-viewer").mkdir()
    (tmp_path / "airflow-viewer/password").write_text(PASSWORD)
    monkeypatch.setenv("ETL_SECRETS_DIR", str(tmp_path))
    monkeypatch.setattr(ViewerApi, "_token", None)
    with fake_airflow() as server:
        monkeypatch.setenv("ETL_AIRFLOW_URL", server.url)
        server.add_dag("parent", tasks=("work", "group.load"))
        server.add_dag("present", tag="fetches-present")
        yield server


def sense(targets, *, keep_waiting=False, xcoms=None, **options):
    """Run a 07:00 sensor. It times out after one look, unless it is to keep waiting."""
    xcoms = {} if xcoms is None else xcoms
    with DAG("child", start_date=pendulum.datetime(2024, 1, 1, tz="Asia/Seoul")) as dag:
        sensor = WaitFor("wait", targets, **options)
    run = SimpleNamespace(logical_date=datetime.fromisoformat(at("07:00")))
    context = {"dag": dag, "dag_run": run, "ti": SimpleNamespace(xcom_push=xcoms.__setitem__)}
    with pytest.raises(TaskDeferred) as deferred:
        sensor.execute(context)
    _, arguments = json.loads(json.dumps(deferred.value.trigger.serialize()))
    give_up_at = datetime.now(UTC) + timedelta(seconds=20 if keep_waiting else 0)
    trigger = WaitTrigger(**arguments | {"poll_seconds": 0.001, "give_up_at": give_up_at.isoformat()})

    async def events():
        return [event async for event in trigger.run()]

    [event] = asyncio.run(events())
    sensor.finish(context, json.loads(json.dumps(event.payload)))
    return [key for key in xcoms if key != "waits_for"]


def test_an_offset_picks_that_days_run_and_no_other(airflow):
    airflow.add_run("parent", "yesterday", "failed", at("05:00", day=9))
    airflow.add_run("parent", "today", "success", at("05:00"))
    airflow.add_run("parent", "later", "failed", at("05:01"))
    assert sense("parent", offset=2 * HOUR) == ["waited_on:parent:today"]


def test_each_target_may_have_its_own_window(airflow):
    airflow.add_run("parent", "a", "running", at("05:00"), **{"group.load": "success"})
    airflow.add_run("present", "b", "success", at("06:30"))
    judged = sense([Target("parent", "group.load", offset=2 * HOUR), "present"], within=HOUR)
    assert judged == ["waited_on:parent:a", "waited_on:present:b"]


def test_the_latest_run_in_the_window_counts(airflow):
    for hour in range(1, 7):
        airflow.add_run("parent", f"at{hour}", "failed" if hour < 6 else "success", at(f"0{hour}:00"))
    assert sense("parent", within=7 * HOUR) == ["waited_on:parent:at6"]
    airflow.add_run("parent", "by hand", "failed", None, run_after=at("06:10"))
    for minute in range(20, 25):
        airflow.add_run("parent", f"old{minute}", "success", at(f"00:{minute}", day=1), run_after=at(f"06:{minute}"))
    with pytest.raises(AirflowFailException, match="in run by hand"):
        sense("parent", within=7 * HOUR)


def test_a_window_holds_its_end_but_not_its_start(airflow):
    airflow.add_run("parent", "yesterday", "success", at("07:00", day=9))
    with pytest.raises(AirflowSensorTimeout, match="parent has no run after"):
        sense("parent", within=24 * HOUR)
    airflow.add_run("parent", "today", "success", at("07:00"))
    assert sense("parent", within=24 * HOUR) == ["waited_on:parent:today"]


@pytest.mark.parametrize("within", [None, HOUR])
@pytest.mark.parametrize("dated", [True, False])
def test_make_rerun_puts_a_run_in_the_same_window_as_the_sensor(airflow, within, dated):
    for number, time in enumerate(["05:59", "06:00", "06:01", "07:00", "07:01"]):
        dag_id, xcoms = f"dag{number}", {}
        airflow.add_dag(dag_id)
        airflow.add_run(dag_id, "run", "success", at(time) if dated else None, run_after=at("12:00" if dated else time))
        with suppress(AirflowSensorTimeout):
            sense(dag_id, within=within, xcoms=xcoms)
        [run], [record] = AirflowApi(airflow.url, PASSWORD).items("dags", dag_id, "dagRuns"), xcoms["waits_for"]
        assert waits.Wait.of(record).covers(waits.moment_of(run)) == (f"waited_on:{dag_id}:run" in xcoms)


@pytest.mark.parametrize("state", ["failed", "upstream_failed", ["success", "failed", "running"]])
def test_one_failure_fails_it_while_others_are_pending(airflow, state):
    airflow.add_run("parent", "a", "running", at("07:00"), work=state)
    with pytest.raises(AirflowFailException, match=r"parent.work has state \w*failed.*make rerun DAG=parent"):
        sense(["present", "parent.work"], keep_waiting=True, skip_on_timeout=True)


def test_a_task_skipped_by_its_runs_timeout_has_failed(airflow):
    airflow.add_run("parent", "a", "failed", at("07:00"), work="skipped")
    with pytest.raises(AirflowFailException, match="skipped in the failed run a"):
        sense("parent.work")


def test_states_can_be_chosen(airflow):
    airflow.add_run("parent", "a", "success", at("07:00"), **{"work": "skipped", "group.load": "failed"})
    assert sense(["parent.work", "parent.group.load"], allowed_states=["skipped", "failed"])
    with pytest.raises(AirflowFailException, match="has state skipped"):
        sense("parent.work", failed_states=["skipped"])


@pytest.mark.parametrize(("skip", "outcome"), [(False, AirflowSensorTimeout), (True, AirflowSkipException)])
def test_a_timeout_names_only_what_is_pending(airflow, skip, outcome):
    airflow.dags[0]["is_paused"] = True
    airflow.add_run("parent", "a", "running", at("07:00"), work=["success", "up_for_retry"])
    airflow.add_run("present", "b", "success", at("07:00"))
    with pytest.raises(outcome, match=r"waiting 6:00:00, parent.work is up_for_retry in run a \(the DAG is paused\)$"):
        sense(["present", "parent.work"], skip_on_timeout=skip)


def test_a_later_run_repairs_only_a_pipeline_that_fetches_the_present(airflow):
    for dag_id in ("parent", "present"):
        airflow.add_run(dag_id, "scheduled", "failed", at("07:00"))
        airflow.add_run(dag_id, "repair", "success", None, run_after=at("09:00"))
        airflow.add_run(dag_id, "tomorrow", "failed", at("07:00", day=11))
    assert sense("present") == ["waited_on:present:repair"]
    with pytest.raises(AirflowFailException, match="in run scheduled"):
        sense("parent")


def test_it_waits_for_a_repair_under_way_and_blames_the_windows_run_if_that_fails(airflow):
    airflow.add_run("present", "scheduled", "failed", at("07:00"))
    repair = airflow.add_run("present", "repair", "running", None, run_after=at("09:00"))
    with pytest.raises(AirflowSensorTimeout, match="is running in run repair"):
        sense("present")
    repair["state"] = "failed"
    with pytest.raises(AirflowFailException, match="in run scheduled"):
        sense("present")


def test_a_later_failure_does_not_undo_the_windows_success(airflow):
    airflow.add_run("present", "scheduled", "success", at("07:00"))
    airflow.add_run("present", "tomorrow", "failed", at("07:00", day=11))
    assert sense("present") == ["waited_on:present:scheduled"]


@pytest.mark.parametrize(
    ("target", "message"),
    [("parnet", "no DAG parnet.*mean parent"), ("parent.wrok", "no task wrok.*mean work"), ("gone", "no DAG gone")],
)
def test_a_target_that_does_not_exist_is_rejected(airflow, target, message):
    airflow.add_dag("gone", is_stale=True)
    with pytest.raises(AirflowFailException, match=message):
        sense(target, keep_waiting=True, skip_on_timeout=True)


def test_it_outlasts_an_outage_and_an_expired_token(airflow):
    run = airflow.add_run("parent", "a", "running", at("07:00"))
    requests = iter(range(10_000))

    def trouble(method, path, body):
        number = next(requests)
        if number == 20:
            airflow.token, run["state"] = "second", "success"
        return (503, {}) if 8 <= number < 12 else None

    airflow.on_request = trouble
    assert sense("parent", keep_waiting=True)
    assert airflow.logins == 2


def test_a_wrong_password_is_named_but_not_shown(airflow, tmp_path):
    (tmp_path / "airflow-viewer/password").write_text("canary")
    with pytest.raises(AirflowFailException, match="Secret airflow-viewer") as failure:
        sense("parent", keep_waiting=True)
    assert "canary" not in str(failure.value)


def test_make_rerun_can_read_what_the_sensor_records(airflow):
    xcoms = {}
    with pytest.raises(AirflowSensorTimeout):
        sense("parent.work", offset=2 * HOUR, xcoms=xcoms)
    five = datetime.fromisoformat(at("05:00"))
    for key in ("waits_for", "waited_on:parent:"):
        assert [waits.Wait.of(record) for record in xcoms[key]] == [waits.Wait("parent", "work", five, five, False)]


def test_an_offset_follows_the_clock_on_the_day_it_changes():
    seven = pendulum.datetime(2024, 3, 10, 7, tz="America/New_York")
    wait = Target("parent", offset=6 * HOUR, within=24 * HOUR).wait_for_run_at(seven)
    assert wait.end == datetime.fromisoformat("2024-03-10T01:00-05:00")
    assert wait.start == datetime.fromisoformat("2024-03-09T01:00-05:00")


@given(st.text(max_size=30) | st.from_regex(r"[a-z_.]{0,8}", fullmatch=True))
def test_any_target_name_is_refused_or_kept_whole(name):
    target = Target.parse(name)
    try:
        target.check()
    except ValueError:
        return
    wait = target.wait_for_run_at(datetime(2024, 1, 1, tzinfo=UTC))
    assert Wait.from_json(wait.to_json()).name == name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": []}, "at least one"),
        ({"targets": "parent."}, "not the id"),
        ({"targets": [("a", "b")]}, "A target is"),
        ({"within": 3600}, "within must be a timedelta"),
        ({"within": -HOUR}, "negative offset"),
        ({"timeout": 60}, "timeout must be a timedelta"),
        ({"allowed_states": ["succes"]}, "Unknown state 'succes'"),
        ({"allowed_states": ["skipped"]}, "no state that parent can reach"),
        ({"failed_states": ["success"]}, "both allowed and failed"),
    ],
)
def test_a_mistake_fails_when_the_dag_is_parsed(options, message):
    with pytest.raises(ValueError, match=message):
        WaitFor("wait", **{"targets": "parent", **options})


def test_the_pipelines_execution_timeout_does_not_cut_the_wait_short():
    with DAG("child", default_args={"execution_timeout": HOUR}):
        assert WaitFor("wait", "parent").execution_timeout is None


def test_dag_files_do_not_import_the_trigger():
    check = "import sys, dagkit.waiting; print(sorted(m for m in sys.modules if m.startswith('dagkit.waiting.')))"
    loaded = subprocess.run([sys.executable, "-c", check], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert loaded.splitlines()[-1] == "['dagkit.waiting.sensor', 'dagkit.waiting.targets']"
