"""Airflow, PostgreSQL and the sample sources on this machine, with each job as a subprocess."""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import urllib3

from ops.airflow_api import AirflowApi, ApiDown
from ops.demo.processes import process_tree
from ops.demo.settings import airflow_settings
from ops.embedded_postgres import embedded_postgres, free_port
from ops.local.secrets import job_and_task_values
from ops.process import Failure
from ops.project import ROOT
from sample_sources.server import running

START_PATIENCE_SECONDS = 300
QUICK_RETRIES = str(ROOT / "ops/demo/quick_retries")


@dataclass(frozen=True)
class Stack:
    api: AirflowApi
    url: str
    password: str
    metadata_dsn: str
    warehouse_dsn: str


@contextmanager
def local_stack(samples: Path | None) -> Iterator[Stack]:
    """Yields once the API answers and the DAG files are parsed. Leaves no process and no file."""
    with ExitStack() as cleanup:
        home = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="etl-demo-")))
        postgres = cleanup.enter_context(embedded_postgres())
        sources = cleanup.enter_context(running(samples))
        metadata, warehouse = postgres.create_database("airflow"), postgres.create_database("warehouse")

        passwords = {user: secrets.token_urlsafe(12) for user in ("admin", "viewer")}
        (home / "passwords.json").write_text(json.dumps(passwords))
        viewer = {"airflow-viewer": {"password": passwords["viewer"]}}
        _write_secrets(home / "secrets", job_and_task_values(warehouse, sources.url) | viewer)

        task_port = free_port()
        settings = airflow_settings(home, metadata, free_port(), task_port)
        environment = _environment(home, sources.url) | settings
        log = home / "start.log"
        command: list[str | Path] = [sys.executable, "-m", "ops.demo.components", home, str(task_port)]
        airflow = cleanup.enter_context(process_tree(command, environment, log))

        def is_ready() -> bool:
            if airflow.poll() is not None:
                raise Failure(f"Airflow did not start:\n{_tail(log)}")
            # The task API builds itself on its first request, which should not be a task's.
            urllib3.request("GET", f"http://127.0.0.1:{task_port}/execution/health", retries=False, timeout=60)
            return (home / "parsed").exists() and bool(api.get("version"))

        url = settings["ETL_AIRFLOW_URL"]
        api = AirflowApi(url, passwords["admin"], timeout=120)
        _wait_until(is_ready)
        threading.Thread(target=_interrupt_on_crash, args=(airflow, log), daemon=True).start()
        yield Stack(api, url, passwords["admin"], metadata, warehouse)


def _write_secrets(folder: Path, values: Mapping[str, Mapping[str, str]]) -> None:
    for name, keys in values.items():
        (folder / name).mkdir(parents=True)
        for key, value in keys.items():
            (folder / name / key).write_text(value)


def _environment(home: Path, sources_url: str) -> dict[str, str]:
    # The user's shell may be set up for an Airflow of their own.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    (home / "tmp").mkdir()
    return inherited | {
        "ETL_JOB_RUNNER": "subprocess",
        "ETL_LANDING": str(home / "landing"),
        "ETL_NAME_GENDER_URL": f"{sources_url}/name_gender.csv",
        "ETL_SECRETS_DIR": str(home / "secrets"),
        "PYTHONPATH": os.pathsep.join([str(ROOT), QUICK_RETRIES]),
        "TMPDIR": str(home / "tmp"),
        "no_proxy": f"127.0.0.1,{inherited.get('no_proxy') or inherited.get('NO_PROXY', 'localhost')}",
    }


def _wait_until(is_ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + START_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(ApiDown, urllib3.exceptions.HTTPError):
            if is_ready():
                return
        time.sleep(0.1)
    raise Failure(f"Airflow did not start within {START_PATIENCE_SECONDS} s.")


def _interrupt_on_crash(airflow: subprocess.Popen[bytes], log: Path) -> None:
    """Whoever follows a run would otherwise wait for ever. A negative status is our own kill."""
    if airflow.wait() > 0:
        Failure(f"Airflow stopped:\n{_tail(log)}").show()
        os.kill(os.getpid(), signal.SIGINT)


def _tail(log: Path) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-21:])
