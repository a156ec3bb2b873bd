"""A cluster policy for the demo: a failure shows at once, not after its retry delays."""

from typing import Any


def task_policy(task: Any) -> None:
    task.retries = 0
