"""From a pod and its events, as the Kubernetes API's JSON, to a cause."""

from collections.abc import Sequence

from pod_causes.cause import Cause, Kind
from pod_causes.ended import explain_ended, explain_stopped
from pod_causes.pending import explain_pending
from pod_causes.view import Json, PodView


def explain(pod: Json, events: Sequence[Json] = ()) -> Cause | None:
    """Why the pod failed or has not started; None if it is starting, running or has succeeded."""
    view = PodView(pod, events)
    cause = explain_ended(view) or explain_pending(view)
    return cause.with_evidence(*view.evidence()) if cause else None


def explain_gone(last_seen: Json, events: Sequence[Json] = ()) -> Cause:
    """Why a pod vanished before its end was seen. Events outlive their pod, by an hour as a rule."""
    view = PodView(last_seen, events)
    cause = explain_stopped(view) or Cause(Kind.KILLED, f"the {view.role} was deleted or drained before it finished")
    return cause.with_evidence(*view.evidence())
