"""Airflow restores only those timetables that a plugin registers. `[core] plugins_folder` names this folder."""

from airflow.plugins_manager import AirflowPlugin

from dagkit.timetables import IntervalTimetable, PresentTimetable


class DagkitPlugin(AirflowPlugin):
    name = "dagkit"
    timetables = [IntervalTimetable, PresentTimetable]  # noqa: RUF012
