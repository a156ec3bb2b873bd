"""Timestamps as a person on call reads them."""

from datetime import UTC, datetime


def seconds_since(timestamp: str) -> float:
    return max(0, (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds())


def age(timestamp: str | None) -> str:
    if not timestamp:
        return "?"
    seconds = seconds_since(timestamp)
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
