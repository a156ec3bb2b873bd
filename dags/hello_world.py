"""Two ordered Python tasks, each in a worker pod: a check that the platform runs. To repair, start a new run."""

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import task

from dagkit import pipeline


def say_hello() -> str:
    return "hello"


@task
def world(greeting: object) -> str:
    return f"{greeting}, world"


with pipeline("hello_world", owner="platform"):
    hello = PythonOperator(task_id="hello", python_callable=say_hello)
    world(hello.output)
