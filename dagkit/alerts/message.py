"""What an alert says."""

import shlex
from dataclasses import dataclass
from urllib.parse import quote

from airflow.sdk.configuration import conf

from pod_causes import Cause
from pod_causes.steps import Step


@dataclass(frozen=True)
class Alert:
    headline: str
    details: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join((self.headline, *self.details))


def task_alert(step: Step, cause: Cause) -> Alert:
    mapped = f"/mapped/{step.map_index}" if step.map_index >= 0 else ""
    link = f"{_run_url(step.dag_id, step.run_id)}/tasks/{quote(step.task_id)}{mapped}?try_number={step.try_number}"
    return Alert(
        f"{step} failed. {cause}",
        (f"Run: {step.run_id}, try {step.try_number}", f"Log: {link}", f"Next: make why {step.make_options}"),
    )


def run_alert(dag_id: str, run_id: str, what_happened: str) -> Alert:
    command = shlex.join(["make", "why", f"DAG={dag_id}", f"RUN={run_id}"])
    return Alert(f"{dag_id} {what_happened}", (f"Run: {_run_url(dag_id, run_id)}", f"Next: {command}"))


def _run_url(dag_id: str, run_id: str) -> str:
    base_url = conf.get("api", "base_url", fallback="") or "http://localhost:8080"
    return f"{base_url.rstrip('/')}/dags/{quote(dag_id)}/runs/{quote(run_id, safe='')}"
