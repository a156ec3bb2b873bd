"""The few fields of a pod and its events that causes are read from."""

from collections.abc import Mapping, Sequence
from typing import Any

Json = Mapping[str, Any]


class PodView:
    def __init__(self, pod: Json, events: Sequence[Json]) -> None:
        self.metadata: Json = pod.get("metadata") or {}
        self.spec: Json = pod.get("spec") or {}
        self.status: Json = pod.get("status") or {}
        # A step's pod name can be used again, so events are matched by uid where both sides have one.
        uid = self.metadata.get("uid")
        self.events = [event for event in events if not uid or event.get("involvedObject", {}).get("uid", uid) == uid]

    @property
    def role(self) -> str:
        labels = self.metadata.get("labels") or {}
        if labels.get("app.kubernetes.io/name") == "etl-job":
            return "job pod"
        return "worker pod" if "airflow-worker" in labels else "pod"

    @property
    def container(self) -> Json:
        """The container that does the work, which both kinds of task pod list first."""
        containers: list[Json] = self.spec.get("containers") or [{}]
        return containers[0]

    def state(self, name: str) -> Json:
        """That container's `waiting`, `running` or `terminated` state; empty if it is in another."""
        for status in self.status.get("containerStatuses") or ():
            if status.get("name") == self.container.get("name"):
                return (status.get("state") or {}).get(name) or {}
        return {}

    def waiting(self) -> Json:
        """The `waiting` state and image of the first container that waits, init containers included."""
        for status in (
            *(self.status.get("initContainerStatuses") or ()),
            *(self.status.get("containerStatuses") or ()),
        ):
            if waiting := (status.get("state") or {}).get("waiting"):
                return {**waiting, "image": status.get("image") or self.container.get("image")}
        return {}

    def condition(self, type_: str) -> Json:
        return next((found for found in self.status.get("conditions") or () if found.get("type") == type_), {})

    def event_messages(self, *reasons: str) -> list[str]:
        return [event.get("message") or "" for event in self.events if event.get("reason") in reasons]

    def evidence(self) -> list[str]:
        lines = [f"{self.role} {self.metadata.get('namespace')}/{self.metadata.get('name')}"]
        if ended := self.state("terminated"):
            lines.append(f"exit status {ended.get('exitCode')}, reason {ended.get('reason')}")
        for bound, amounts in sorted((self.container.get("resources") or {}).items()):
            if bound in ("limits", "requests") and amounts:
                lines.append(f"{bound}: " + ", ".join(f"{name} {amount}" for name, amount in amounts.items()))
        notable = [event for event in self.events if event.get("type") == "Warning" or event.get("reason") == "Killing"]
        return lines + [f"event {event.get('reason')}: {event.get('message')}" for event in notable[-5:]]
