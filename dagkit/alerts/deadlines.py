"""The alert for a run that is past its deadline."""

from typing import Any

from dagkit.alerts import log_volume
from dagkit.alerts.message import run_alert


def report_missed_deadline(limit: str, context: dict[str, Any]) -> None:
    run = context["dag_run"]
    # Airflow keeps the deadline of a run that failed in time, and a backfill queues all its runs at once.
    if run["state"] in ("success", "failed") or (run["run_type"], run["state"]) == ("backfill", "queued"):
        return
    dag_id, run_id = run["dag_id"], run["dag_run_id"]
    alert = run_alert(dag_id, run_id, f"missed its deadline: still {run['state']} {limit} after it was queued")
    log_volume.send_once(alert, log_volume.run_folder(dag_id, run_id) / f"deadline-{context['deadline']['id']}.sent")
