"""Three daily pipelines, two hours apart, each waiting for the one before. They end in 2024, so only tests run them."""

from datetime import datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import task

from dagkit import WaitFor, pipeline


def daily(dag_id, hour, **arguments):
    return pipeline(
        dag_id,
        owner="tests",
        schedule=f"0 {hour} * * *",
        timezone="Asia/Seoul",
        owns_interval=True,
        end_date=datetime.fromisoformat("2024-12-31T00:00+09:00"),
        max_active_runs=4,
        default_args={"retries": 0},
        **arguments,
    )


with daily("chain_parent", 5, params={"fail_once": False}):

    @task
    def work(params, ti):
        if params["fail_once"] and ti.try_number == 1:
            raise RuntimeError("the first try fails")

    work()

with daily("chain_child", 7):
    WaitFor("wait", "chain_parent.work", offset=timedelta(hours=2)) >> EmptyOperator(task_id="use")

with daily("chain_grandchild", 9):
    WaitFor("wait", "chain_child", within=timedelta(hours=3)) >> EmptyOperator(task_id="use")
