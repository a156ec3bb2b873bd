"""Airflow's JSON log records as lines for a terminal."""

import json
from collections.abc import Iterable

from ops.airflow_api import Json
from pod_causes import CAUSE_PREFIX, EVIDENCE_PREFIX, Cause, redact
from pod_causes.logs import MEMORY_LIMIT_PREFIX

# The supervisor's lines about itself. The first of them quotes the whole workload.
_SUPERVISOR_LOGGERS = ("__main__", "supervisor")
# Every task logs these as it starts.
_START_UP = (
    "DAG bundles loaded",
    "Filling up the DagBag",
    "Worker startup parse complete",
    "empty cryptography key",
    "Building pod",
    MEMORY_LIMIT_PREFIX,
)
_SOURCES_GROUP = "::group::Log message source details"


def parse(line: str) -> Json:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    return record if isinstance(record, dict) and "event" in record else {"event": line.rstrip()}


def without_sources(records: list[Json]) -> list[Json]:
    """The API opens a log with the list of files that it read."""
    events = [record["event"] for record in records]
    return records[events.index("::endgroup::") + 1 :] if events[:1] == [_SOURCES_GROUP] else records


def readable(record: Json) -> str | None:
    """None for a record that tells a person nothing."""
    message, level = str(record["event"]), record.get("level", "info")
    is_routine = level in ("debug", "info")
    if not message or message.startswith(("::group::", "::endgroup::", *_START_UP)):
        return None
    if is_routine and record.get("logger") in _SUPERVISOR_LOGGERS:
        return None
    for error in (record.get("error_detail") or record.get("exception") or [])[:1]:
        if isinstance(error, dict):
            frame = (error.get("frames") or [{}])[-1]
            message += f": {error['exc_type']}: {error['exc_value']} ({frame.get('filename')}:{frame.get('lineno')})"
    return redact(message if is_routine else f"{level.upper()} {message}")


def last_lines(records: Iterable[Json], count: int = 8) -> tuple[str, ...]:
    """The end of a log, less what the cause and its evidence already say."""
    others = (record for record in records if not _states_the_cause(record))
    return tuple(line[:300] for text in filter(None, map(readable, others)) for line in text.splitlines())[-count:]


def _states_the_cause(record: Json) -> bool:
    errors = record.get("error_detail") or []
    is_raised_cause = any(Cause.parse(error["exc_value"]) for error in errors[:1])
    return is_raised_cause or str(record["event"]).startswith((CAUSE_PREFIX, EVIDENCE_PREFIX))
