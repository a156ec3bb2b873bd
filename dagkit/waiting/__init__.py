"""Waiting for other DAGs. The trigger and its HTTP client are imported only when a sensor runs."""

from dagkit.waiting.sensor import WaitFor
from dagkit.waiting.targets import Target

__all__ = ["Target", "WaitFor"]
