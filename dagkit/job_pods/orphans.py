"""Failure callbacks that stop jobs which no try will come back for. After a worker's death they run in the DAG
processor."""

import os
from collections.abc import Callable

from airflow.sdk import Context


def remove_task_pod(context: Context) -> None:
    from dagkit.job_pods.spec import map_index

    ti = context["ti"]
    step = (ti.run_id, ti.task_id, str(map_index(ti)))
    _remove(
        ti.dag_id,
        lambda pod: (
            (pod["run_id"], pod["task_id"], pod["map_index"]) == step and int(pod["try_number"]) <= ti.try_number
        ),
    )


def remove_run_pods(context: Context) -> None:
    """For what reaches no task callback: a mapped task's lost worker, a killed task process, a run's timeout."""
    _remove(context["dag"].dag_id, lambda pod: pod["run_id"] == context["run_id"])


def _remove(dag_id: str, is_abandoned: Callable[[dict[str, str]], bool]) -> None:
    if os.environ.get("ETL_JOB_RUNNER", "pod") != "pod":
        return
    from airflow.providers.cncf.kubernetes.pod_generator import make_safe_label_value

    from dagkit.job_pods.api import PodApi

    api = PodApi()
    for pod in api.find(labelSelector=f"app.kubernetes.io/name=etl-job,dag_id={make_safe_label_value(dag_id)}"):
        if is_abandoned(pod["metadata"]["annotations"]):
            api.delete(pod)
