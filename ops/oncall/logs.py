"""Stored logs for tasks that have finished, and the pods' own for those that have not."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime

import click

from ops.airflow_api import AirflowApi, ApiDown, Json
from ops.kube import Cluster
from ops.oncall import log_lines
from ops.oncall.selection import Selection, step_of
from ops.oncall.task_pods import TaskPod, task_pods
from ops.oncall.together import for_each
from ops.process import Failure
from pod_causes.steps import Step

POLL_SECONDS = 1.0
JOB_PREFIX = "[job] "
_FINISHED = ("success", "failed", "skipped", "upstream_failed", "removed")


def show_logs(cluster: Cluster, api: AirflowApi, selection: Selection) -> None:
    """With a DAG: its latest or named run, until that ends. Without: every task pod, until Ctrl-C."""
    try:
        runs = _selected_run(api, selection)
        if runs:
            selection = replace(selection, run_id=runs[0]["dag_run_id"])
            tasks = _tasks(api, selection)
            shown = _print_stored(api, tasks)
    except ApiDown as error:
        click.echo(f"{error.message}\nStored logs are out of reach; following the pods instead.", err=True)
        runs = []
    if not runs:
        click.echo("Following task pods. Ctrl-C stops.", err=True)
        follow(cluster, selection, set(), until=lambda: False)
    elif not _all_finished(tasks):
        shown |= follow(cluster, selection, shown, until=lambda: _has_ended(api, selection))
        # A try can come and go between two looks at the pods.
        _print_stored(api, _tasks(api, selection), skip=shown)


def _selected_run(api: AirflowApi, selection: Selection) -> list[Json]:
    if selection.dag_id and not api.find("dags", selection.dag_id):
        raise Failure(f"There is no DAG {selection.dag_id}.")
    return selection.runs(api, limit=1) if selection.dag_id else []


def _tasks(api: AirflowApi, selection: Selection) -> list[Json]:
    assert selection.dag_id and selection.run_id
    tasks = api.task_instances(selection.dag_id, selection.run_id, task_id=selection.task_id, order_by="start_date")
    if not tasks and selection.task_id:
        raise Failure(f"Run {selection.run_id} of {selection.dag_id} has no task {selection.task_id}.")
    return tasks


def _all_finished(tasks: list[Json]) -> bool:
    return all(task["state"] in _FINISHED for task in tasks)


def _has_ended(api: AirflowApi, selection: Selection) -> bool:
    try:
        return _all_finished(_tasks(api, selection))
    except ApiDown:
        return False


def _print_stored(api: AirflowApi, tasks: list[Json], skip: Iterable[Step] = ()) -> set[Step]:
    """Print every try that has ended, and return them."""
    tries = {
        replace(step_of(task), try_number=number): task
        for task in tasks
        for number in range(1, task["try_number"] + (task["state"] in (*_FINISHED, "up_for_retry")))
    }
    steps = [step for step in tries if step not in skip]
    for step, records in zip(steps, for_each(lambda step: api.log(tries[step], step.try_number), steps), strict=True):
        _print(step, "worker", log_lines.without_sources(records))
    return set(tries)


def follow(cluster: Cluster, selection: Selection, skip: set[Step], until: Callable[[], bool]) -> set[Step]:
    """Print the lines of pods as they start, and return the tries that were printed."""
    readers: dict[str, threading.Thread] = {}
    followed, waits = set(), set()
    is_first_look = True
    while True:
        pods = [pod for pod in task_pods(cluster) if selection.covers(pod.step)]
        # A worker repeats its job's lines, so a job pod is read directly only when it is left without one.
        attended = {pod.step.any_try for pod in pods if pod.role == "worker" and pod.phase != "Pending" and pod.is_live}
        for pod in pods:
            uid = pod.json["metadata"]["uid"]
            if pod.phase == "Pending":
                if (cause := pod.cause()) and (uid, cause.kind) not in waits:
                    waits.add((uid, cause.kind))
                    _print(pod.step, pod.role, [{"event": str(cause)}])
            elif uid not in readers and _is_worth_reading(pod, skip, attended, is_first_look):
                # An unattended job's earlier lines came through its worker.
                recent = {"sinceSeconds": 2} if pod.role == "job" and pod.step in followed else {}
                records = pod.records(follow=True, **recent)
                readers[uid] = threading.Thread(target=_print, args=(pod.step, pod.role, records), daemon=True)
                readers[uid].start()
                followed.add(pod.step)
            elif is_first_look and pod.role == "worker":
                skip = skip | {pod.step}  # It ended before we began.
        is_first_look = False
        if until():
            for reader in readers.values():
                reader.join(timeout=2)
            return followed
        time.sleep(POLL_SECONDS)


def _is_worth_reading(pod: TaskPod, skip: set[Step], attended: set[Step], is_first_look: bool) -> bool:
    if pod.role == "job":
        return pod.is_live and pod.step.any_try not in attended
    return pod.is_live or not (is_first_look or pod.step in skip)


def _print(step: Step, role: str, records: Iterable[Json]) -> None:
    label = f"{step}#{step.try_number}"
    for record in records:
        moment = datetime.fromisoformat(record["timestamp"]) if record.get("timestamp") else datetime.now()
        text = log_lines.readable(record) or ""
        source = "job" if text.startswith(JOB_PREFIX) else role
        for line in text.removeprefix(JOB_PREFIX).splitlines():
            click.echo(f"{moment.astimezone():%H:%M:%S} {label} {source:<6} | {line}")
