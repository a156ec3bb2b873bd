"""Running an interval pipeline over past intervals, with Airflow's own backfills."""

import time
from datetime import date, datetime, timedelta, tzinfo
from datetime import time as time_of_day

import click

from ops.airflow_api import AirflowApi, ApiError, Json
from ops.process import Failure
from ops.runs.dags import fetches_present, runnable_dag, time_zone, unpause
from ops.runs.follow import Run, follow

MAX_SPAN = timedelta(days=3660)
MAX_RUNS = 5000
# The scheduler closes finished backfills every 30 s.
CLOSING_PATIENCE_SECONDS = 90


def backfill(api: AirflowApi, dag_id: str, first: str, last: str) -> None:
    """Run every interval that starts from `first` to `last`, again if it has run before."""
    dag = runnable_dag(api, dag_id)
    if fetches_present(dag):
        raise Failure(
            f"{dag_id} fetches the present, so a backfill would file today's data under past dates. "
            f"To refresh it: make run DAG={dag_id}"
        )
    if not dag["is_backfillable"]:
        raise Failure(f"{dag_id} cannot be backfilled: it has no periodic schedule, or does not allow backfill runs.")
    start, end = parse_range(first, last, time_zone(dag))
    _refuse_intervals_not_due(dag, end)
    if _await_other_backfill(api, dag_id, start, end):
        click.echo("This backfill is already running.")
    else:
        _create(api, dag, start, end)
    unpause(api, dag)
    runs = [Run.of(run) for run in _runs_between(api, dag_id, start, end)]
    click.echo(f"Backfilling {dag_id} from {first} to {last} ({time_zone(dag)}): {len(runs)} runs")
    follow(api, runs)


def parse_range(first: str, last: str, zone: tzinfo) -> tuple[datetime, datetime]:
    """Both ends are included, and a day means all of it."""
    start = _parse_moment("FROM", first, time_of_day.min, zone)
    end = _parse_moment("TO", last, time_of_day.max, zone)
    if start > end:
        raise Failure(f"FROM={first} is after TO={last}.")
    if end - start > MAX_SPAN:
        raise Failure(f"A backfill spans at most {MAX_SPAN.days} days. Split it.")
    return start, end


def _parse_moment(option: str, text: str, default_time: time_of_day, zone: tzinfo) -> datetime:
    try:
        moment = datetime.combine(date.fromisoformat(text), default_time)
    except ValueError:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise Failure(f"{option} must be a day (2026-03-01) or a time (2026-03-01T06:00), not {text!r}.") from None
    if not 1970 <= moment.year < 9999:
        raise Failure(f"{option}={text} is out of range.")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _refuse_intervals_not_due(dag: Json, end: datetime) -> None:
    """Airflow would drop such intervals in silence or, for a pipeline with a lag, queue them for days."""
    if not dag["next_dagrun_logical_date"]:
        return
    upcoming, due = (
        datetime.fromisoformat(dag[field]).astimezone(time_zone(dag))
        for field in ("next_dagrun_logical_date", "next_dagrun_run_after")
    )
    if end >= upcoming and due.timestamp() > time.time():
        raise Failure(
            f"The interval of {dag['dag_id']} that starts at {upcoming:%Y-%m-%d %H:%M} is not due until "
            f"{due:%Y-%m-%d %H:%M} ({time_zone(dag)}). Choose a TO before it."
        )


def _await_other_backfill(api: AirflowApi, dag_id: str, start: datetime, end: datetime) -> bool:
    """Airflow allows a DAG one open backfill. Return whether it is this very one; wait if it is about to close."""
    deadline = time.monotonic() + CLOSING_PATIENCE_SECONDS
    announced = False
    while other := next((b for b in api.items("backfills", dag_id=dag_id) if not b["completed_at"]), None):
        bounds = (datetime.fromisoformat(other["from_date"]), datetime.fromisoformat(other["to_date"]))
        if _runs_between(api, dag_id, *bounds, state=["queued", "running"], run_type="backfill"):
            if bounds == (start, end) and not other["is_paused"]:
                return True
            raise Failure(
                f"{dag_id} has an unfinished backfill from {other['from_date']} to {other['to_date']}. "
                "Let it finish, or cancel it on the DAG's page."
            )
        if time.monotonic() > deadline:
            raise Failure("The scheduler has not closed the previous backfill. Is it running? make status")
        if not announced:
            click.echo("Waiting up to 30 s for Airflow to close the previous backfill.")
            announced = True
        time.sleep(1)
    return False


def _create(api: AirflowApi, dag: Json, start: datetime, end: datetime) -> None:
    request = {
        "dag_id": dag["dag_id"],
        "from_date": start.isoformat(),
        "to_date": end.isoformat(),
        "reprocess_behavior": "completed",
        # A backfill has a limit of its own, 10 by default, and ignores the DAG's.
        "max_active_runs": dag["max_active_runs"],
    }
    try:
        if (count := api.post("backfills", "dry_run", **request)["total_entries"]) > MAX_RUNS:
            raise Failure(f"That is {count} runs, and a backfill takes at most {MAX_RUNS}. Split it.")
        api.post("backfills", **request)
    except ApiError as error:
        raise Failure(f"{dag['dag_id']} was not backfilled. {error.detail}") from None


def _runs_between(api: AirflowApi, dag_id: str, start: datetime, end: datetime, **query: object) -> list[Json]:
    bounds = {"logical_date_gte": start.isoformat(), "logical_date_lte": end.isoformat()}
    return list(api.items("dags", dag_id, "dagRuns", **bounds, **query, order_by="logical_date"))
