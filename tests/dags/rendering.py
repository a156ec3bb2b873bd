"""A job's arguments as a run would see them, without a run."""

import os
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest import mock

from airflow.sdk.execution_time import macros


def context(dag, run_after=datetime(2024, 3, 10, 22, tzinfo=UTC), logical_date=None, interval=(None, None)):
    """By default that of a manual run, which has no logical date."""
    run = SimpleNamespace(
        dag_id=dag.dag_id,
        run_id="manual",
        run_type="scheduled" if logical_date else "manual",
        conf={},
        run_after=run_after,
        start_date=run_after,
        logical_date=logical_date,
        data_interval_start=interval[0],
        data_interval_end=interval[1],
    )
    return {"dag": dag, "dag_run": run, "run_id": run.run_id, "macros": macros}


def render(task, arguments, unknown="<upstream>", **run):
    """`unknown` stands in for other tasks' output, and for params that have no default."""
    dag = task.dag
    ti = SimpleNamespace(
        dag_id=dag.dag_id, task_id=task.task_id, try_number=1, map_index=-1, xcom_pull=lambda *_, **__: unknown
    )
    params = {name: unknown if value is None else value for name, value in task.params.dump().items()}
    values = context(dag, **run) | {"task": task, "ti": ti, "task_instance": ti, "params": params}
    templates = dag.get_template_env(force_sandboxed=True)
    with mock.patch.dict(os.environ, ETL_LANDING="/landing"):
        return [templates.from_string(str(argument)).render(values) for argument in arguments]
