"""One answer to "why?", and how it is printed."""

import shlex
from dataclasses import dataclass

from ops.kube import Cluster
from ops.oncall.advice import ADVICE
from pod_causes import Cause
from pod_causes.steps import Step


@dataclass(frozen=True)
class Finding:
    cause: Cause
    subject: str
    """What it happened to, and its state."""
    seconds_ago: float
    dag_id: str = ""
    step: Step | None = None
    log: tuple[str, ...] = ()
    run_id: str = ""
    minor: bool = False
    """Expected to pass by itself, or already put right: any other finding comes first."""


def report(findings: list[Finding], cluster: Cluster) -> str:
    """The latest finding in full, with its cause as the first line, and the others in a line each."""
    first, *others = sorted(findings, key=lambda finding: (finding.minor, finding.seconds_ago))
    sections = {
        "Evidence": first.cause.evidence,
        "Last log lines": first.log,
        "Also": tuple(f"{other.subject}. {other.cause}" for other in others[:5]),
        "Next": _next_steps(first, cluster),
    }
    lines = [str(first.cause), f"  {first.subject}"]
    for title, body in sections.items():
        lines += ["", title, *(f"  {line}" for line in body)] if body else []
    return "\n".join(lines)


def _next_steps(finding: Finding, cluster: Cluster) -> tuple[str, ...]:
    advice, command = ADVICE[finding.cause.kind]
    run = shlex.join([f"DAG={finding.dag_id}", f"RUN={finding.step.run_id if finding.step else finding.run_id}"])
    command = command.format(
        step=finding.step.make_options if finding.step else run,
        run=run,
        dag_id=shlex.quote(finding.dag_id),
        kubectl=cluster.kubectl_to_type(),
        context=cluster.make_option,
    )
    return *advice.splitlines(), command.strip()
