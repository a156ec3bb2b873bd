"""Failure callbacks that stop jobs which no try will come back for. After a worker's death they run in the DAG
processor."""

import os
from collections.abc import Callable

from airflow.sdk import Context

from pod_causes.steps import Step


def remove_task_pod(context: Context) -> None:
    failed = Step.of_task(context["ti"])
    _remove(failed.dag_id, lambda step: step.any_try == failed.any_try and step.try_number <= failed.try_number)


def remove_run_pods(context: Context) -> None:
    """For what reaches no task callback: a mapped task's lost worker, a killed task process, a run's timeout."""
    _remove(context["dag"].dag_id, lambda step: step.run_id == context["run_id"])


def _remove(dag_id: str, is_abandoned: Callable[[Step], bool]) -> None:
    if os.environ.get("ETL_JOB_RUNNER", "pod") != "pod":
        return
    from airflow.providers.cncf.kubernetes.pod_generator import make_safe_label_value

    from dagkit.job_pods.api import PodApi

    api = PodApi()
    for pod in api.find(labelSelector=f"app.kubernetes.io/name=etl-job,dag_id={make_safe_label_value(dag_id)}"):
        if (step := Step.of_pod(pod)) and is_abandoned(step):
            api.delete(pod)
