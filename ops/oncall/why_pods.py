"""What the cluster alone can tell: pods that are stuck now, and, without Airflow's API, those that failed."""

import time
from collections.abc import Iterator

from ops.kube import Cluster
from ops.oncall import log_lines
from ops.oncall.ages import age, seconds_since
from ops.oncall.finding import Finding
from ops.oncall.selection import Selection
from ops.oncall.task_pods import TaskPod, list_pods
from ops.oncall.together import for_each
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE
from pod_causes import Cause, Kind
from pod_causes.logs import explain_log, logged_cause
from pod_causes.steps import Step

PODS_EXAMINED = 8
STORED_LOGS_EXAMINED = 60
ORDINARY_WAIT_SECONDS = 120
LOG_FOLDER = "/opt/airflow/logs"


def stuck_pods(pods: list[TaskPod]) -> list[Finding]:
    with_job = {pod.step.any_try for pod in pods if pod.role == "job" and pod.is_live}
    pending = [pod for pod in pods if pod.phase == "Pending"]
    # A full quota leaves no job pod to look at, only a worker that has logged its wait.
    alone = [pod for pod in pods if pod.phase == "Running" and pod.step.any_try not in with_job]
    return list(filter(None, for_each(_stuck, pending[:PODS_EXAMINED] + alone[:PODS_EXAMINED])))


def _stuck(pod: TaskPod) -> Finding | None:
    cause = pod.cause() if pod.phase == "Pending" else logged_cause(list(pod.records(tailLines=10)), "warning")
    if not cause:
        return None
    waited = seconds_since(pod.created)
    ordinary = cause.kind in (Kind.QUOTA, Kind.WAITING_FOR_ROOM) and waited < ORDINARY_WAIT_SECONDS
    subject = f"{pod.step}, run {pod.step.run_id}: waiting for {age(pod.created)}"
    return Finding(cause, subject, 0, pod.step.dag_id, pod.step, minor=ordinary)


def without_api(cluster: Cluster, selection: Selection, pods: list[TaskPod], error: str) -> list[Finding]:
    failed = [pod for pod in pods if pod.phase == "Failed"][-PODS_EXAMINED:]
    findings = list(filter(None, for_each(_failed, failed)))
    # The volume may hold a later failure, whose pods are gone.
    known = {finding.step for finding in findings}
    findings += [finding for finding in _stored_failures(cluster, selection) if finding.step not in known][:1]

    servers = list_pods(cluster, AIRFLOW_NAMESPACE, "component=api-server")
    causes = [cluster.explain(server) for server in servers]
    evidence = tuple(map(str, filter(None, causes))) if servers else ("the API server has no pod",)
    subject = "Only pods and the log volume were read; a task may have been retried since"
    return [*findings, Finding(Cause(Kind.AIRFLOW_DOWN, error, evidence), subject, 0, minor=True)]


def _failed(pod: TaskPod) -> Finding | None:
    if not (cause := pod.cause()):
        return None
    subject = f"{pod.step}, run {pod.step.run_id}: its {pod.role} pod from {age(pod.created)} ago failed"
    log = log_lines.last_lines(pod.records(tailLines=40))
    return Finding(cause, subject, seconds_since(pod.created), pod.step.dag_id, pod.step, log)


def _stored_failures(cluster: Cluster, selection: Selection) -> Iterator[Finding]:
    """Failures among the latest logs on the shared volume, latest first, read through the scheduler's pod."""

    def in_scheduler(*command: str) -> list[str]:
        target = "--namespace", AIRFLOW_NAMESPACE, "deploy/airflow-scheduler", "--container", "scheduler"
        return cluster.kubectl("exec", *target, "--", *command).splitlines()

    folder = f"{LOG_FOLDER}/dag_id={selection.dag_id}" if selection.dag_id else LOG_FOLDER
    logs = "(", "-name", "attempt=*.log", "-o", "-name", "attempt=*.log.cause", ")"
    try:
        listing = in_scheduler("find", folder, *logs, "-mtime", "-1", "-printf", r"%T@ %p\n")
        written = {path: float(moment) for moment, _, path in (line.partition(" ") for line in listing)}
        paths = sorted((path for path in written if selection.covers(Step.of_log(path))), key=written.__getitem__)
        tails = in_scheduler("tail", "--verbose", "--lines=40", *paths[-STORED_LOGS_EXAMINED:]) if paths else []
    except Failure:
        return

    records: dict[Step, list[dict[str, object]]] = {}
    latest: dict[Step, float] = {}
    for line in tails:
        if (path := line.removeprefix("==> ").removesuffix(" <==")) in written:
            step = Step.of_log(path)
            latest[step] = written[path]
        else:
            records.setdefault(step, []).append(log_lines.parse(line))
    for step in sorted(records, key=latest.__getitem__, reverse=True):
        if cause := explain_log(records[step]):
            subject = f"{step}, run {step.run_id}: try {step.try_number} failed"
            log = log_lines.last_lines(records[step])
            yield Finding(cause, subject, time.time() - latest[step], step.dag_id, step, log)
