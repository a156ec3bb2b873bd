"""A cause, and how it is written to a task's log and read back."""

from dataclasses import dataclass, replace
from enum import StrEnum

from pod_causes.redaction import redact

CAUSE_PREFIX = "Cause: "
EVIDENCE_PREFIX = "Evidence: "
MAX_LINE_LENGTH = 1000


class Kind(StrEnum):
    """Each value opens the cause's line and heads a section of the runbook."""

    BAD_DATA = "Bad data"
    CREDENTIALS = "Credentials rejected"
    CONFIGURATION = "Bad configuration"
    USAGE = "Wrong job arguments"
    SOURCE_DOWN = "Source is down"
    WAREHOUSE_DOWN = "Warehouse is down"
    TEMPORARY = "Temporary fault"
    CRASH = "Crash"
    WORKER_FAILED = "Worker failed"
    OUT_OF_MEMORY = "Out of memory"
    WRONG_IMAGE = "Wrong image"
    MISSING_SECRET = "Missing Secret"
    CANNOT_START = "Pod cannot start"
    UNSCHEDULABLE = "Unschedulable"
    WAITING_FOR_ROOM = "Waiting for room"
    QUOTA = "Quota is full"
    REFUSED = "Pod refused"
    EVICTED = "Evicted"
    KILLED = "Killed"
    DEADLINE = "Deadline passed"
    UPSTREAM = "Upstream failed"
    TASK_ERROR = "Task error"
    STOPPED = "Stopped by a person"
    IMPORT_ERROR = "DAG import error"
    PAUSED = "DAG is paused"
    NOT_STARTED = "Not started"
    STILL_RUNNING = "Still running"
    AIRFLOW_DOWN = "Airflow is down"


@dataclass(frozen=True)
class Cause:
    kind: Kind
    summary: str
    evidence: tuple[str, ...] = ()
    fatal: bool = False
    """The pod has not started, and waiting will not start it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "summary", _one_line(self.summary))
        object.__setattr__(self, "evidence", tuple(dict.fromkeys(filter(None, map(_one_line, self.evidence)))))

    def __str__(self) -> str:
        return f"{self.kind}: {self.summary}"

    def with_evidence(self, *lines: str) -> "Cause":
        return replace(self, evidence=(*self.evidence, *lines))

    def log_lines(self) -> list[str]:
        return [f"{CAUSE_PREFIX}{self}", *(f"{EVIDENCE_PREFIX}{line}" for line in self.evidence)]

    @staticmethod
    def parse(line: str) -> "Cause | None":
        """The reverse of str(), without the evidence."""
        title, _, summary = line.partition(": ")
        return Cause(Kind(title), summary) if title in tuple(Kind) else None


def _one_line(text: str) -> str:
    line = " ".join(redact(text).split())
    return line if len(line) <= MAX_LINE_LENGTH else line[: MAX_LINE_LENGTH - 1] + "…"
