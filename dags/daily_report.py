"""Adds the day's row to analytics.daily_summary once its sources are loaded, then starts publish_report.

To repair: if `wait` failed, its log names the pipeline at fault, and `make rerun DAG=<that one>` repairs both.
Otherwise `make rerun DAG=daily_report`. A run replaces only its own day's row.
"""

from datetime import timedelta

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator

from dagkit import EtlJob, WaitFor, pipeline, table

SOURCES = ["seoul_corona", "seoul_culture", "weather_forecast.load_forecast"]
SUMMARY = "analytics.daily_summary"
QUERY = ["warehouse/queries/daily_summary.sql", "--param", "day={{ run_time() | ds }}"]
INPUTS = ["corona_cases", "corona_vaccinations", "exhibitions", "weather_forecast"]
READS = [f"--reads=raw_data.{name}" for name in INPUTS]  # Days made from samples go when an input turns real.
TARGET = ["--table", SUMMARY, "--ddl", "warehouse/tables/daily_summary.sql", "--check", "unique=report_date"]

with pipeline("daily_report", schedule="0 8 * * *", timezone="Asia/Seoul", owner="data", owns_date=True):
    wait = WaitFor("wait", SOURCES, within=timedelta(days=1))
    summarise = EtlJob("summarise", ["sql", *QUERY, *READS, *TARGET], secrets=["warehouse"], outlets=[table(SUMMARY)])
    publish = TriggerDagRunOperator(
        task_id="publish",
        trigger_dag_id="publish_report",
        trigger_run_id="daily_report__{{ run_id }}",
        logical_date="{{ run_time().isoformat() }}",
        reset_dag_run=True,
        fail_when_dag_is_paused=True,
        wait_for_completion=True,
        deferrable=True,
        poke_interval=5,
        retries=0,  # publish_report retries its own tasks.
    )
    wait >> summarise >> publish
