"""Finding a DAG that can run, or saying why there is none."""

import difflib
import re
import time
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

import click

from ops.airflow_api import AirflowApi, Json
from ops.process import Failure
from ops.project import ROOT

PARSE_PATIENCE_SECONDS = 90


def runnable_dag(api: AirflowApi, dag_id: str) -> Json:
    """The DAG's details. One that this checkout defines may take a while to appear after a deployment."""
    if not re.fullmatch(r"\w[\w.-]{0,249}", dag_id):
        raise Failure(f"{dag_id[:80]!r} is not a DAG id: those are up to 250 letters, digits, dots, dashes and _.")
    files = _files_defining(dag_id)
    deadline = time.monotonic() + PARSE_PATIENCE_SECONDS
    announced = False
    while True:
        dag = api.find("dags", dag_id)
        if dag and not dag["is_stale"] and not dag["has_import_errors"]:
            return api.get("dags", dag_id, "details")
        _refuse_import_error(api, {*files, PurePosixPath(dag["fileloc"]).name if dag else f"{dag_id}.py"})
        if not files:
            raise Failure(_no_such_dag(api, dag_id))
        if time.monotonic() > deadline:
            raise Failure(f"{dag_id} is in dags/, but Airflow does not have it. Deploy it first: make up")
        if not announced:
            click.echo(f"Waiting for Airflow to parse {dag_id}. If you have just added it, deploy it: make up")
            announced = True
        time.sleep(1)


def unpause(api: AirflowApi, dag: Json) -> None:
    if dag["is_paused"]:
        api.patch("dags", dag["dag_id"], is_paused=False)
        schedule = f", and it now also runs on its schedule ({dag['timetable_summary']})"
        click.echo(f"{dag['dag_id']} was paused. It is unpaused{schedule if dag['timetable_summary'] else ''}.")


def fetches_present(dag: Json) -> bool:
    return any(tag["name"] == "fetches-present" for tag in dag["tags"])


def time_zone(dag: Json) -> ZoneInfo:
    """From the tag that `pipeline()` adds: the API's own field holds Airflow's default zone, whatever the DAG's."""
    tagged = (tag["name"].removeprefix("timezone:") for tag in dag["tags"] if tag["name"].startswith("timezone:"))
    return ZoneInfo(next(tagged, dag["timezone"]))


def _files_defining(dag_id: str) -> set[str]:
    declaration = re.compile(rf"""(pipeline\(|DAG\(|dag_id=)\s*["']{re.escape(dag_id)}["']""")
    return {
        file.name
        for file in (ROOT / "dags").rglob("*.py")
        if file.stem == dag_id or declaration.search(file.read_text(errors="replace"))
    }


def _refuse_import_error(api: AirflowApi, file_names: set[str]) -> None:
    for error in api.items("importErrors"):
        if PurePosixPath(error["filename"]).name in file_names:
            last_lines = "\n".join(error["stack_trace"].strip().splitlines()[-5:])
            raise Failure(f"{error['filename']} does not import:\n{last_lines}")


def _no_such_dag(api: AirflowApi, dag_id: str) -> str:
    known = sorted(dag["dag_id"] for dag in api.items("dags"))
    if similar := difflib.get_close_matches(dag_id, known):
        return f"There is no DAG {dag_id}. Did you mean {' or '.join(similar)}?"
    return f"There is no DAG {dag_id}. Airflow has: {', '.join(known[:40]) or 'none yet'}."
