"""pipeline(), and the dates, paths and Assets that it gives to tasks."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from airflow.models.taskinstance import TaskInstance
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk.execution_time.context import OutletEventAccessors
from airflow.serialization.serialized_objects import DagSerialization

from dagkit import EtlJob, interval, landing, pipeline, run_time, table
from dagkit.alerts import alert_on_failure
from dagkit.assets import announce
from ops.project import ROOT
from tests.dags.rendering import context, render


def step(**options):
    return EmptyOperator(task_id="step", dag=pipeline("example", owner="data", **options))


def test_defaults():
    task = step(schedule="@daily")
    dag = task.dag
    assert (dag.start_date, dag.catchup, dag.max_active_runs) == (datetime(2000, 1, 1, tzinfo=UTC), False, 1)
    assert (task.owner, task.retries, task.retry_delay) == ("data", 2, timedelta(minutes=1))
    assert task.execution_timeout == timedelta(hours=1)
    assert (dag.doc_md, dag.fileloc, dag.tags) == (__doc__, __file__, {"fetches-present"})


def test_an_authors_arguments_override_or_add_to_the_defaults():
    task = step(max_active_runs=3, tags=["sales"], default_args={"retries": 0, "on_failure_callback": print})
    assert (task.dag.max_active_runs, task.dag.tags, task.retries) == (3, {"fetches-present", "sales"}, 0)
    assert task.on_failure_callback == [alert_on_failure, print]


def test_an_empty_operator_needs_no_pod():
    stored = DagSerialization.from_dict(DagSerialization.to_dict(step().dag))
    assert not TaskInstance.is_task_schedulable(stored.get_task("step"))


def test_a_pipeline_that_fetches_the_present_cannot_be_backfilled():
    assert "backfill" not in step(schedule="@daily").dag.allowed_run_types
    dag = step(schedule="@daily", owns_interval=True, timezone="Asia/Seoul").dag
    assert (dag.allowed_run_types, dag.tags) == (None, {"owns-interval", "timezone:Asia/Seoul"})
    dag = step(schedule="@daily", owns_date=True).dag
    assert (dag.allowed_run_types, dag.tags) == (None, {"owns-date", "timezone:UTC"})


def test_a_start_date_without_a_zone_is_in_the_pipelines():
    dag = step(timezone="Asia/Seoul", start_date=datetime(2024, 3, 1)).dag
    assert dag.start_date == datetime(2024, 2, 29, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schedule": "@daily", "owns_interval": True, "catchup": True}, "start_date to catch up from"),
        ({"schedule": "@daily", "start_date": datetime(2024, 1, 1), "catchup": True}, "needs owns_interval"),
        ({"schedule": "@daily", "owns_interval": True, "owns_date": True}, "choose one"),
        ({"owns_interval": True}, "needs a cron schedule"),
        ({"schedule": "@daily", "lag": timedelta(days=1)}, "needs owns_interval"),
        ({"timezone": "Seoul"}, "'Seoul' is not a time zone"),
    ],
)
def test_contradictions_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        step(**options)


def test_a_manual_run_has_a_time_and_an_interval_in_the_pipelines_zone():
    dag = step(schedule="@daily", timezone="America/New_York", owns_interval=True).dag
    run = context(dag, run_after=datetime(2024, 3, 11, 12, tzinfo=UTC))
    assert run_time(run).isoformat() == "2024-03-11T08:00:00-04:00"
    assert [bound.isoformat() for bound in interval(run)] == ["2024-03-10T00:00:00-05:00", "2024-03-11T00:00:00-04:00"]


@pytest.mark.parametrize(
    ("options", "folder"),
    [
        ({"schedule": "0 7 * * *"}, "20240311"),
        ({"schedule": "@daily", "owns_interval": True}, "20240310"),
        ({"schedule": "0 7,19 * * *"}, "20240310T220000Z"),
        ({"schedule": "@hourly", "owns_interval": True}, "20240310T210000Z"),
        ({"schedule": [table("raw_data.orders")]}, "20240310T220000Z"),
    ],
)
def test_each_tick_lands_in_a_folder_of_its_own(options, folder):
    task = step(timezone="Asia/Seoul", **options)
    [path] = render(task, [landing("orders.csv.gz")], logical_date=datetime(2024, 3, 10, 22, tzinfo=UTC))
    assert path == f"/landing/orders/{folder}/orders.csv.gz"


def test_a_manual_run_leaves_the_days_file_alone_unless_it_is_shared():
    task = step(schedule="0 7 * * *", timezone="Asia/Seoul")
    files = [landing("orders.csv"), landing("orders.csv", shared_by_day=True)]
    paths = render(task, files, run_after=datetime(2024, 3, 10, 23, 0, 1, 500, tzinfo=UTC))
    assert [path.split("/")[3] for path in paths] == ["20240310T230001.000500Z", "20240311"]


@pytest.mark.parametrize("name", ["", "../orders.csv", "a/b.csv", "{{ params.name }}", "it's.csv", ".hidden"])
def test_landing_takes_only_a_file_name(name):
    with pytest.raises(ValueError, match="plain file name"):
        landing(name)


def events_of(*arguments):
    outlets = EtlJob("step", arguments).outlets
    events = OutletEventAccessors()
    announce({"outlets": outlets, "outlet_events": events}, {"table": "raw_data.orders", "rows": 7})
    return [events[outlet] for outlet in outlets]


@pytest.mark.parametrize("option", [["--table", "raw_data.orders"], ["--table=Raw_Data.Orders"]])
def test_a_load_announces_its_table_and_row_count(option):
    [event] = events_of("load", "orders.csv", *option)
    assert (event.key.name, event.extra) == ("raw_data.orders", {"rows": 7})


def test_a_templated_table_is_announced_under_its_real_name():
    [alias] = events_of("load", "orders.csv", "--table", "raw_data.{{ params.table }}")
    assert [event.dest_asset_key.name for event in alias.asset_alias_events] == ["raw_data.orders"]


def test_reading_a_table_announces_nothing():
    assert events_of("export", "--table", "raw_data.orders", "--out", "orders.csv") == []


def test_a_dag_without_jobs_does_not_pay_for_the_kubernetes_client():
    code = "import sys; from dagkit import pipeline; sys.exit('kubernetes' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
