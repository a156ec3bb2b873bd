"""Alerts for failed tasks, failed runs and missed deadlines.

Every DAG file imports this, so each callback imports its machinery only once something has gone wrong.
"""

from __future__ import annotations

import logging
import os
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from airflow.sdk import Context
    from airflow.sdk.definitions.deadline import DeadlineAlert

_CGROUP_V1_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")


def alert_on_failure(context: Context) -> None:
    """A task's on_failure_callback. Airflow runs it in the worker, or in the DAG processor if the worker died."""
    from dagkit.alerts.failures import report_task_failure

    report_task_failure(context)


def log_cause(context: Context) -> None:
    """A task's on_retry_callback: a try whose worker died gets the cause in its log too."""
    from dagkit.alerts.failures import find_and_log_cause

    find_and_log_cause(context)


def log_memory_limit(context: Context) -> None:
    """A task's on_execute_callback. Under cgroup v1 a worker exits 0 after an OOM kill, and leaves only its log."""
    if "AIRFLOW_IS_K8S_EXECUTOR_POD" in os.environ and _CGROUP_V1_MEMORY_LIMIT.exists():
        from pod_causes.logs import MEMORY_LIMIT_PREFIX

        mebibytes = int(_CGROUP_V1_MEMORY_LIMIT.read_text()) >> 20
        logging.getLogger(__name__).info("%s%dMi", MEMORY_LIMIT_PREFIX, mebibytes)


def alert_on_run_failure(context: Context) -> None:
    """A DAG's on_failure_callback, for the failures that reach no task callback, such as `dagrun_timeout`."""
    from dagkit.alerts.failures import report_run_failure

    report_run_failure(context)


def deadline_alert(limit: timedelta) -> DeadlineAlert:
    """For a DAG's `deadline`: alerts when a run has not finished this long after it was queued."""
    from airflow.sdk.definitions.callback import AsyncCallback
    from airflow.sdk.definitions.deadline import DeadlineAlert, DeadlineReference

    callback = AsyncCallback(alert_on_deadline, kwargs={"limit": str(limit)})
    return DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, limit, callback)


async def alert_on_deadline(limit: str, context: dict[str, Any]) -> None:
    """Runs in the triggerer, whose event loop must not wait for Slack."""
    import asyncio

    from dagkit.alerts.deadlines import report_missed_deadline

    await asyncio.to_thread(report_missed_deadline, limit, context)


TASK_CALLBACKS = {
    "on_execute_callback": log_memory_limit,
    "on_retry_callback": log_cause,
    "on_failure_callback": alert_on_failure,
}
