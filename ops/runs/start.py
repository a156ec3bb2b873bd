"""Starting a run by hand."""

import json
from datetime import UTC, datetime
from functools import partial

import click

from ops.airflow_api import AirflowApi, ApiError, Json
from ops.process import Failure
from ops.runs.dags import fetches_present, runnable_dag, unpause
from ops.runs.follow import Run, follow
from ops.runs.waits import Wait, declared_waits, moment_of


def run_dags(api: AirflowApi, dag_ids: list[str], conf: Json | None = None) -> None:
    """Start a run of each and follow them, with any run that their sensors would otherwise wait for in vain."""
    dags = [runnable_dag(api, dag_id) for dag_id in dag_ids]
    follow(api, [start_run(api, dag, conf) for dag in dags], on_deferred=partial(_start_missing_upstream, api))


def start_run(api: AirflowApi, dag: Json, conf: Json | None = None) -> Run:
    dag_id, params = dag["dag_id"], dag["params"] or {}
    # Airflow ignores a key that is not a param, so a misspelt one would run with the default in silence.
    if params and (unknown := sorted(set(conf or {}) - set(params))):
        raise Failure(f"{dag_id} has no param {', '.join(unknown)}. It takes: {', '.join(params)}.")
    try:
        run = Run.of(api.post("dags", dag_id, "dagRuns", logical_date=None, conf=conf or {}))
    except ApiError as error:
        raise Failure(f"{dag_id} was not started. {error.detail.splitlines()[0]}") from None
    unpause(api, dag)
    click.echo(f"Started {dag_id} {run.run_id}")
    return run


def parse_conf(text: str) -> Json:
    example = """For example: CONF='{"table": "names"}'"""
    try:
        conf = json.loads(text)
        json.dumps(conf, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise Failure(f"CONF is not valid JSON: {error}. {example}") from None
    if not isinstance(conf, dict):
        raise Failure(f"CONF must be a JSON object. {example}")
    return conf


def _start_missing_upstream(api: AirflowApi, sensor: Json) -> list[Run]:
    started = []
    for wait in declared_waits(api, sensor):
        dag = api.find("dags", wait.dag_id, "details")
        if dag is None or dag["is_stale"] or wait.start > datetime.now(UTC) or _has_run_since(api, wait):
            continue
        click.echo(f"{sensor['dag_id']}.{sensor['task_id']} waits for {wait.dag_id}, which has no run in its window.")
        if fetches_present(dag):
            started.append(start_run(api, dag))
    return started


def _has_run_since(api: AirflowApi, wait: Wait) -> bool:
    runs = api.items("dags", wait.dag_id, "dagRuns", run_after_gte=wait.start.isoformat())
    return any(wait.covers(moment) or moment > wait.end for moment in map(moment_of, runs))
