"""Causes in a task's stored log, which outlives its pods."""

from collections.abc import Sequence

from pod_causes.cause import CAUSE_PREFIX, EVIDENCE_PREFIX, Cause, Kind
from pod_causes.view import Json

MEMORY_LIMIT_PREFIX = "This worker's memory limit is "
_TIMEOUTS = ("AirflowTaskTimeout", "AirflowSensorTimeout", "TaskDeferralTimeout")


def explain_log(records: Sequence[Json]) -> Cause | None:
    """The failure that a log's JSON records end on."""
    return logged_cause(records, "error") or explain_signal(records) or _raised(records)


def logged_cause(records: Sequence[Json], level: str) -> Cause | None:
    """The last cause that `Cause.log_lines` put there: a failure is an error, and a wait is a warning."""
    cause = None
    for message in _messages([record for record in records if record.get("level") == level]):
        if message.startswith(CAUSE_PREFIX):
            cause = Cause.parse(message.removeprefix(CAUSE_PREFIX)) or cause
        elif cause and message.startswith(EVIDENCE_PREFIX):
            cause = cause.with_evidence(message.removeprefix(EVIDENCE_PREFIX))
    return cause


def explain_signal(records: Sequence[Json]) -> Cause | None:
    """The task's process was killed while its supervisor lived on, as an OOM kill goes under cgroup v1."""
    signal = next((record["signal_name"] for record in records if record.get("signal_name")), None)
    if signal is None:
        return None
    evidence = (f"the task's process ended on {signal}",)
    limits = [line.removeprefix(MEMORY_LIMIT_PREFIX) for line in _messages(records) if MEMORY_LIMIT_PREFIX in line]
    if signal == "SIGKILL" and limits:
        summary = f"the worker pod's task was killed, most likely OOMKilled at its memory limit of {limits[-1]}"
        return Cause(Kind.OUT_OF_MEMORY, summary, evidence)
    return Cause(Kind.KILLED, f"the worker pod's task was killed by {signal}", evidence)


def explain_exception(type_name: str, message: str) -> Cause:
    if type_name in _TIMEOUTS:
        return Cause.parse(message) or Cause(Kind.DEADLINE, f"the task ran past its timeout ({message})")
    return Cause.parse(message) or Cause(Kind.TASK_ERROR, f"{type_name}: {message}")


def _raised(records: Sequence[Json]) -> Cause | None:
    for record in reversed(records):
        if record.get("event") in ("Task failed with exception", "Top level error") and record.get("error_detail"):
            error = record["error_detail"][0]
            return explain_exception(error["exc_type"], error["exc_value"])
    return None


def _messages(records: Sequence[Json]) -> list[str]:
    return [str(record.get("event", "")) for record in records]
