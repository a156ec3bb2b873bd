"""What an author declares, and the window of time that it means for one run."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

_ID = re.compile(r"\w[\w.-]{0,249}")
MAX_REACH = timedelta(days=3660)


class Target(NamedTuple):
    """A DAG or one of its tasks, with a window of its own in place of the sensor's."""

    dag_id: str
    task_id: str | None = None
    offset: timedelta | None = None
    within: timedelta | None = None

    @classmethod
    def parse(cls, name: str) -> "Target":
        """Split `dag_id.task_id` at the first dot: tasks in a group have dots of their own."""
        dag_id, dot, task_id = name.partition(".")
        return cls(dag_id, task_id if dot else None)

    def check(self) -> None:
        for name in (self.dag_id,) if self.task_id is None else (self.dag_id, self.task_id):
            if not isinstance(name, str) or not _ID.fullmatch(name):
                raise ValueError(f"{name!r} is not the id of a DAG or task. A target is 'dag_id' or 'dag_id.task_id'.")
        for option, span in (("offset", self.offset), ("within", self.within)):
            if span is not None and not (isinstance(span, timedelta) and abs(span) <= MAX_REACH):
                raise ValueError(f"{option} must be a timedelta of at most {MAX_REACH.days} days, not {span!r}.")
        if self.within is not None and self.within <= timedelta(0):
            raise ValueError("within must be positive. To look ahead, give a negative offset.")

    def wait_for_run_at(self, local_time: datetime) -> "Wait":
        end = _earlier_on_the_clock(local_time, self.offset)
        start = _earlier_on_the_clock(end, self.within)
        return Wait(self.dag_id, self.task_id, start.astimezone(UTC), end.astimezone(UTC))


class Wait(NamedTuple):
    """A target and its window, which holds its end but not its start. With no length, it is that one instant."""

    dag_id: str
    task_id: str | None
    start: datetime
    end: datetime

    @property
    def name(self) -> str:
        return f"{self.dag_id}.{self.task_id}" if self.task_id else self.dag_id

    @property
    def window(self) -> str:
        start, end = (moment.isoformat(timespec="seconds") for moment in (self.start, self.end))
        return f"at {end}" if self.start == self.end else f"after {start} and up to {end}"

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"start": self.start.isoformat(), "end": self.end.isoformat()}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Wait":
        start, end = (datetime.fromisoformat(record[bound]) for bound in ("start", "end"))
        return cls(record["dag_id"], record["task_id"], start, end)


def _earlier_on_the_clock(local_time: datetime, span: timedelta | None) -> datetime:
    """Schedules follow the wall clock, so 07:00 less six hours is 01:00 even on the day the clocks change."""
    if not span:
        return local_time
    # Pendulum's own subtraction counts elapsed hours; the standard library's counts on the clock.
    return datetime.combine(local_time.date(), local_time.timetz()) - span
