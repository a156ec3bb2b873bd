"""Watching the platform's own pods come up."""

import time
from collections.abc import Sequence
from contextlib import suppress

from ops.kube import ApiError, Cluster, Json
from ops.process import Failure
from pod_causes import redact
from pod_causes.view import PodView

RESTARTS_ALLOWED = 3
# Time for a fix to replace a pod that an earlier run left broken, and for the kubelet to notice a new Secret.
PATIENCE_SECONDS = 45


class Startup:
    def __init__(self, cluster: Cluster, namespaces: Sequence[str]) -> None:
        self._cluster, self._namespaces = cluster, namespaces
        self._broken_since: dict[str, float] = {}
        self._last_news = ""

    def news(self) -> str | None:
        """What is awaited, if that has changed. Fails, with the cause, on a pod that will not start."""
        awaited = [pod for namespace in self._namespaces for pod in self._newest_pods(namespace) if not _is_up(pod)]
        # Until the migration has passed, Airflow's pods may crash on a schema that is not theirs.
        is_migrating = "migration" in map(_component, awaited)
        for pod in awaited:
            if is_migrating and pod["metadata"].get("labels", {}).get("tier") == "airflow":
                self._broken_since.pop(pod["metadata"]["uid"], None)
                continue
            if problem := self._problem(pod):
                since = self._broken_since.setdefault(pod["metadata"]["uid"], time.monotonic())
                if time.monotonic() - since > PATIENCE_SECONDS:
                    raise Failure(f"{pod['metadata']['namespace']}/{pod['metadata']['name']} will not start. {problem}")
        news = f"waiting for {', '.join(map(_component, awaited))}" if awaited else ""
        changed, self._last_news = news != self._last_news, news
        return news if changed else None

    def _newest_pods(self, namespace: str) -> list[Json]:
        """One for each component. Workers and clean-up Jobs are not part of a start."""
        selector = "!airflow-worker"
        pods = self._cluster.get(f"/api/v1/namespaces/{namespace}/pods", labelSelector=selector)["items"]
        by_age = sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
        newest = {_component(pod): pod for pod in by_age if "cleanup" not in pod["metadata"]["name"]}
        return [newest[name] for name in sorted(newest)]

    def _problem(self, pod: Json) -> str | None:
        path = f"/api/v1/namespaces/{pod['metadata']['namespace']}"
        name = pod["metadata"]["name"]
        for status in [*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ())]:
            # Restarts count over a pod's whole life, so one that is running again may only be slow.
            last = {} if "running" in status["state"] else status.get("lastState", {})
            ended = status["state"].get("terminated") or last.get("terminated") or {}
            if ended.get("exitCode") and (
                status["restartCount"] >= RESTARTS_ALLOWED or pod["status"]["phase"] == "Failed"
            ):
                lines: list[str] = []
                with suppress(ApiError):
                    lines = list(
                        self._cluster.stream(f"{path}/pods/{name}/log", container=status["name"], tailLines=15)
                    )
                ending = (
                    f"Its container {status['name']} ended with status {ended['exitCode']} ({ended.get('reason')}):"
                )
                return redact("\n  ".join([ending, *lines]))
        is_waiting = pod["status"]["phase"] == "Pending" or PodView(pod, ()).waiting()
        cause = self._cluster.explain(pod) if is_waiting else None
        return "\n  ".join([str(cause), *cause.evidence]) if cause else None


def _component(pod: Json) -> str:
    labels = pod["metadata"].get("labels", {})
    return str(labels.get("component") or labels.get("app.kubernetes.io/name") or pod["metadata"]["name"])


def _is_up(pod: Json) -> bool:
    conditions = {condition["type"]: condition["status"] for condition in pod["status"].get("conditions", ())}
    return pod["status"]["phase"] == "Succeeded" or conditions.get("Ready") == "True"
