"""make run, make backfill and make rerun, against a stand-in for the REST API."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.airflow_api import AirflowApi
from ops.kube import Cluster
from ops.process import Failure
from ops.runs.backfill import backfill, parse_range
from ops.runs.follow import Run, follow
from ops.runs.rerun import rerun
from ops.runs.start import parse_conf, run_dags
from tests.fake_airflow import PASSWORD, fake_airflow


@pytest.fixture
def airflow():
    with fake_airflow() as server:
        server.api = AirflowApi(server.url, PASSWORD)
        yield server


@pytest.fixture
def while_sleeping(monkeypatch):
    """Each pause between two looks at Airflow calls the next function of this list, and takes no time."""
    events = []
    monkeypatch.setattr("time.sleep", lambda seconds: events.pop(0)())
    return events


def day(number, hour=5):
    return f"2024-03-{number:02}T{hour:02}:00:00+09:00"


def wait_record(dag_id, moment, task_id=None, status="failed"):
    return {"dag_id": dag_id, "task_id": task_id, "start": moment, "end": moment, "status": status}


class TestRun:
    def test_a_paused_dag_is_unpaused(self, airflow, capsys):
        dag = airflow.add_dag("orders", is_paused=True, timetable_summary="0 7 * * *")
        run_dags(airflow.api, ["orders"])
        assert not dag["is_paused"]
        output = capsys.readouterr().out
        assert "now also runs on its schedule (0 7 * * *)" in output
        assert "orders.work: success" in output

    def test_a_misspelt_id_gets_a_suggestion(self, airflow):
        airflow.add_dag("orders")
        with pytest.raises(Failure, match=r"no DAG ordres\. Did you mean orders\?"):
            run_dags(airflow.api, ["ordres"])

    def test_a_dag_of_this_checkout_is_waited_for(self, airflow, while_sleeping, capsys):
        while_sleeping += [lambda: None, lambda: airflow.add_dag("daily_report")]
        run_dags(airflow.api, ["daily_report"])
        assert "Waiting for Airflow to parse daily_report" in capsys.readouterr().out

    def test_an_import_error_is_shown(self, airflow):
        airflow.import_errors.append({"filename": "daily_report.py", "stack_trace": "...\nNameError: oops\n"})
        with pytest.raises(Failure, match=r"(?s)daily_report\.py does not import.*NameError: oops"):
            run_dags(airflow.api, ["daily_report"])

    def test_rejected_params_change_nothing(self, airflow):
        airflow.add_dag("orders", is_paused=True, params={"table": {}})
        with pytest.raises(Failure, match=r"no param tabel\. It takes: table"):
            run_dags(airflow.api, ["orders"], {"tabel": "x"})
        refusal = (400, {"detail": "Invalid input for param table: 1 is not a string\n\nFailed validating"})
        airflow.on_request = lambda method, path, body: refusal if path[-1] == "dagRuns" else None
        with pytest.raises(Failure, match=r"not started\. Invalid input for param table: 1 is not a string$"):
            run_dags(airflow.api, ["orders"], {"table": 1})
        assert airflow.writes == []

    @given(st.text() | st.sampled_from(["[1]", '{"a": NaN}', '{"a": "\\ud800"}', "[" * 100_000, '{"a": [1]}']))
    def test_conf_is_an_object_or_a_clear_error(self, text):
        with suppress(Failure):
            assert isinstance(parse_conf(text), dict)

    @pytest.mark.parametrize(
        ("log", "cause"),
        [
            ([{"event": "Cause: Bad data: line 3", "level": "error"}], "Bad data: line 3"),
            (["a line that is not JSON"], "its log names no cause"),
        ],
    )
    def test_a_failure_carries_its_cause(self, airflow, log, cause):
        airflow.add_run("orders", "r", "failed", None, work="failed", load="upstream_failed")
        airflow.tasks[0]["log"] = log
        with pytest.raises(Failure, match=f"work: .*{cause}.*\n  More: make why DAG=orders RUN=r"):
            follow(airflow.api, [Run("orders", "r")])

    def test_the_next_command_aims_at_the_same_cluster(self, airflow):
        airflow.add_run("orders", "r", "failed", None)
        with pytest.raises(Failure, match=r"make why DAG=orders RUN=r CONTEXT=prod$"):
            follow(airflow.api, [Run("orders", "r")], make_option=Cluster("prod").make_option)

    def test_following_outlasts_a_restart_of_the_api(self, airflow, while_sleeping, capsys):
        run = airflow.add_run("orders", "r", "running", None, work="running")
        while_sleeping += [
            lambda: setattr(airflow, "on_request", lambda *request: (503, {})),
            lambda: setattr(airflow, "on_request", lambda *request: None),
            lambda: run.update(state="success"),
        ]
        follow(airflow.api, [Run("orders", "r")])
        assert capsys.readouterr().out.count("orders.work: running") == 1
        assert not while_sleeping

    def test_it_starts_only_the_present_fetching_upstream_that_has_no_run(self, airflow, while_sleeping):
        upstream = {"never_ran": "fetches-present", "ran": "fetches-present", "interval": "owns-interval"}
        for dag_id, tag in {"report": "fetches-present", **upstream}.items():
            airflow.add_dag(dag_id, tag=tag)
        airflow.add_run("never_ran", "too old", "success", day(1))
        airflow.add_run("ran", "r", "failed", day(2))
        report = airflow.add_run("report", "r", "running", None, wait="deferred")
        airflow.add_xcom("report", "r", "wait", "waits_for", [wait_record(dag_id, day(2)) for dag_id in upstream])
        airflow.on_request = lambda method, path, body: method == "POST" and "report" in path and (200, report)
        while_sleeping += [lambda: None, lambda: report.update(state="success")]
        run_dags(airflow.api, ["report"])
        assert [path for _, path, _ in airflow.writes] == [["dags", "never_ran", "dagRuns"]]


class TestBackfill:
    def test_days_are_whole_and_in_the_dags_zone(self, airflow, capsys):
        airflow.add_dag("subway", max_active_runs=2)
        for number in range(1, 6):
            airflow.add_run("subway", f"day{number}", "success", day(number, hour=0))
        backfill(airflow.api, "subway", "2024-03-02", "2024-03-04")
        assert airflow.writes[-1][2] == {
            "dag_id": "subway",
            "from_date": "2024-03-02T00:00:00+09:00",
            "to_date": "2024-03-04T23:59:59.999999+09:00",
            "reprocess_behavior": "completed",
            "max_active_runs": 2,
        }
        assert "subway day4: success (3 of 3 runs)" in capsys.readouterr().out

    def test_a_pipeline_that_fetches_the_present_is_refused(self, airflow):
        airflow.add_dag("weather", tag="fetches-present")
        with pytest.raises(Failure, match=r"fetches the present.*make run DAG=weather"):
            backfill(airflow.api, "weather", "2024-03-02", "2024-03-04")

    def test_a_day_that_is_not_due_is_refused(self, airflow):
        tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
        airflow.add_dag("subway", next_dagrun_logical_date=day(4, hour=0), next_dagrun_run_after=tomorrow)
        with pytest.raises(Failure, match="starts at 2024-03-04 00:00 is not due"):
            backfill(airflow.api, "subway", "2024-03-02", "2024-03-04")
        assert airflow.writes == []

    def test_an_open_backfill_is_refused_joined_or_waited_out(self, airflow, while_sleeping):
        airflow.add_dag("subway")
        run = airflow.add_run("subway", "r", "running", day(2))
        other = {"from_date": day(2), "to_date": day(3), "completed_at": None, "is_paused": False}
        airflow.backfills.append(other)
        with pytest.raises(Failure, match="has an unfinished backfill"):
            backfill(airflow.api, "subway", day(2), day(4))
        while_sleeping.append(lambda: run.update(state="success"))
        backfill(airflow.api, "subway", day(2), day(3))
        assert airflow.writes == []
        while_sleeping.append(lambda: other.update(completed_at=day(5)))
        backfill(airflow.api, "subway", day(2), day(3))
        assert airflow.writes[-1][1] == ["backfills"]
        assert not while_sleeping

    @pytest.mark.parametrize(
        ("first", "message"), [("03/04/2024", "FROM must be a day"), ("2024-03-05", "after"), ("1990-01-01", "at most")]
    )
    def test_a_bad_range_is_named(self, first, message):
        with pytest.raises(Failure, match=message):
            parse_range(first, "2024-03-04", UTC)

    @given(st.lists(st.text(max_size=12) | (st.dates() | st.datetimes()).map(str), min_size=2, max_size=2))
    def test_any_range_is_ordered_or_a_clear_error(self, texts):
        with suppress(Failure):
            start, end = parse_range(*texts, ZoneInfo("Asia/Seoul"))
            assert start.timestamp() <= end.timestamp()


class TestRerun:
    @pytest.fixture(autouse=True)
    def two_failed_days(self, airflow):
        airflow.add_dag("parent", tasks=("extract", "load"))
        for dag_id in ("child", "audit", "early"):
            airflow.add_dag(dag_id, tasks=("prepare", "wait", "use"))
        for number in (1, 2):
            airflow.add_run("parent", f"p{number}", "failed", day(number), extract="success", load="failed")
            self.add_waiter(airflow, "child", f"c{number}", {f"parent:p{number}": wait_record("parent", day(number))})

    @staticmethod
    def add_waiter(airflow, dag_id, run_id, judged, state="failed"):
        airflow.add_run(dag_id, run_id, state, day(1, hour=7), prepare="success", wait=state, use="upstream_failed")
        for run, record in judged.items():
            airflow.add_xcom(dag_id, run_id, "wait", f"waited_on:{run}", [record])

    @staticmethod
    def cleared(airflow):
        return [(body["dag_run_id"], *body["task_ids"]) for _, _, body in airflow.writes if not body["dry_run"]]

    def test_it_clears_that_days_waiters_upstream_first(self, airflow):
        both = {"parent:p1": wait_record("parent", day(1)), "child:c1": wait_record("child", day(1, hour=7))}
        self.add_waiter(airflow, "audit", "a1", both)
        rerun(airflow.api, "parent", "p1", None, dry_run=False)
        assert self.cleared(airflow) == [("p1", "load"), ("c1", "use", "wait"), ("a1", "use", "wait")]

    def test_a_dry_run_lists_the_latest_failure_and_stops(self, airflow, capsys):
        rerun(airflow.api, "parent", None, None, dry_run=True)
        assert capsys.readouterr().out == "Would clear:\n  parent p2: load\n  child c2: use, wait\n"
        assert self.cleared(airflow) == []

    def test_a_sensor_that_passed_is_cleared_only_with_its_own_task(self, airflow):
        passed = wait_record("parent", day(1), "extract", status="passed")
        self.add_waiter(airflow, "early", "e1", {"parent:p1": passed}, state="success")
        rerun(airflow.api, "parent", "p1", None, dry_run=False)
        assert ("e1", "use", "wait") not in self.cleared(airflow)
        rerun(airflow.api, "parent", "p1", "extract", dry_run=False)
        assert ("e1", "use", "wait") in self.cleared(airflow)

    def test_a_sensor_that_gave_up_before_the_run_existed_is_found_by_its_window(self, airflow):
        for number in (1, 2):
            self.add_waiter(airflow, "early", f"e{number}", {"parent:": wait_record("parent", day(number))})
        rerun(airflow.api, "parent", "p1", None, dry_run=False)
        assert [run_id for run_id, *_ in self.cleared(airflow)] == ["p1", "c1", "e1"]

    @pytest.mark.parametrize("later_state", ["success", "failed"])
    def test_old_data_is_not_loaded_over_a_later_fetch_of_the_present(self, airflow, later_state):
        airflow.dags[0]["tags"] = [{"name": "fetches-present"}]
        airflow.add_run("parent", "repair", later_state, None, run_after=day(3), extract="success", load="success")
        rerun(airflow.api, "parent", None, None, dry_run=False)
        assert self.cleared(airflow) == [("c2", "use", "wait")]

    def test_an_old_run_is_not_queued_behind_a_later_one(self, airflow, capsys):
        airflow.dags[0]["tags"] = [{"name": "fetches-present"}]
        airflow.add_run("parent", "p3", "running", day(3), extract="running")
        rerun(airflow.api, "parent", "p2", None, dry_run=False)
        assert self.cleared(airflow) == [("c2", "use", "wait")]
        assert "p3 is still going" in capsys.readouterr().out

    def test_a_later_run_that_did_not_load_is_no_obstacle(self, airflow):
        airflow.dags[0]["tags"] = [{"name": "fetches-present"}]
        rerun(airflow.api, "parent", "p1", None, dry_run=False)
        assert self.cleared(airflow) == [("p1", "load"), ("c1", "use", "wait")]

    def test_a_waiter_that_fetches_the_present_keeps_its_newer_data(self, airflow, capsys):
        airflow.dags[1]["tags"] = [{"name": "fetches-present"}]
        airflow.add_run("child", "c3", "success", day(3), prepare="success", wait="success", use="success")
        self.add_waiter(airflow, "audit", "a1", {"child:c1": wait_record("child", day(1, hour=7))})
        rerun(airflow.api, "parent", "p1", None, dry_run=False)
        assert self.cleared(airflow) == [("p1", "load"), ("a1", "use", "wait")]
        assert "its later run c3 has done use: c1 stays as it is" in capsys.readouterr().out

    def test_dags_that_wait_on_each_other_are_each_cleared_once(self, airflow):
        airflow.add_xcom("parent", "p1", "load", "waited_on:child:c1", [wait_record("child", day(1), "use")])
        rerun(airflow.api, "parent", "p1", None, dry_run=False)
        assert [run_id for run_id, *_ in self.cleared(airflow)] == ["p1", "c1"]

    @pytest.mark.parametrize(
        ("dag_id", "run_id", "task_id", "message"),
        [
            ("parent", "p9", None, "no run p9. Its latest: p2, p1"),
            ("parent", None, "lod", "no task lod. It has: extract, load"),
            ("audit", None, None, "audit has no failure"),
            ("parent", None, None, "Nothing was cleared.*Unpause child"),
        ],
    )
    def test_a_refusal_clears_nothing(self, airflow, dag_id, run_id, task_id, message):
        airflow.dags[1]["is_paused"] = True
        with pytest.raises(Failure, match=message):
            rerun(airflow.api, dag_id, run_id, task_id, dry_run=False)
        assert self.cleared(airflow) == []
