"""Causes for a pod whose container has not started."""

import re
from datetime import UTC, datetime, timedelta

from pod_causes.cause import Cause, Kind
from pod_causes.view import PodView

# How long a node autoscaler gets to claim a pod that fits none of today's nodes.
AUTOSCALER_GRACE = timedelta(seconds=30)

_MISSING_SECRET = re.compile(r"secret \"[^\"]+\" not found|non-existent secret key|couldn't find key \S+ in Secret")
_NO_SUCH_IMAGE = re.compile(r"not found|manifest unknown|denied|unauthorized", re.IGNORECASE)
_THROTTLED_PULL = re.compile(r"QPS exceeded|too ?many ?requests", re.IGNORECASE)
# The scheduler says this of a node that would not take the pod even when empty.
_NO_NODE_WOULD_DO = re.compile(r"preemption: 0/(\d+) nodes are available: \1 Preemption is not helpful")
_LASTING_MISMATCH = re.compile(r"Insufficient |didn't match Pod's node affinity")
_NODE_AWAY = re.compile(r"were unschedulable|node\.kubernetes\.io/")


def explain_pending(pod: PodView) -> Cause | None:
    # A container that restarts can lose its image or its Secret, while its pod counts as running.
    if pod.status.get("phase") in ("Succeeded", "Failed") or pod.state("running") or pod.state("terminated"):
        return None
    return _image(pod) or _configuration(pod) or _scheduling(pod)


def _image(pod: PodView) -> Cause | None:
    waiting = pod.waiting()
    reason, message = waiting.get("reason"), waiting.get("message") or ""
    if reason not in ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"):
        return None
    throttled = _THROTTLED_PULL.search(" ".join([message, *pod.event_messages("Failed")]))
    fatal = not throttled and (reason != "ErrImagePull" or bool(_NO_SUCH_IMAGE.search(message)))
    summary = f"the {pod.role} cannot pull {waiting['image']}"
    return Cause(Kind.WRONG_IMAGE, summary, (f"{reason}: {message}",), fatal)


def _configuration(pod: PodView) -> Cause | None:
    waiting = pod.waiting()
    if waiting.get("reason") in ("CreateContainerConfigError", "CreateContainerError"):
        messages = [waiting.get("message") or waiting["reason"]]
    elif pod.condition("PodReadyToStartContainers").get("status") == "True":
        return None  # Its volumes are mounted, so any FailedMount event is history.
    else:
        messages = pod.event_messages("FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox")
    for message in messages:
        if _MISSING_SECRET.search(message):
            detail = message.removeprefix("MountVolume.SetUp failed for ").replace(" : ", ": ")
            summary = f"the {pod.role} cannot start in namespace {pod.metadata.get('namespace')}: {detail}"
            return Cause(Kind.MISSING_SECRET, summary, fatal=True)
    return Cause(Kind.CANNOT_START, f"the {pod.role} is held up: {messages[-1]}") if messages else None


def _scheduling(pod: PodView) -> Cause | None:
    scheduled = pod.condition("PodScheduled")
    if scheduled.get("status") != "False":
        return None
    message = scheduled.get("message") or ""
    shortage = message.partition(". ")[0]
    if (
        _NO_NODE_WOULD_DO.search(message)
        and _LASTING_MISMATCH.search(message)
        and not _NODE_AWAY.search(message)
        and not pod.event_messages("TriggeredScaleUp", "Nominated")
    ):
        since = scheduled.get("lastTransitionTime")
        fatal = bool(since and datetime.now(UTC) - datetime.fromisoformat(since) >= AUTOSCALER_GRACE)
        return Cause(Kind.UNSCHEDULABLE, f"the {pod.role} fits no node, even an empty one: {shortage}", fatal=fatal)
    return Cause(Kind.WAITING_FOR_ROOM, f"no node has room for the {pod.role} yet: {shortage}")
