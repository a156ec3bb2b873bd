"""Where a run keeps the files that it fetches."""

import os
import re

from airflow.sdk import Context

from dagkit.run_dates import interval, run_time
from dagkit.timetables import IntervalTimetable

_FILE_NAME = re.compile(r"\w[\w.-]*")
_AT_MOST_DAILY = re.compile(r"\d+ \d+ \S+ \S+ \S+")


def landing(file_name: str) -> str:
    """A template for `<landing zone>/<name>/<YYYYMMDD>/<name>.csv`, given `<name>.csv`."""
    if not _FILE_NAME.fullmatch(file_name):
        raise ValueError(f"landing() takes a plain file name such as 'orders.csv', not {file_name!r}.")
    return f"{{{{ landing('{file_name}') }}}}"


def landing_path(context: Context, file_name: str) -> str:
    zone = os.environ["ETL_LANDING"].rstrip("/")
    return f"{zone}/{file_name.partition('.')[0]}/{_run_folder(context)}/{file_name}"


def _run_folder(context: Context) -> str:
    timetable = context["dag"].timetable
    time = interval(context).start if isinstance(timetable, IntervalTimetable) else run_time(context)
    if _AT_MOST_DAILY.fullmatch(getattr(timetable, "summary", "")):
        return time.strftime("%Y%m%d")
    # Runs of one day must not overwrite each other's files. UTC, because a local hour can occur twice.
    return time.in_timezone("UTC").strftime("%Y%m%dT%H%M%SZ")
