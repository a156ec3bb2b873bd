"""Why a task's pod failed or is not running, in the one line that the task log, the alert and `make why` share."""

from pod_causes.cause import CAUSE_PREFIX, EVIDENCE_PREFIX, Cause, Kind
from pod_causes.ended import explain_exit
from pod_causes.pods import explain, explain_gone
from pod_causes.redaction import redact
from pod_causes.refusals import explain_refusal

__all__ = [
    "CAUSE_PREFIX",
    "EVIDENCE_PREFIX",
    "Cause",
    "Kind",
    "explain",
    "explain_exit",
    "explain_gone",
    "explain_refusal",
    "redact",
]
