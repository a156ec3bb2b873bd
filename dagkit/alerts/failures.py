"""From a failed task or run to its cause and its one alert."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airflow.sdk._shared.secrets_masker import redact

from dagkit.alerts import log_volume
from dagkit.alerts.dead_worker import explain_dead_worker
from dagkit.alerts.message import run_alert, task_alert
from pod_causes import Cause, Kind
from pod_causes.logs import explain_exception, explain_signal
from pod_causes.steps import Step

if TYPE_CHECKING:
    from airflow.sdk import Context

_RUN_FAILURES = {
    "timed_out": "ran past its dagrun_timeout and was failed",
    "all_tasks_deadlocked": "failed: none of its remaining tasks can ever run",
}


def report_task_failure(context: Context) -> None:
    step, cause = Step.of_task(context["ti"]), find_and_log_cause(context)
    receipt = log_volume.log_file(step, _receipt_suffix(context))
    if cause.kind is Kind.STOPPED:
        log_volume.write_records(receipt, [f"No alert sent: {step} was stopped by a person."], "info")
    else:
        log_volume.send_once(task_alert(step, cause), receipt)


def find_and_log_cause(context: Context) -> Cause:
    step = Step.of_task(context["ti"])
    if error := context.get("exception"):
        # Airflow masks the secrets it has handed out only on their way to the log.
        cause = explain_exception(type(error).__name__, str(redact(str(error))))
        if not Cause.parse(str(error)):  # Otherwise the operator has put it in the log already.
            _log_cause(step, cause)
        return cause
    path = log_volume.log_file(step)
    cause = explain_signal(log_volume.read_records(path)) or explain_dead_worker(step, context["ti"].hostname)
    if cause.kind is Kind.KILLED and any(path.parent.glob(f"{path.name}.trigger.*")):
        # A deferred task's worker pod is gone by design.
        cause = Cause(Kind.TASK_ERROR, "the deferred task was failed by its trigger, or lost its worker on resuming")
    _log_cause(step, cause)
    return cause


def report_run_failure(context: Context) -> None:
    dag_id, run_id, suffix = context["dag"].dag_id, context["run_id"], _receipt_suffix(context)
    folder = log_volume.run_folder(dag_id, run_id)
    # When only the task's process is killed, its supervisor fails the task and Airflow runs no task callback.
    steps = sorted(map(Step.of_log, map(str, folder.rglob("attempt=*.log"))), key=lambda step: step.try_number)
    for step in {step.any_try: step for step in steps}.values():
        reported = log_volume.log_file(step, ".cause").exists()
        if not reported and (cause := explain_signal(log_volume.read_records(log_volume.log_file(step)))):
            _log_cause(step, cause)
            log_volume.send_once(task_alert(step, cause), log_volume.log_file(step, suffix))

    reason = str(context.get("reason"))
    if reason in _RUN_FAILURES or not any(folder.rglob(f"*{suffix}")):
        what_happened = _RUN_FAILURES.get(reason, "failed, and none of its tasks sent an alert")
        log_volume.send_once(run_alert(dag_id, run_id, what_happened), folder / f"run{suffix}")


def _receipt_suffix(context: Context) -> str:
    # A run that is cleared, or deleted and made anew under its old id, has a new start date and may alert again.
    run: Any = context.get("dag_run")
    return f".alert-{run.start_date.timestamp() if run and run.start_date else 0:.0f}"


def _log_cause(step: Step, cause: Cause) -> None:
    path = log_volume.log_file(step, ".cause")
    # The first callback saw the most: by the second, the pod may be gone.
    if not path.exists():
        log_volume.write_records(path, cause.log_lines(), "error")
