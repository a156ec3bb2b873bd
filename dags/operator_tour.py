"""Airflow's standard operators on this platform, each in a worker pod. To repair, start a new run.

The Connections `web` and `warehouse` come from the mounted Secret `connections`.
"""

from datetime import time

from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.datetime import BranchDateTimeOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.latest_only import LatestOnlyOperator
from airflow.providers.standard.operators.python import BranchPythonOperator, ShortCircuitOperator
from airflow.providers.standard.operators.weekday import BranchDayOfWeekOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import TaskGroup

from dagkit import pipeline

RECORD_VISIT = [
    "CREATE SCHEMA IF NOT EXISTS tour",
    "CREATE TABLE IF NOT EXISTS tour.visits (run_id text PRIMARY KEY, visited_at timestamptz DEFAULT now())",
    "CREATE TABLE IF NOT EXISTS tour.archive (LIKE tour.visits INCLUDING ALL)",
    "INSERT INTO tour.visits VALUES (%(run_id)s) ON CONFLICT DO NOTHING",
]

with pipeline("operator_tour", owner="platform", params={"side": "heads"}):
    # A value reaches a shell through the environment, and SQL through parameters: never inside the text.
    bash = BashOperator(task_id="bash", bash_command='echo "side: $SIDE"', env={"SIDE": "{{ params.side }}"})
    LatestOnlyOperator(task_id="latest_only") >> bash
    ShortCircuitOperator(task_id="short_circuit", python_callable=lambda: False) >> EmptyOperator(task_id="never")

    with TaskGroup("branch"):
        BranchPythonOperator(
            task_id="by_param",
            python_callable=lambda params: "branch.heads" if params["side"] == "heads" else "branch.tails",
        ) >> [EmptyOperator(task_id="heads"), EmptyOperator(task_id="tails")]
        BranchDateTimeOperator(
            task_id="by_time",
            target_lower=time(6),
            target_upper=time(18),
            follow_task_ids_if_true="branch.day",
            follow_task_ids_if_false="branch.night",
        ) >> [EmptyOperator(task_id="day"), EmptyOperator(task_id="night")]
        BranchDayOfWeekOperator(
            task_id="by_weekday",
            week_day={"Saturday", "Sunday"},
            follow_task_ids_if_true="branch.weekend",
            follow_task_ids_if_false="branch.workday",
        ) >> [EmptyOperator(task_id="weekend"), EmptyOperator(task_id="workday")]

    # Passes at its second look, and holds no pod in between.
    sensor = PythonSensor(
        task_id="sensor",
        python_callable=lambda task_reschedule_count: task_reschedule_count > 0,
        mode="reschedule",
        poke_interval=15,
        timeout=600,
    )
    sensor >> HttpOperator(
        task_id="http",
        http_conn_id="web",
        method="GET",
        endpoint="health",
        response_check=lambda reply: "ok" in reply.text,
    )

    visit = SQLExecuteQueryOperator(
        task_id="record_visit", conn_id="warehouse", sql=RECORD_VISIT, parameters={"run_id": "{{ run_id }}"}
    )
    visit >> GenericTransfer(
        task_id="transfer",
        source_conn_id="warehouse",
        sql="SELECT * FROM tour.visits WHERE run_id NOT IN (SELECT run_id FROM tour.archive)",
        destination_conn_id="warehouse",
        destination_table="tour.archive",
    )
