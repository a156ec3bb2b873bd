"""Parsing DAG files as Airflow does. Run as a program, it prints how a folder's DAGs serialise."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import time_machine
from airflow.dag_processing.dagbag import DagBag
from airflow.models.serialized_dag import SerializedDagModel
from airflow.serialization.serialized_objects import DagSerialization


def parse(folder):
    return DagBag(folder, safe_mode=False)


def fingerprint(dag):
    """What the scheduler would store, and the start dates within it."""
    return {
        "hash": SerializedDagModel.hash(DagSerialization.to_dict(dag)),
        "start_dates": sorted({str(each.start_date) for each in (dag, *dag.tasks)}),
    }


if __name__ == "__main__":
    folder, output = sys.argv[1:]
    # Far enough for "today", "this month" and "this year" all to have moved.
    with time_machine.travel(datetime.now(UTC) + timedelta(days=400, hours=1)):
        Path(output).write_text(json.dumps({dag_id: fingerprint(dag) for dag_id, dag in parse(folder).dags.items()}))
