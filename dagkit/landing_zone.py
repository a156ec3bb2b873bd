"""Where a run keeps the files that it fetches."""

import os
import re

from airflow.sdk import Context

from dagkit.run_dates import interval, run_time
from dagkit.timetables import IntervalTimetable

_FILE_NAME = re.compile(r"\w[\w.-]*")
_AT_MOST_DAILY = re.compile(r"\d+ \d+ \S+ \S+ \S+")


def landing(file_name: str, *, shared_by_day: bool = False) -> str:
    """A template for `<landing zone>/<name>/<the run's folder>/<name>.csv`, given `<name>.csv`.

    :param shared_by_day: A run started by hand replaces the file of that day's scheduled run.
    """
    if not _FILE_NAME.fullmatch(file_name):
        raise ValueError(f"landing() takes a plain file name such as 'orders.csv', not {file_name!r}.")
    return f"{{{{ landing('{file_name}', {shared_by_day}) }}}}"


def landing_path(context: Context, file_name: str, shared_by_day: bool = False) -> str:
    zone = os.environ["ETL_LANDING"].rstrip("/")
    return f"{zone}/{file_name.partition('.')[0]}/{_run_folder(context, shared_by_day)}/{file_name}"


def _run_folder(context: Context, shared_by_day: bool) -> str:
    """Each run has its own, so that a cleared load reads what its own run fetched."""
    timetable = context["dag"].timetable
    if shared_by_day or context["dag_run"].run_type in ("scheduled", "backfill"):
        time = interval(context).start if isinstance(timetable, IntervalTimetable) else run_time(context)
        if _AT_MOST_DAILY.fullmatch(getattr(timetable, "summary", "")):
            return time.strftime("%Y%m%d")
    else:
        time = run_time(context)
    # UTC, because a local hour can occur twice.
    utc = time.in_timezone("UTC")
    return utc.strftime("%Y%m%dT%H%M%S.%fZ" if utc.microsecond else "%Y%m%dT%H%M%SZ")
