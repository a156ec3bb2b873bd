"""Puts the question to every source at once."""

from dataclasses import replace

from ops.airflow_api import AirflowApi, ApiDown
from ops.kube import Cluster
from ops.oncall import why_dags, why_pods, why_tasks
from ops.oncall.finding import Finding
from ops.oncall.selection import Selection, step_of
from ops.oncall.task_pods import TaskPod, task_pods
from ops.oncall.together import together
from pod_causes import Kind


def investigate(cluster: Cluster, api: AirflowApi, selection: Selection) -> list[Finding]:
    pods = [pod for pod in task_pods(cluster) if selection.covers(pod.step)]
    try:
        return _with_api(api, selection, pods)
    except ApiDown as error:
        return why_pods.stuck_pods(pods) + why_pods.without_api(cluster, selection, pods, error.message)


def _with_api(api: AirflowApi, selection: Selection, pods: list[TaskPod]) -> list[Finding]:
    dag = api.find("dags", selection.dag_id) if selection.dag_id else None
    if selection.dag_id and not dag:
        return why_dags.import_errors(api, selection.dag_id, dag)
    latest_runs = selection.runs(api, limit=1) if dag else []

    stuck, failures, failed_runs, unfinished, *others = together(
        lambda: [finding for finding in why_pods.stuck_pods(pods) if not _is_leftover(api, finding)],
        lambda: why_tasks.latest_failure(api, selection, pods),
        lambda: why_dags.failed_run(api, selection),
        lambda: why_tasks.unfinished(api, selection),
        lambda: why_dags.import_errors(api, selection.dag_id, dag),
        lambda: why_dags.paused(api, selection, dag),
        lambda: why_dags.sick_components(api),
    )
    failures += failed_runs
    if not selection.run_id and latest_runs and latest_runs[0]["state"] == "success":
        failures = [replace(old, subject=f"{old.subject}; the latest run succeeded", minor=True) for old in failures]
    findings = [*stuck, *failures, *(finding for group in others for finding in group)]
    # "Not started" and "Still running" say the least, so they speak only for a task that nothing else explains.
    explained = {finding.step.any_try for finding in stuck if finding.step}
    paused = {finding.dag_id for finding in findings if finding.cause.kind is Kind.PAUSED}
    return findings + [
        finding
        for finding in unfinished
        if finding.step and finding.step.any_try not in explained and finding.dag_id not in paused
    ]


def _is_leftover(api: AirflowApi, stuck: Finding) -> bool:
    """The executor fails a task whose worker cannot pull its image, and leaves that pod pending."""
    step = stuck.step
    if not step or stuck.cause.kind is not Kind.WRONG_IMAGE:
        return False
    path = "dags", step.dag_id, "dagRuns", step.run_id, "taskInstances"
    page = api.find(*path, task_id=step.task_id, state=why_tasks.IN_FLIGHT, limit=100) or {}
    return step not in map(step_of, page.get("task_instances", ()))
