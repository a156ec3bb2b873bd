"""Which run of a target counts, and whether it has passed."""

import difflib
from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple

from dagkit.waiting.targets import Wait
from dagkit.waiting.viewer_api import CannotWait, Json, ViewerApi

MAX_LATER_RUNS = 25


class Verdict(NamedTuple):
    status: Literal["passed", "failed", "waiting"]
    run_id: str | None
    reason: str
    """Follows the target's name in a sentence."""


class Judge:
    def __init__(self, api: ViewerApi, allowed_states: Collection[str], failed_states: Collection[str]) -> None:
        self._api = api
        self._allowed = allowed_states
        self._failed = failed_states
        self._existing_tasks: set[Wait] = set()

    async def verdict(self, wait: Wait) -> Verdict:
        dag = await self._existing_dag(wait)
        if run := await self._latest_run_in_window(wait):
            verdict = await self._judge_run(wait, run)
        else:
            verdict = Verdict("waiting", None, f"has no run {wait.window}")
        repairable = any(tag["name"] == "fetches-present" for tag in dag["tags"])
        if repairable and (run is None or verdict.status == "failed"):
            verdict = await self._after_later_runs(wait, verdict)
        if verdict.status == "waiting" and (dag["is_paused"] or dag["has_import_errors"]):
            obstacle = "does not import" if dag["has_import_errors"] else "is paused"
            return verdict._replace(reason=f"{verdict.reason} (the DAG {obstacle})")
        return verdict

    async def _existing_dag(self, wait: Wait) -> Json:
        dag = await self._api.find("dags", wait.dag_id)
        # A DAG whose file is broken is stale too, but it comes back with the fix.
        if dag is None or (dag["is_stale"] and not dag["has_import_errors"]):
            known = [other["dag_id"] async for other in self._api.items("dags")]
            raise CannotWait(f"There is no DAG {wait.dag_id} to wait for.{_suggestion(wait.dag_id, known)}")
        if wait.task_id and wait not in self._existing_tasks:
            tasks = await self._api.find("dags", wait.dag_id, "tasks") or {"tasks": []}
            known = [task["task_id"] for task in tasks["tasks"]]
            if wait.task_id not in known:
                raise CannotWait(f"{wait.dag_id} has no task {wait.task_id}.{_suggestion(wait.task_id, known)}")
            self._existing_tasks.add(wait)
        return dag

    async def _latest_run_in_window(self, wait: Wait) -> Json | None:
        path = ("dags", wait.dag_id, "dagRuns")
        page = await self._api.find(*path, **_bounds("logical_date", wait), order_by="-logical_date", limit=1)
        dated = page["dag_runs"][0] if page and page["dag_runs"] else None
        # run_after stands for the start of a run with no logical date: its start_date moves when it is cleared.
        rest = wait._replace(start=_moment(dated)) if dated else wait
        async for run in self._api.items(*path, **_bounds("run_after", rest), order_by="-run_after"):
            if run["logical_date"] is None:
                return run
        return dated

    async def _after_later_runs(self, wait: Wait, in_window: Verdict) -> Verdict:
        """A later run of a pipeline that fetches the present holds all that the missing or failed one would have."""
        query = {"run_after_gt": wait.end.isoformat(), "order_by": "-run_after", "limit": MAX_LATER_RUNS}
        page = await self._api.find("dags", wait.dag_id, "dagRuns", **query) or {"dag_runs": []}
        unrepaired = []
        for run in page["dag_runs"]:
            if _moment(run) > wait.end:
                verdict = await self._judge_run(wait, run)
                if verdict.status == "passed":
                    return verdict._replace(reason=f"{verdict.reason}, which is later than the window")
                unrepaired.append(verdict)
        if going := [verdict for verdict in unrepaired if verdict.status == "waiting"]:
            return going[0]._replace(run_id=in_window.run_id or going[0].run_id)
        return unrepaired[0] if unrepaired and in_window.run_id is None else in_window

    async def _judge_run(self, wait: Wait, run: Json) -> Verdict:
        run_id, states = run["dag_run_id"], [run["state"]]
        if wait.task_id:
            # A mapped task has several instances.
            tasks = self._api.items("dags", wait.dag_id, "dagRuns", run_id, "taskInstances", task_id=wait.task_id)
            states = [task["state"] or "not started" async for task in tasks] or ["absent"]
        outstanding = [state for state in states if state not in self._allowed]
        if not outstanding:
            return Verdict("passed", run_id, f"has state {states[0]} in run {run_id}")
        if failed := [state for state in outstanding if state in self._failed]:
            return Verdict("failed", run_id, f"has state {failed[0]} in run {run_id}")
        # Airflow skips the remaining tasks of a run that times out or is marked as failed.
        if "skipped" in outstanding and run["state"] == "failed" and "failed" in self._failed:
            return Verdict("failed", run_id, f"was skipped in the failed run {run_id}")
        return Verdict("waiting", run_id, f"is {outstanding[0]} in run {run_id}")


def _bounds(field: str, wait: Wait) -> dict[str, str]:
    lower = "gte" if wait.start == wait.end else "gt"
    return {f"{field}_{lower}": wait.start.isoformat(), f"{field}_lte": wait.end.isoformat()}


def _moment(run: Json) -> datetime:
    return datetime.fromisoformat(run["logical_date"] or run["run_after"])


def _suggestion(name: str, known: list[str]) -> str:
    similar = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean {similar[0]}?" if similar else ""
