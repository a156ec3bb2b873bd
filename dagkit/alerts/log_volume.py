"""The task-log volume, which workers, the DAG processor and the triggerer share.

Airflow shows every file named `attempt=N.log*` as part of that try's log.
"""

import json
import logging
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from airflow.sdk.configuration import conf

from dagkit.alerts.channels import send
from dagkit.alerts.message import Alert
from pod_causes.steps import Step

log = logging.getLogger(__name__)

TAIL_BYTES = 1 << 20


def log_file(step: Step, suffix: str = "") -> Path:
    return Path(conf.get("logging", "base_log_folder"), step.log_path + suffix)


def run_folder(dag_id: str, run_id: str) -> Path:
    return log_file(Step(dag_id, run_id, task_id="")).parent.parent


def read_records(path: Path) -> list[dict[str, Any]]:
    """The records in a log's last megabyte."""
    records = []
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        for line in file:
            with suppress(ValueError):
                records.append(json.loads(line))
    return [record for record in records if isinstance(record, dict)]


def write_records(path: Path, messages: list[str], level: str) -> None:
    now = datetime.now(UTC).isoformat()
    lines = [json.dumps({"timestamp": now, "level": level, "event": message}) + "\n" for message in messages]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines))
    except OSError as error:
        log.warning("Cannot write to the log volume: %s", error)


def send_once(alert: Alert, receipt: Path) -> None:
    """Airflow may run a callback twice, and in different pods. Whoever creates the receipt sends."""
    try:
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch(exist_ok=False)
    except OSError as error:
        if isinstance(error, FileExistsError) and receipt.exists():
            return
        log.warning("Cannot write to the log volume, so this alert may arrive twice: %s", error)
    if channels := send(alert):
        write_records(receipt, [f"Alert sent by {' and '.join(channels)}."], "info")
    else:
        with suppress(OSError):
            receipt.unlink()  # A second callback may have better luck.
