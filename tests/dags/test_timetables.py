"""Which tick runs next, as Airflow works it out on a real `dag` table at each parse."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from airflow import settings
from airflow.models.dag import DagModel
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.serialization.serialized_objects import DagSerialization
from sqlalchemy import create_engine
from sqlalchemy.orm import sessionmaker
from sqlalchemy.schema import CreateTable

from dagkit import pipeline

KINDS = [{}, {"owns_interval": True}, {"owns_interval": True, "lag": timedelta(days=3)}]
every_kind = pytest.mark.parametrize("kind", KINDS, ids=["present", "interval", "lagged"])


def march(day, hour, minute=0):
    return datetime(2024, 3, day, hour, minute, tzinfo=UTC)


def deployed(schedule="0 7 * * *", **options):
    dag = pipeline("example", owner="data", schedule=schedule, **options)
    EmptyOperator(task_id="step", dag=dag)
    return DagSerialization.from_dict(DagSerialization.to_dict(dag))


@pytest.fixture
def next_run(warehouse_dsn, monkeypatch):
    """Parse the DAG at a time, and return when its next run starts. Keywords change its record first."""
    engine = create_engine(warehouse_dsn.replace("postgresql:", "postgresql+psycopg2:"))
    sessions = sessionmaker(engine, expire_on_commit=False)
    monkeypatch.setattr(settings, "NonScopedSession", sessions)
    with engine.begin() as connection:
        connection.execute(CreateTable(DagModel.__table__, include_foreign_key_constraints=[]))

    def parse(dag, now, **changes):
        with sessions.begin() as session:
            session.query(DagModel).update({"last_parsed_time": now, **changes})
        with time_machine.travel(now, tick=False), sessions.begin() as session:
            new = DagModel(dag_id=dag.dag_id, bundle_name="dags", is_paused=False, is_stale=False, timetable_type="")
            record = session.get(DagModel, dag.dag_id) or new
            record.calculate_dagrun_date_fields(dag, reference_run=None)
            session.add(record)
        return record.next_dagrun_create_after

    yield parse
    engine.dispose()


@every_kind
def test_deploying_just_after_a_tick_waits_for_the_next(next_run, kind):
    dag = deployed(**kind)
    assert next_run(dag, march(10, 7, 1)) == march(11, 7)
    assert next_run(dag, march(10, 7, 2)) == march(11, 7)


@every_kind
def test_unpausing_skips_the_tick_that_passed_while_paused(next_run, kind):
    dag = deployed(**kind)
    next_run(dag, march(10, 6))
    next_run(dag, march(10, 7, 1), is_paused=True)
    assert next_run(dag, march(10, 7, 2), is_paused=False) == march(11, 7)


@every_kind
def test_a_tick_waits_for_a_scheduler_that_is_down_or_busy(next_run, kind):
    dag = deployed(**kind)
    next_run(dag, march(10, 6))
    assert next_run(dag, march(10, 7, 1)) == march(10, 7)
    assert next_run(dag, march(10, 23)) == march(10, 7)


@every_kind
def test_after_a_long_outage_only_the_latest_tick_runs(next_run, kind):
    dag = deployed(**kind)
    next_run(dag, march(10, 6))
    assert next_run(dag, march(14, 12)) == march(14, 7)


@pytest.mark.parametrize(("broken", "expected"), [(True, march(10, 7)), (False, march(11, 7))])
def test_a_file_that_was_broken_keeps_its_tick_and_one_that_was_removed_does_not(next_run, broken, expected):
    dag = deployed()
    next_run(dag, march(10, 6))
    assert next_run(dag, march(10, 8), is_stale=True, has_import_errors=broken) == expected


def test_a_changed_schedule_starts_at_its_own_next_tick(next_run):
    next_run(deployed(), march(10, 8))
    assert next_run(deployed("@hourly"), march(10, 9, 30)) == march(10, 10)


def test_catch_up_starts_from_the_start_date(next_run):
    dag = deployed(owns_interval=True, catchup=True, start_date=march(1, 0), lag=timedelta(hours=2))
    assert next_run(dag, march(10, 8)) == march(2, 9)


def test_a_backfill_gets_each_local_day_once_and_waits_out_the_lag():
    dag = deployed("@daily", timezone="Asia/Seoul", owns_interval=True, lag=timedelta(days=3))
    runs = [(*run.data_interval, run.run_after) for run in dag.iter_dagrun_infos_between(march(1, 0), march(3, 0))]
    assert runs == [(march(1, 15), march(2, 15), march(5, 15)), (march(2, 15), march(3, 15), march(6, 15))]
