"""Causes for a pod that was stopped, or whose container has ended."""

import json

from pod_causes.cause import Cause, Kind
from pod_causes.view import PodView

_KIND_BY_JOB_ERROR = {
    "usage": Kind.USAGE,
    "bad-data": Kind.BAD_DATA,
    "credentials": Kind.CREDENTIALS,
    "missing-secret": Kind.MISSING_SECRET,
    "configuration": Kind.CONFIGURATION,
    "source-down": Kind.SOURCE_DOWN,
    "warehouse-down": Kind.WAREHOUSE_DOWN,
    "temporary": Kind.TEMPORARY,
}
_KIND_BY_EXIT_STATUS = {2: Kind.USAGE, 65: Kind.BAD_DATA, 75: Kind.TEMPORARY, 78: Kind.CONFIGURATION}
_SIGNAL_BY_EXIT_STATUS = {137: "SIGKILL", 143: "SIGTERM"}


def explain_ended(pod: PodView) -> Cause | None:
    ended = pod.state("terminated")
    exit_status = ended.get("exitCode")
    # A job that exits 0 has committed, whatever else befell its pod. A worker exits 0 even if its task was killed.
    if exit_status == 0 and pod.role == "job pod":
        return None
    if ended.get("reason") == "OOMKilled":
        limit = ((pod.container.get("resources") or {}).get("limits") or {}).get("memory")
        where = f"at its memory limit of {limit}" if limit else "when its node ran out of memory"
        return Cause(Kind.OUT_OF_MEMORY, f"the {pod.role} was OOMKilled {where}")
    if stopped := explain_stopped(pod):
        return stopped
    if ended.get("reason") in ("StartError", "ContainerCannotRun"):
        return Cause(Kind.CANNOT_START, f"the {pod.role}'s command did not run: {ended.get('message')}")
    if exit_status and pod.role == "worker pod" and exit_status not in _SIGNAL_BY_EXIT_STATUS:
        return Cause(Kind.WORKER_FAILED, f"the worker pod exited with status {exit_status}")
    if exit_status:
        return explain_exit(exit_status, ended.get("message") or "", subject=f"the {pod.role}")
    if not ended and pod.status.get("phase") == "Failed":
        return Cause(
            Kind.CANNOT_START, f"the {pod.role} failed: {pod.status.get('reason')} {pod.status.get('message')}"
        )
    return None


def explain_stopped(pod: PodView) -> Cause | None:
    """What stopped the pod from outside, if anything did."""
    if pod.status.get("reason") == "DeadlineExceeded" or pod.event_messages("DeadlineExceeded"):
        seconds = pod.spec.get("activeDeadlineSeconds")
        return Cause(Kind.DEADLINE, f"the {pod.role} ran past its deadline" + (f" of {seconds} s" if seconds else ""))
    disruption = pod.condition("DisruptionTarget")
    evictions = [
        *([pod.status.get("message")] if pod.status.get("reason") == "Evicted" else []),
        *([disruption.get("message")] if disruption.get("status") == "True" else []),
        *pod.event_messages("Evicted", "Preempted"),
    ]
    if evictions:
        return Cause(Kind.EVICTED, f"the {pod.role} was evicted: {evictions[0]}")
    if pod.metadata.get("deletionTimestamp"):
        return Cause(Kind.KILLED, f"the {pod.role} was deleted before it finished")
    return None


def explain_exit(exit_status: int, termination_message: str, subject: str = "the job") -> Cause:
    """The cause of a non-zero exit, in the job's own words if it left any."""
    try:
        report = json.loads(termination_message)
        return Cause(_KIND_BY_JOB_ERROR.get(report["kind"], Kind.CRASH), str(report["error"]))
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    if signal := _SIGNAL_BY_EXIT_STATUS.get(exit_status):
        return Cause(Kind.KILLED, f"{subject} was killed by {signal}")
    kind = _KIND_BY_EXIT_STATUS.get(exit_status, Kind.CRASH)
    return Cause(kind, f"{subject} exited with status {exit_status}", tuple(termination_message.splitlines()[-3:]))
