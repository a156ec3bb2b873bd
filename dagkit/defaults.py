"""`pipeline()`: a DAG with the platform's defaults."""

import sys
from datetime import datetime, timedelta
from typing import Any

import pendulum
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from airflow.sdk.api.datamodels._generated import DagRunType
from jinja2 import pass_context

from dagkit.alerts import TASK_CALLBACKS, alert_on_run_failure, deadline_alert, log_memory_limit
from dagkit.job_pods.orphans import remove_run_pods
from dagkit.landing_zone import landing_path
from dagkit.run_dates import interval, run_time
from dagkit.timetables import IntervalTimetable, PresentTimetable

# Early enough for any backfill. Without catch-up, the start date starts nothing.
START_DATE = datetime(2000, 1, 1)
TASK_DEFAULTS = {"retries": 2, "retry_delay": timedelta(minutes=1), "execution_timeout": timedelta(hours=1)}
RUN_CALLBACKS = {"on_failure_callback": [alert_on_run_failure, remove_run_pods]}
MACROS = {
    "interval": pass_context(lambda context: interval(context)),
    "landing": pass_context(lambda context, *arguments: landing_path(context, *arguments)),
    "run_time": pass_context(lambda context: run_time(context)),
}


class _Pipeline(DAG):
    def add_task(self, task: Any) -> None:
        # The scheduler passes an EmptyOperator without starting a pod, unless it has this callback.
        if isinstance(task, EmptyOperator):
            task.on_execute_callback = [each for each in task.on_execute_callback if each is not log_memory_limit]
        super().add_task(task)


def pipeline(
    dag_id: str,
    *,
    owner: str,
    schedule: Any = None,
    timezone: str = "UTC",
    owns_interval: bool = False,
    owns_date: bool = False,
    lag: timedelta = timedelta(0),
    deadline: timedelta | None = None,
    **dag_arguments: Any,
) -> DAG:
    """Return a DAG whose documentation is the calling file's docstring.

    :param timezone: The zone of a cron `schedule`, and of `run_time()`, `interval()` and `landing()`.
    :param owns_interval: Each run handles the time between two ticks, and can be backfilled.
    :param owns_date: Each run handles its own tick, as a daily report does, and can be backfilled.
        With neither, the pipeline fetches the present.
    :param lag: How long after its interval a run starts, for a source that publishes late.
    :param deadline: Alert when a run is not finished after this long.
    :param dag_arguments: Anything that `DAG` takes. Callbacks, default_args, tags and macros add to ours.
    """
    if owns_interval and owns_date:
        raise ValueError(f"{dag_id}: choose one of owns_interval and owns_date.")
    fetches_present = not (owns_interval or owns_date)
    if dag_arguments.get("catchup") and (fetches_present or "start_date" not in dag_arguments):
        raise ValueError(f"{dag_id}: catchup=True needs owns_interval or owns_date, and a start_date to catch up from.")
    try:
        pendulum.timezone(timezone)
    except ValueError:
        raise ValueError(f"{dag_id}: {timezone!r} is not a time zone, such as 'Asia/Seoul'.") from None
    timetable = _timetable(dag_id, schedule, timezone, owns_interval, lag)
    caller = sys._getframe(1)
    defaults: dict[str, Any] = {
        "doc_md": caller.f_globals.get("__doc__"),
        "catchup": False,
        "max_active_runs": 1,
        "deadline": deadline_alert(deadline) if deadline else None,
    }
    if fetches_present and isinstance(timetable, PresentTimetable):
        # A backfill would file today's data under past dates.
        defaults["allowed_run_types"] = set(DagRunType) - {DagRunType.BACKFILL}
    start_date = dag_arguments.pop("start_date", START_DATE)
    task_defaults = {"owner": owner, **TASK_DEFAULTS, **dag_arguments.get("default_args", {})}
    # `make backfill` reads the zone from its tag, because Airflow's API reports UTC for every DAG.
    dated = ["owns-interval" if owns_interval else "owns-date", f"timezone:{timezone}"]
    kind = ["fetches-present"] if fetches_present else dated
    merged: dict[str, Any] = _with_callbacks(dag_arguments, RUN_CALLBACKS) | {
        # A DAG takes its time zone from its start date.
        "start_date": pendulum.instance(start_date, tz=timezone).in_timezone(timezone),
        "schedule": timetable,
        "default_args": _with_callbacks(task_defaults, TASK_CALLBACKS),
        "tags": {*kind, *dag_arguments.get("tags", ())},
        "user_defined_macros": MACROS | dag_arguments.get("user_defined_macros", {}),
    }
    dag = _Pipeline(dag_id, **{**defaults, **merged})
    dag.fileloc = caller.f_code.co_filename
    return dag


def _timetable(dag_id: str, schedule: Any, timezone: str, owns_interval: bool, lag: timedelta) -> Any:
    is_cron = isinstance(schedule, str) and schedule not in ("@once", "@continuous")
    if lag and (not owns_interval or lag < timedelta(0)):
        raise ValueError(f"{dag_id}: lag must be positive, and needs owns_interval=True.")
    if not owns_interval:
        return PresentTimetable(dag_id, schedule, timezone) if is_cron else schedule
    if not is_cron:
        raise ValueError(f"{dag_id}: owns_interval=True needs a cron schedule, such as '0 0 * * *'.")
    return IntervalTimetable(dag_id, schedule, timezone, lag.total_seconds())


def _with_callbacks(arguments: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """An author's callbacks run after ours, never instead of them."""
    return arguments | {name: [*_listed(ours[name]), *_listed(arguments.get(name) or [])] for name in ours}


def _listed(callbacks: Any) -> list[Any]:
    return callbacks if isinstance(callbacks, list) else [callbacks]
