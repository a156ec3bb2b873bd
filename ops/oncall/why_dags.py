"""What keeps a whole DAG from running: its file, its switch, its run's timeout, or the scheduler."""

from pathlib import PurePosixPath

from ops.airflow_api import AirflowApi, Json
from ops.oncall.ages import age, seconds_since
from ops.oncall.finding import Finding
from ops.oncall.selection import Selection
from ops.process import Failure
from pod_causes import Cause, Kind


def import_errors(api: AirflowApi, dag_id: str | None, dag: Json | None) -> list[Finding]:
    """`dag` is None if none was named, and if Airflow has never managed to import the named one."""
    errors = api.get("importErrors", filename=dag and dag["relative_fileloc"], limit=100)["import_errors"]
    if dag_id and not dag:
        broken = ", ".join(error["filename"] for error in errors)
        errors = [error for error in errors if PurePosixPath(error["filename"]).stem == dag_id]
        if not errors:
            raise Failure(f"There is no DAG {dag_id}." + f" These files do not import: {broken}" * bool(broken))
    findings = []
    for error in errors:
        *trace, last = error["stack_trace"].strip().splitlines() or ["no message"]
        cause = Cause(Kind.IMPORT_ERROR, f"{error['filename']}: {last}", tuple(trace[-6:]))
        # Its timestamp is that of the latest parse, so it would always seem newer than any failed task.
        findings.append(Finding(cause, "No DAG in that file is scheduled", 0 if dag_id else float("inf")))
    return findings


def paused(api: AirflowApi, selection: Selection, dag: Json | None) -> list[Finding]:
    """A named DAG that is paused; otherwise those that are paused with a run under way."""
    if dag and not dag["is_paused"]:
        return []
    runs = {run["dag_id"]: run for run in selection.runs(api, "queued", "running", limit=100)}
    dags = [dag] if dag else api.get("dags", paused=True, dag_run_state=["queued", "running"], limit=100)["dags"]
    findings = []
    for dag_id in (dag["dag_id"] for dag in dags):
        cause = Cause(Kind.PAUSED, f"no task of {dag_id} starts until it is unpaused")
        if run := runs.get(dag_id):
            since = run["queued_at"] or run["run_after"]
            subject = f"{dag_id}, run {run['dag_run_id']}: {run['state']} for {age(since)}"
            findings.append(Finding(cause, subject, 0 if dag else seconds_since(since), dag_id))
        elif dag and not selection.run_id:
            findings.append(Finding(cause, f"{dag_id} has no run under way", float("inf"), dag_id))
    return findings


def failed_run(api: AirflowApi, selection: Selection) -> list[Finding]:
    """The latest failed run, if it has no failed task to blame."""
    for run in [] if selection.task_id else selection.runs(api, "failed", limit=1):
        dag_id, run_id, when = run["dag_id"], run["dag_run_id"], run["end_date"] or run["run_after"]
        if Selection(dag_id, run_id).tasks(api, state="failed", limit=1):
            continue
        if api.get("eventLogs", dag_id=dag_id, run_id=run_id, event="patch_dag_run", limit=1)["event_logs"]:
            cause = Cause(Kind.STOPPED, "the run was marked failed")
        else:
            cause = Cause(Kind.DEADLINE, "the run failed with no failed task, as when it passes its dagrun_timeout")
        subject = f"{dag_id}, run {run_id}: failed {age(when)} ago"
        return [Finding(cause, subject, seconds_since(when), dag_id, run_id=run_id)]
    return []


def sick_components(api: AirflowApi) -> list[Finding]:
    return [
        Finding(Cause(Kind.AIRFLOW_DOWN, fault), "Tasks stall until it is back", 0, minor=name != "scheduler")
        for name, fault in component_faults(api).items()
    ]


def component_faults(api: AirflowApi) -> dict[str, str]:
    faults = {}
    for name, health in api.get("monitor", "health").items():
        if health and health["status"] == "unhealthy":
            heartbeat = health.get(f"latest_{name}_heartbeat")
            faults[name] = f"the {name} is unhealthy" + f", last heard {age(heartbeat)} ago" * bool(heartbeat)
    return faults
