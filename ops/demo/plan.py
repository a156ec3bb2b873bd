"""Running every DAG once, or one of them, in an order that works on an empty warehouse."""

from collections import defaultdict
from contextlib import closing

import psycopg2

from ops.demo.stack import Stack
from ops.process import Failure
from ops.runs.dags import runnable_dag
from ops.runs.follow import Run, follow
from ops.runs.start import run_dags

# Who starts whom, by TriggerDagRunOperator or through an Asset. The REST API does not tell the first.
STARTS = """
SELECT link ->> 'source', link ->> 'target'
FROM serialized_dag, jsonb_array_elements(data::jsonb #> '{dag,dag_dependencies}') AS link
WHERE link ->> 'dependency_type' = 'trigger'
UNION
SELECT producer.dag_id, consumer.dag_id
FROM task_outlet_asset_reference AS producer JOIN dag_schedule_asset_reference AS consumer USING (asset_id)
"""


def run_pipelines(stack: Stack, only: str | None) -> None:
    """A DAG that another one starts is left to it, and started by hand only if that did not happen."""
    api = stack.api
    if not only and (
        errors := [f"{e['filename']} does not import:\n{e['stack_trace']}" for e in api.items("importErrors")]
    ):
        raise Failure("\n".join(errors))
    waiting = {dag["dag_id"] for dag in ([runnable_dag(api, only)] if only else api.items("dags"))}
    starters = _starters(stack)
    while unseen := {starter for dag_id in waiting for starter in starters[dag_id]} - waiting:
        waiting |= unseen
    for dag_id in waiting:
        api.patch("dags", dag_id, is_paused=False)

    while waiting:
        wave = {dag_id for dag_id in waiting if not starters[dag_id] & waiting} or set(waiting)
        started = [Run.of(run) for dag_id in wave for run in api.items("dags", dag_id, "dagRuns")]
        follow(api, started)
        run_dags(api, sorted(wave - {run.dag_id for run in started}))
        waiting -= wave


def _starters(stack: Stack) -> dict[str, set[str]]:
    starters = defaultdict(set)
    with closing(psycopg2.connect(stack.metadata_dsn)) as connection, connection.cursor() as cursor:
        cursor.execute(STARTS)
        for starter, started in cursor:
            starters[started].add(starter)
    return starters
