"""One try of one task: the name that its pods, its log and its alert have in common."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

from pod_causes.view import Json


@dataclass(frozen=True)
class Step:
    dag_id: str
    run_id: str
    task_id: str
    map_index: int = -1
    try_number: int = 1

    def __str__(self) -> str:
        return f"{self.dag_id}.{self.task_id}" + (f"[{self.map_index}]" if self.map_index >= 0 else "")

    @staticmethod
    def of(fields: Json) -> "Step":
        """From a task instance's fields, or the annotations or log folders that repeat them as text."""
        numbers = int(fields.get("map_index", -1)), int(fields.get("try_number", 1))
        return Step(fields["dag_id"], fields["run_id"], fields["task_id"], *numbers)

    @staticmethod
    def of_task(ti: Any) -> "Step":
        """From the task instance in a task's or a callback's context."""
        return Step(ti.dag_id, ti.run_id, ti.task_id, -1 if ti.map_index is None else ti.map_index, ti.try_number)

    @staticmethod
    def of_pod(pod: Json) -> "Step | None":
        # Labels are shortened and hashed to fit; annotations hold the real ids.
        fields = {**(pod["metadata"].get("labels") or {}), **(pod["metadata"].get("annotations") or {})}
        return Step.of(fields) if {"dag_id", "run_id", "task_id"} <= fields.keys() else None

    @staticmethod
    def of_log(path: str) -> "Step":
        """The reverse of `log_path`, also for a file beside the log."""
        fields = dict(part.split("=", 1) for part in path.split("/") if "=" in part)
        return Step.of({**fields, "try_number": fields["attempt"].partition(".")[0]})

    @property
    def any_try(self) -> "Step":
        return replace(self, try_number=0)

    @property
    def log_path(self) -> str:
        """Where Airflow's default `log_filename_template` puts this try's log."""
        mapped = f"map_index={self.map_index}/" if self.map_index >= 0 else ""
        return f"dag_id={self.dag_id}/run_id={self.run_id}/task_id={self.task_id}/{mapped}attempt={self.try_number}.log"

    @property
    def make_options(self) -> str:
        return shlex.join([f"DAG={self.dag_id}", f"RUN={self.run_id}", f"TASK={self.task_id}"])
