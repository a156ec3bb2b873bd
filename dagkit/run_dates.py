"""A run's dates in its pipeline's time zone. Airflow's own are in UTC, and absent from a run with no logical date."""

import pendulum
from airflow.sdk import Context
from airflow.timetables.base import DataInterval

from dagkit.timetables import IntervalTimetable


def run_time(context: Context) -> pendulum.DateTime:
    """The run's logical date, or when it was asked to start if it has none. A retry sees the same time."""
    run = context["dag_run"]
    return pendulum.instance(run.logical_date or run.run_after).in_timezone(context["dag"].timezone)


def interval(context: Context) -> DataInterval:
    """The run's data interval, end excluded. A run that was given none takes the latest that is due."""
    dag, run = context["dag"], context["dag_run"]
    if not isinstance(dag.timetable, IntervalTimetable):
        raise ValueError(f"{dag.dag_id} has no data interval: use run_time(), or give pipeline() owns_interval=True.")
    if run.data_interval_start and run.data_interval_end:
        bounds = (run.data_interval_start, run.data_interval_end)
    else:
        bounds = dag.timetable.infer_manual_data_interval(run_after=run_time(context))
    return DataInterval(*(pendulum.instance(bound).in_timezone(dag.timezone) for bound in bounds))
