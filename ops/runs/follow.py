"""Printing runs' progress until they end."""

import shlex
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

import click

from ops.airflow_api import AirflowApi, ApiDown, ApiError, Json
from ops.process import Failure
from pod_causes.logs import explain_log

POLL_SECONDS = 1.0
OUTAGE_PATIENCE_SECONDS = 180
SILENCE_SECONDS = 60
QUIET_STATES = (None, "scheduled", "queued", "removed")


class Run(NamedTuple):
    dag_id: str
    run_id: str

    @classmethod
    def of(cls, run_or_task: Json) -> "Run":
        return cls(run_or_task["dag_id"], run_or_task["dag_run_id"])

    @property
    def options(self) -> str:
        """As make takes it."""
        return f"DAG={self.dag_id} RUN={shlex.quote(self.run_id)}"


OnDeferred = Callable[[Json], Iterable[Run]]


def follow(
    api: AirflowApi, runs: Iterable[Run], on_deferred: OnDeferred = lambda task: (), make_option: str = ""
) -> None:
    """Return once all have succeeded, or raise the causes once all have ended.

    `on_deferred` is given each task that starts to wait in the triggerer, and returns more runs to follow.
    `make_option` ends each suggested command.
    """
    progress = _Progress(api, runs, on_deferred, make_option)
    last_answer = time.monotonic()
    try:
        while progress.unfinished:
            try:
                progress.poll()
                last_answer = time.monotonic()
            except ApiDown as outage:
                if time.monotonic() - last_answer > OUTAGE_PATIENCE_SECONDS:
                    raise
                progress.break_silence(outage.message)
            if progress.unfinished:
                time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        raise Failure(f"Stopped following. What was started goes on: make status {make_option}".strip()) from None
    if progress.failures:
        raise Failure("\n".join(progress.failures))


class _Progress:
    def __init__(self, api: AirflowApi, runs: Iterable[Run], on_deferred: OnDeferred, make_option: str) -> None:
        self._api = api
        self._make_option = make_option
        self._on_deferred = on_deferred
        self._started = self._last_printed = time.monotonic()
        self._reported: set[tuple[object, ...]] = set()
        self._ended = 0
        self.unfinished = list(runs)
        self.failures: list[str] = []

    def poll(self) -> None:
        # Listed by DAG, so that the hundreds of queued runs of a backfill do not cost a request each.
        active = {
            Run.of(run): run
            for dag_id in {run.dag_id for run in self.unfinished}
            for run in self._api.items("dags", dag_id, "dagRuns", state=["queued", "running"])
        }
        for run in list(self.unfinished):
            record = active.get(run) or self._api.get("dags", run.dag_id, "dagRuns", run.run_id)
            if record["state"] == "queued":
                continue
            tasks = self._api.task_instances(*run, order_by="start_date")
            for task in tasks:
                self._report_task(task, record)
            if record["state"] != "running":
                self._report_end(run, record, tasks)
        if self.unfinished:
            self.break_silence(f"Still waiting. To see what for: {self._why(self.unfinished[0])}")

    def break_silence(self, text: str) -> None:
        if time.monotonic() - self._last_printed > SILENCE_SECONDS:
            self._print(text)

    def _report_task(self, task: Json, run: Json) -> None:
        state = task["state"]
        event = (Run.of(task), _name(task), task["try_number"], state)
        if state in QUIET_STATES or event in self._reported or _ended_before_clearing(task, run):
            return
        detail = ""
        if state == "success" and task["duration"] is not None:
            detail = f" in {task['duration']:.0f} s"
        elif state == "up_for_retry":
            detail = f" after try {task['try_number']} of {task['max_tries'] + 1}: {self._cause(task)}"
        self._print(f"{task['dag_id']}.{_name(task)}: {state.replace('_', ' ')}{detail}")
        if state == "deferred":
            self.unfinished.extend(self._on_deferred(task))
        self._reported.add(event)

    def _report_end(self, run: Run, record: Json, tasks: list[Json]) -> None:
        if record["state"] == "failed":
            causes = [f"  {_name(task)}: {self._cause(task)}" for task in tasks if task["state"] == "failed"]
            explanation = "\n".join(causes) or "  No task failed: the run timed out, or someone marked it as failed."
            self.failures.append(f"{run.dag_id} failed.\n{explanation}\n  More: {self._why(run)}")
        self.unfinished.remove(run)
        self._ended += 1
        total = self._ended + len(self.unfinished)
        count = f" ({self._ended} of {total} runs)" if total > 1 else ""
        self._print(f"{run.dag_id} {run.run_id}: {record['state']}{count}")

    def _why(self, run: Run) -> str:
        return f"make why {run.options} {self._make_option}".strip()

    def _cause(self, task: Json) -> str:
        try:
            return str(explain_log(self._api.log(task)) or "its log names no cause; the worker may have died")
        except ApiError as error:
            return f"its log cannot be read ({error.detail})"

    def _print(self, text: str) -> None:
        self._last_printed = time.monotonic()
        minutes, seconds = divmod(int(self._last_printed - self._started), 60)
        click.echo(f"{minutes:3}:{seconds:02}  {text}")


def _name(task: Json) -> str:
    return f"{task['task_id']}[{task['map_index']}]" if task["map_index"] >= 0 else str(task["task_id"])


def _ended_before_clearing(task: Json, run: Json) -> bool:
    if task["state"] != "success" or not task["end_date"] or not run["queued_at"]:
        return False
    return datetime.fromisoformat(task["end_date"]) < datetime.fromisoformat(run["queued_at"])
