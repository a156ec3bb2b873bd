"""The DAG=, RUN= and TASK= that narrow a command."""

from collections.abc import Callable
from dataclasses import dataclass

import click

from ops.airflow_api import AirflowApi, Json
from ops.process import Failure
from pod_causes.steps import Step

# An API server that takes longer is as good as down, and the pods can still answer.
API_TIMEOUT_SECONDS = 8

context_option = click.option("--context", help="A kubeconfig context, in place of the local cluster.")


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    for name in ("--task", "--run", "--dag"):
        command = click.option(name)(command)
    return context_option(command)


@dataclass(frozen=True)
class Selection:
    dag_id: str | None = None
    run_id: str | None = None
    task_id: str | None = None

    def __post_init__(self) -> None:
        if (self.run_id or self.task_id) and not self.dag_id:
            raise Failure("RUN= and TASK= need DAG= too.")

    def covers(self, step: Step) -> bool:
        pairs = (self.dag_id, step.dag_id), (self.run_id, step.run_id), (self.task_id, step.task_id)
        return all(wanted == actual for wanted, actual in pairs if wanted)

    def tasks(self, api: AirflowApi, **query: object) -> list[Json]:
        return self.task_page(api, **query)[0]

    def task_page(self, api: AirflowApi, **query: object) -> tuple[list[Json], int]:
        """One page of the selected task instances, and how many there are: the cost does not grow with them."""
        path = "dags", self.dag_id or "~", "dagRuns", self.run_id or "~", "taskInstances"
        page = api.get(*path, task_id=self.task_id, **query)
        return page["task_instances"], page["total_entries"]

    def runs(self, api: AirflowApi, *states: str, limit: int) -> list[Json]:
        """The selected runs, latest first."""
        if not (self.dag_id and self.run_id):
            page = api.get("dags", self.dag_id or "~", "dagRuns", state=states, order_by="-id", limit=limit)
            return list(page["dag_runs"])
        run = api.find("dags", self.dag_id, "dagRuns", self.run_id)
        if not run:
            raise Failure(f"{self.dag_id} has no run {self.run_id}.")
        return [run] if run["state"] in states or not states else []


def step_of(task: Json) -> Step:
    return Step.of({**task, "run_id": task["dag_run_id"]})
