"""Starts a step's pod or reattaches to it, and follows it to the end of its container."""

import json
import time
from collections.abc import Callable

from kubernetes.client import ApiException
from structlog.typing import FilteringBoundLogger as Logger

from dagkit.job_outcome import Outcome, Stopped
from dagkit.job_pods.api import CONFLICT, Json, PodApi
from dagkit.job_pods.following import STREAM_FAULTS, LogRelay, PodWatch
from pod_causes import Cause, explain, explain_gone, explain_refusal
from pod_causes.view import PodView

TICK_SECONDS = 0.2
RECHECK_SECONDS = 3.0


class PodRunner:
    def __init__(self, api: PodApi, wanted: Json, log: Logger, stopping: Callable[[], bool]) -> None:
        self._api, self._wanted, self._log, self._stopping = api, wanted, log, stopping
        self._name: str = wanted["metadata"]["name"]
        self._pod: Json | None = None
        self._reported: str | None = None

    def run(self) -> Outcome:
        while self._pod is None:
            if refusal := self._claim():
                return Outcome(None, "", refusal)
        with PodWatch(self._api, self._pod) as watch, LogRelay(self._api, self._name, self._log) as relay:
            return self._follow(watch, relay)

    def remove(self) -> None:
        """Delete the pod, so that a cleared task runs its job again. One that has ended needs no grace."""
        if self._pod and _ending(self._pod):
            try:
                self._api.delete(self._pod, gracePeriodSeconds=0)
            except STREAM_FAULTS as fault:
                # The job's outcome stands. A later try replaces the pod, or the hourly clean-up takes it.
                self._log.warning("Job pod %s was not removed: %s", self._name, type(fault).__name__)
        elif self._pod:
            self._api.delete(self._pod)

    def _claim(self) -> Cause | None:
        """Make one attempt to have a pod; return the cause if there will never be one."""
        try:
            self._pod = self._api.create(self._wanted)
            self._log.info("Started job pod %s", self._name)
        except ApiException as error:
            if error.status == CONFLICT:
                self._meet_existing()
            elif error.status in (400, 403, 422):
                refusal = explain_refusal(json.loads(error.body)["message"])
                if refusal.fatal:
                    return refusal
                self._report(refusal)
                self._pause(RECHECK_SECONDS)
            else:
                raise
        return None

    def _meet_existing(self) -> None:
        existing = self._api.read(self._name)
        if existing and self._continues(existing):
            self._pod = existing
            self._log.info("Reattached to job pod %s", self._name)
            return
        if existing and not existing["metadata"].get("deletionTimestamp"):
            self._log.info("Removing job pod %s, which an earlier try left, before starting anew", self._name)
            self._api.delete(existing)
        self._pause(1)

    def _continues(self, existing: Json) -> bool:
        """Whether this try carries on that pod's work. Clearing a task raises max_tries, and asks for a new job."""
        theirs, ours = existing["metadata"].get("annotations", {}), self._wanted["metadata"]["annotations"]
        if theirs.get("try_id") == ours["try_id"]:
            return True
        is_retry = theirs.get("max_tries") == ours["max_tries"] and int(theirs["try_number"]) < int(ours["try_number"])
        return is_retry and explain(existing) is None

    def _follow(self, watch: PodWatch, relay: LogRelay) -> Outcome:
        next_check = time.monotonic() + RECHECK_SECONDS
        while True:
            self._pod, gone = watch.latest(TICK_SECONDS)
            pod = self._pod
            if ending := _ending(pod):
                relay.finish()
                cause = explain(pod) and explain(pod, self._api.events(self._name))
                return Outcome(ending["exitCode"], ending.get("message", ""), cause)
            if gone or pod["status"].get("phase") == "Failed":
                events = self._api.events(self._name)
                return Outcome(None, "", (None if gone else explain(pod, events)) or explain_gone(pod, events))
            if self._stopping():
                raise Stopped
            if PodView(pod, ()).state("running"):
                relay.start()
            elif time.monotonic() >= next_check:
                # Some causes, a missing Secret among them, show only in events.
                next_check = time.monotonic() + RECHECK_SECONDS
                if cause := explain(pod, self._api.events(self._name)):
                    if cause.fatal:
                        return Outcome(None, "", cause)
                    self._report(cause)

    def _report(self, cause: Cause) -> None:
        """Say once why the step waits."""
        if str(cause) != self._reported:
            self._reported = str(cause)
            for line in cause.log_lines():
                self._log.warning("%s", line)

    def _pause(self, seconds: float) -> None:
        for _ in range(round(seconds / TICK_SECONDS)):
            if self._stopping():
                raise Stopped
            time.sleep(TICK_SECONDS)


def _ending(pod: Json) -> Json:
    """The container's end, which Kubernetes reports about a second before the pod's."""
    return dict(PodView(pod, ()).state("terminated"))
