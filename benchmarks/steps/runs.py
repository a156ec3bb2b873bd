"""Timing one run of a workload, through an Airflow or as bare pods."""

import copy
import time
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

import yaml

from benchmarks.steps.pods import PodRecorder
from benchmarks.steps.usage import busy_seconds
from ops.airflow_api import AirflowApi, Json
from ops.images import Image
from ops.kube import Cluster
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE
from ops.runs.dags import runnable_dag, unpause

PARTS = ("Scheduling", "Worker start", "Imports", "Job start and exit", "Noticing the end")


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    # For a chain: each step's time, split into PARTS.
    steps: list[list[float]] = field(default_factory=list)


def start(api: AirflowApi, dag_id: str) -> Json:
    unpause(api, runnable_dag(api, dag_id))
    return api.post("dags", dag_id, "dagRuns", dag_run_id=f"bench-{uuid.uuid4().hex[:12]}", logical_date=None)


def finish(api: AirflowApi, run: Json) -> list[Json]:
    """The run's tasks in the order that they ended. A failure or a retry spoils the measurement."""
    while (state := api.get("dags", run["dag_id"], "dagRuns", run["dag_run_id"])["state"]) in ("queued", "running"):
        time.sleep(2)
    tasks = api.task_instances(run["dag_id"], run["dag_run_id"])
    if state != "success" or any(task["try_number"] != 1 for task in tasks):
        raise Failure(f"{run['dag_id']} {run['dag_run_id']} did not pass at the first try.")
    return sorted(tasks, key=lambda task: _seconds(task["end_date"]))


def time_dag(api: AirflowApi, dag_id: str, pods: PodRecorder, is_chain: bool) -> Timing:
    """From the run's creation to its last task's end, both by Airflow's own record."""
    busy = busy_seconds()
    run = start(api, dag_id)
    tasks = finish(api, run)
    ends = [_seconds(run["queued_at"]), *(_seconds(task["end_date"]) for task in tasks)]
    timing = Timing(ends[-1] - ends[0], busy_seconds() - busy)
    for task, (ready, ended) in zip(tasks if is_chain else (), pairwise(ends), strict=False):
        worker, job = (pods.of(role, run["dag_run_id"], task["task_id"]) for role in ("worker", "job"))
        assert worker.started and job.ended
        marks = (ready, worker.created, worker.started, job.created, job.ended, ended)
        timing.steps.append([later - earlier for earlier, later in pairwise(marks)])
    return timing


def time_bare_pods(cluster: Cluster, image: Image, pods: PodRecorder, count: int, is_chain: bool) -> Timing:
    """The same job pods with no Airflow, each timed to when Kubernetes reports its container's exit."""
    path, run_id = f"/api/v1/namespaces/{JOBS_NAMESPACE}/pods", f"bare-{uuid.uuid4().hex[:12]}"
    template = cluster.get(f"/api/v1/namespaces/{AIRFLOW_NAMESPACE}/configmaps/job-pod")["data"]["template.yaml"]
    bare = yaml.safe_load(template)
    bare["spec"]["containers"][0] |= {
        "image": str(image),
        "command": ["true"],
        "resources": {"requests": {"memory": "1Mi"}},
    }
    busy, ends = busy_seconds(), [time.time()]
    names = [f"step-{number}" for number in range(count)]
    for batch in [[name] for name in names] if is_chain else [names]:
        for name in batch:
            pod = copy.deepcopy(bare)
            pod["metadata"] |= {"name": f"{run_id}-{name}", "labels": {"run_id": run_id, "task_id": name}}
            cluster.request("POST", path, pod)
        ends.append(max(pods.await_end(run_id, name) for name in batch))
    steps = [[0, 0, 0, later - earlier, 0] for earlier, later in pairwise(ends)] if is_chain else []
    timing = Timing(ends[-1] - ends[0], busy_seconds() - busy, steps)
    cluster.request("DELETE", path, labelSelector=f"run_id={run_id}")
    return timing


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
