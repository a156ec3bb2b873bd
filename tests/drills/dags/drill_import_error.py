"""Imports, except while a drill has left its mark on the log volume. To repair, remove the mark."""

from pathlib import Path

from airflow.providers.standard.operators.empty import EmptyOperator

from dagkit import pipeline

if Path("/opt/airflow/logs/break-an-import").exists():
    raise NameError("name 'shedule' is not defined")

with pipeline("drill_import_error", owner="drills"):
    EmptyOperator(task_id="step")
