"""What Airflow knows of tasks: the latest failure, and those that have not finished."""

import re
from dataclasses import replace

from ops.airflow_api import AirflowApi, Json, task_path
from ops.oncall import log_lines
from ops.oncall.ages import age, seconds_since
from ops.oncall.finding import Finding
from ops.oncall.selection import Selection, step_of
from ops.oncall.task_pods import TaskPod
from ops.process import Failure
from pod_causes import Cause, Kind, explain_refusal
from pod_causes.logs import explain_log

WAITING_TO_START = ("scheduled", "queued")
IN_FLIGHT = ("running", "restarting", "deferred", "up_for_reschedule", "awaiting_input", *WAITING_TO_START)
SLOW_START_SECONDS = 60

_REFUSAL = re.compile(r'pods \\?"[^"]+" is forbidden: .*?(?=","reason"|$)', re.MULTILINE)
_STOPS = ("patch_task_instance", "patch_dag_run")


def latest_failure(api: AirflowApi, selection: Selection, pods: list[TaskPod]) -> list[Finding]:
    failed = selection.tasks(api, state=["failed", "up_for_retry"], order_by="-end_date", limit=20)
    # A task failed by hand before it ever started has no end date, and PostgreSQL sorts those first.
    task = next((task for task in failed if task["end_date"]), failed[0] if failed else None)
    if task:
        return [_explain_try(api, task, task["try_number"], pods)]
    if not selection.task_id:
        return []

    tasks = selection.tasks(api, order_by="-run_after", limit=1)
    if not tasks:
        raise Failure(f"No run of {selection.dag_id} that you selected has a task {selection.task_id}.")
    [task] = tasks
    if task["state"] == "upstream_failed":
        return latest_failure(api, Selection(task["dag_id"], task["dag_run_id"]), pods)
    if task["try_number"] > 1:
        return [replace(_explain_try(api, task, task["try_number"] - 1, pods), minor=True)]
    return []


def _explain_try(api: AirflowApi, task: Json, try_number: int, pods: list[TaskPod]) -> Finding:
    step = replace(step_of(task), try_number=try_number)
    records = log_lines.without_sources(api.log(task, try_number)) if try_number else []
    cause = explain_log(records)
    if not cause or (cause.kind is Kind.CANNOT_START and not cause.evidence):
        from_pods = (pod.cause() for pod in pods if pod.step == step and pod.phase != "Running")
        cause = next(filter(None, from_pods), None) or _from_audit_log(api, task, try_number) or cause
    cause = cause or Cause(Kind.TASK_ERROR, "its log names no cause, and its pods are gone")

    when = task["end_date"] or task["start_date"] or task["run_after"]
    if try_number < task["try_number"]:
        state = f"try {try_number} failed; the task's state is now {task['state']}"
    else:
        state = f"try {try_number} failed {age(when)} ago" + (", and will be retried" * (task["state"] != "failed"))
    subject = f"{step}, run {step.run_id}: {state}"
    # A worker that fails before its task starts has written only to its own output.
    log = log_lines.last_lines(records) or log_lines.last_lines(
        [record for pod in pods if pod.step == step for record in pod.records(tailLines=40)]
    )
    return Finding(cause, subject, seconds_since(when), step.dag_id, step, log)


def _from_audit_log(api: AirflowApi, task: Json, try_number: int) -> Cause | None:
    """The only trace of a worker pod that Kubernetes refused, and of a person's stop."""
    run = {"dag_id": task["dag_id"], "run_id": task["dag_run_id"]}
    entries = api.get("eventLogs", **run, included_events=["state mismatch", *_STOPS], order_by="-id", limit=50)
    for entry in entries["event_logs"]:
        if entry["task_id"] not in (task["task_id"], None):
            continue
        extra = entry["extra"] or ""
        if entry["event"] in _STOPS and "failed" in extra:
            return Cause(Kind.STOPPED, f"{entry['owner']} marked it failed {age(entry['when'])} ago")
        if entry["try_number"] == try_number and (reason := extra.partition("Extra info: ")[2]):
            if refusal := _REFUSAL.search(reason):
                return explain_refusal(refusal[0].replace('\\"', '"'))
            return Cause(Kind.CANNOT_START, f"the executor reports: {reason}")
    return None


def unfinished(api: AirflowApi, selection: Selection) -> list[Finding]:
    """The task that has waited longest to start, or else, of a named DAG, the one that has run longest."""
    tasks = selection.tasks(api, state=IN_FLIGHT, order_by="run_after", limit=100)
    waiting = [task for task in tasks if task["state"] in WAITING_TO_START]
    task = min(waiting or tasks, key=in_state_since, default=None)
    if not task:
        return []
    step, since = step_of(task), in_state_since(task)
    is_slow = bool(waiting) and seconds_since(since) > SLOW_START_SECONDS
    if not (is_slow or selection.dag_id):
        return []

    summary = f"{step} has been {task['state']} for {age(since)}"
    if waiting:
        mapped = [task["map_index"]] if task["map_index"] >= 0 else []
        blockers = api.get(*task_path(task), *mapped, "dependencies")["dependencies"]
        evidence = [blocker["reason"] for blocker in blockers] or [f"it needs a worker and a slot in {task['pool']}"]
        cause = Cause(Kind.NOT_STARTED, summary, tuple(evidence))
    else:
        cause = Cause(Kind.STILL_RUNNING, summary)
    log = () if waiting else log_lines.last_lines(log_lines.without_sources(api.log(task)))
    subject = f"{step}, run {step.run_id}"
    return [Finding(cause, subject, seconds_since(since), step.dag_id, step, log, minor=not is_slow)]


def in_state_since(task: Json) -> str:
    field = {"scheduled": "scheduled_when", "queued": "queued_when"}.get(task["state"], "start_date")
    return str(task[field] or task["run_after"])
