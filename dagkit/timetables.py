"""Airflow's two cron timetables, changed so that deploying or unpausing starts no run for a past tick."""

from datetime import datetime, timedelta
from typing import Any

import pendulum
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction
from airflow.timetables.interval import CronDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable


class PresentTimetable(CronTriggerTimetable):
    """Runs at each tick."""

    asset_triggered = False  # DAG reads this to check allowed_run_types, yet core timetables lack it.

    def __init__(self, dag_id: str, cron: str, timezone: str) -> None:
        super().__init__(cron, timezone=timezone)
        self._arguments = {"dag_id": dag_id, "cron": cron, "timezone": timezone}
        self._dag_id = dag_id

    def serialize(self) -> dict[str, Any]:
        return self._arguments

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> "PresentTimetable":
        return cls(**data)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        run = super().next_dagrun_info(
            last_automated_data_interval=last_automated_data_interval, restriction=restriction
        )
        if run and not restriction.catchup and _is_bygone(self._dag_id, run):
            return super().next_dagrun_info(last_automated_data_interval=run.data_interval, restriction=restriction)
        return run


class IntervalTimetable(CronDataIntervalTimetable):
    """Runs for the time between two ticks, `lag` after it has ended."""

    def __init__(self, dag_id: str, cron: str, timezone: str, lag_seconds: float) -> None:
        super().__init__(cron, timezone)
        self._arguments = {"dag_id": dag_id, "cron": cron, "timezone": timezone, "lag_seconds": lag_seconds}
        self._dag_id = dag_id
        self._lag = timedelta(seconds=lag_seconds)
        if lag_seconds:
            self.description += f", {pendulum.duration(seconds=lag_seconds).in_words()} after each interval"

    def serialize(self) -> dict[str, Any]:
        return self._arguments

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> "IntervalTimetable":
        return cls(**data)

    def infer_manual_data_interval(self, *, run_after: pendulum.DateTime) -> DataInterval:
        """The latest interval that is due at that time."""
        return super().infer_manual_data_interval(run_after=run_after.in_timezone("UTC") - self._lag)

    def _skip_to_latest(self, earliest: pendulum.DateTime | None) -> pendulum.DateTime:
        latest_due = self.infer_manual_data_interval(run_after=pendulum.now("UTC")).start
        return max(latest_due, self._align_to_next(earliest)) if earliest else latest_due

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        run = self._run_following(last_automated_data_interval, restriction)
        if run and not restriction.catchup and _is_bygone(self._dag_id, run):
            return self._run_following(run.data_interval, restriction)
        return run

    def _run_following(self, last: DataInterval | None, restriction: TimeRestriction) -> DagRunInfo | None:
        run = super().next_dagrun_info(last_automated_data_interval=last, restriction=restriction)
        return run._replace(run_after=run.run_after + self._lag) if run else None


def _is_bygone(dag_id: str, run: DagRunInfo) -> bool:
    """Whether the run's time passed while nobody was waiting for it.

    A grace period cannot tell a new or paused DAG from a scheduler that is down or busy; the DAG's own record can.
    """
    if run.run_after > pendulum.now("UTC"):
        return False
    awaited = _awaited_tick(dag_id)
    return awaited is None or awaited > run.run_after


def _awaited_tick(dag_id: str) -> datetime | None:
    """When the scheduler was told to start the DAG next; None if it is new, paused or was removed.

    Only the control plane plans runs without catch-up, so this never runs in a task.
    """
    from airflow.models.dag import DagModel
    from airflow.utils.session import create_session

    # A session of its own: the caller's is in the middle of a transaction that rewrites this very row.
    with create_session(scoped=False) as session:
        record = session.get(DagModel, dag_id)
        if record is None or record.is_paused or (record.is_stale and not record.has_import_errors):
            return None
        return record.next_dagrun_create_after
