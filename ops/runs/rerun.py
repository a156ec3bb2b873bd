"""Clearing a run's failed tasks, and with them the runs of other DAGs that waited on those tasks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

import click

from ops.airflow_api import AirflowApi, Json
from ops.process import Failure
from ops.runs.dags import fetches_present, runnable_dag
from ops.runs.follow import Run, follow
from ops.runs.waits import moment_of, sensors_that_waited_on

TaskKey = tuple[str, int]
"""A task id and its map index."""


@dataclass
class Plan:
    steps: defaultdict[Run, set[TaskKey]] = field(default_factory=lambda: defaultdict(set))
    waiters: defaultdict[Run, set[Run]] = field(default_factory=lambda: defaultdict(set))

    def in_order(self, root: Run) -> list[Run]:
        """Each run comes before those that waited on it, or their sensors would see the old failure again."""
        seen, finished = set(), []

        def visit(run: Run) -> None:
            seen.add(run)
            for waiter in sorted(self.waiters[run], reverse=True):
                if waiter not in seen:
                    visit(waiter)
            finished.append(run)

        visit(root)
        return [run for run in reversed(finished) if self.steps[run]]


def rerun(
    api: AirflowApi, dag_id: str, run_id: str | None, task_id: str | None, dry_run: bool, make_option: str = ""
) -> None:
    runnable_dag(api, dag_id)
    record = _chosen_run(api, dag_id, run_id, task_id)
    root = Run.of(record)
    tasks = _chosen_tasks(api, root, task_id)
    if tasks and not (run_id and task_id) and _is_outdated(api, record, set(map(_step, tasks))):
        tasks = []
    plan = make_plan(api, root, tasks)
    runs = plan.in_order(root)
    if not runs:
        raise Failure(f"Nothing to repair in or after {root.options}. To run a task again anyway, give RUN= and TASK=.")

    click.echo("Would clear:" if dry_run else "Clearing:")
    for run in runs:
        names = (f"{task}[{index}]" if index >= 0 else task for task, index in sorted(plan.steps[run]))
        click.echo(f"  {run.dag_id} {run.run_id}: {', '.join(names)}")
    if dry_run:
        return
    if paused := sorted(other for other in {run.dag_id for run in runs} if api.get("dags", other)["is_paused"]):
        raise Failure(f"Nothing was cleared: a paused DAG would not run. Unpause {', '.join(paused)} in the UI first.")
    for run in runs:
        _clear(api, run, plan.steps[run], dry_run=False)
    follow(api, runs, make_option=make_option)


def make_plan(api: AirflowApi, root: Run, tasks: list[Json]) -> Plan:
    plan = Plan()
    if tasks:
        plan.steps[root] = _clear(api, root, map(_step, tasks), dry_run=True)
    to_visit = [root]
    spared: set[tuple[Run, TaskKey]] = set()
    while to_visit:
        run = to_visit.pop()
        cleared = {task_id for task_id, _ in plan.steps[run]}
        for sensor, wait in sensors_that_waited_on(api, api.get("dags", run.dag_id, "dagRuns", run.run_id)):
            if sensor["state"] not in ("success", "failed", "skipped"):
                continue  # Someone has cleared it already.
            runs_again = wait.task_id in cleared if wait.task_id else bool(cleared)
            repaired_since = not cleared and not wait.passed and sensor["state"] != "success"
            if runs_again or repaired_since:
                waiter = Run.of(sensor)
                plan.waiters[run].add(waiter)
                if _step(sensor) not in plan.steps[waiter] and (waiter, _step(sensor)) not in spared:
                    steps = _clear(api, waiter, [_step(sensor)], dry_run=True)
                    if _is_outdated(api, sensor, steps - {_step(sensor)}):
                        spared.add((waiter, _step(sensor)))
                    else:
                        plan.steps[waiter] |= steps
                    to_visit.append(waiter)
    return plan


def _chosen_run(api: AirflowApi, dag_id: str, run_id: str | None, task_id: str | None) -> Json:
    if task_id and not api.find("dags", dag_id, "tasks", task_id):
        known = ", ".join(task["task_id"] for task in api.get("dags", dag_id, "tasks")["tasks"])
        raise Failure(f"{dag_id} has no task {task_id}. It has: {known}.")
    if not run_id:
        path = ("dags", dag_id, "dagRuns", "~", "taskInstances")
        failed = next(api.items(*path, state="failed", task_id=task_id, order_by="-run_after"), None)
        if failed is None:
            raise Failure(f"{task_id or dag_id} has no failure to repair. To run a task again, give RUN= and TASK=.")
        run_id = failed["dag_run_id"]
    if run := api.find("dags", dag_id, "dagRuns", run_id):
        return run
    latest = api.get("dags", dag_id, "dagRuns", order_by="-run_after", limit=5)["dag_runs"]
    names = ", ".join(run["dag_run_id"] for run in latest)
    raise Failure(f"{dag_id} has no run {run_id}. Its latest: {names or 'none'}.")


def _chosen_tasks(api: AirflowApi, run: Run, task_id: str | None) -> list[Json]:
    if task_id:
        return api.task_instances(*run, task_id=task_id)
    return api.task_instances(*run, state=["failed", "upstream_failed"])


def _is_outdated(api: AirflowApi, run: Json, steps: set[TaskKey]) -> bool:
    """Whether these steps would put the run's landed files over a later run's data. Says so if they would."""
    dag_id, task_ids = run["dag_id"], {task_id for task_id, _ in steps}
    if not fetches_present(api.get("dags", dag_id)):
        return False
    runs, after = ("dags", dag_id, "dagRuns"), run["run_after"]
    # A cleared run would queue behind one that is going, and so load last.
    going = api.items(*runs, state=["queued", "running"], run_after_gt=after)
    done = api.items(*runs, "~", "taskInstances", state="success", run_after_gt=after)
    for later in chain(going, (task for task in done if task["task_id"] in task_ids)):
        if moment_of(later) > moment_of(run):
            progress = f"has done {later['task_id']}" if "task_id" in later else "is still going"
            reason = f"{dag_id} fetches the present, and its later run {later['dag_run_id']} {progress}"
            click.echo(f"{reason}: {run['dag_run_id']} stays as it is.")
            return True
    return False


def _clear(api: AirflowApi, run: Run, steps: Iterable[TaskKey], dry_run: bool) -> set[TaskKey]:
    """Clear these steps and all downstream of them, and return what that came to."""
    reply = api.post(
        "dags",
        run.dag_id,
        "clearTaskInstances",
        dag_run_id=run.run_id,
        task_ids=[[task_id, index] if index >= 0 else task_id for task_id, index in sorted(steps)],
        include_downstream=True,
        only_failed=False,
        run_on_latest_version=True,
        dry_run=dry_run,
    )
    return set(map(_step, reply["task_instances"]))


def _step(task: Json) -> TaskKey:
    return task["task_id"], task["map_index"]
