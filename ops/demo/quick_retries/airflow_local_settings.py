"""A cluster policy for the demo: a failure shows in seconds, not after hours of retries."""

from datetime import timedelta
from typing import Any


def task_policy(task: Any) -> None:
    task.retries = min(task.retries or 0, 1)
    task.retry_delay = timedelta(seconds=2)
