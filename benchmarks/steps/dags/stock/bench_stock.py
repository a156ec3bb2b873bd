"""The same work with Airflow's own DAG and KubernetesPodOperator, at their defaults."""

import os
from typing import Any

from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.cncf.kubernetes.secret import Secret
from airflow.sdk import DAG, chain


def step(task_id: str, secret: str | None = None, **arguments: Any) -> KubernetesPodOperator:
    return KubernetesPodOperator(
        task_id=task_id,
        image=os.environ["ETL_JOB_IMAGE"],
        pod_template_file="/etc/etl/job-pod/template.yaml",
        secrets=[Secret("volume", f"/secrets/{secret}", secret)] if secret else [],
        env_vars={"ETL_SECRETS_DIR": "/secrets"},
        container_resources={"requests": {"cpu": "10m", "memory": "192Mi"}},
        **arguments,
    )


def dataset(service: str, name: str, *options: str) -> list[KubernetesPodOperator]:
    path = f"/landing/stock/{service}.csv"
    table = ["--table", f"stock.{name}", "--ddl", f"warehouse/tables/{name}.sql", "--skip-extra-columns"]
    return [
        step(f"{name}_extract", "seoul-api", arguments=["seoul", service, "--out", path]),
        step(f"{name}_load", "warehouse", arguments=["load", path, *table, *options]),
    ]


with DAG("bench_chain"):
    chain(*(step(f"step_{number}", cmds=["true"]) for number in range(5)))

for width in (8, 40):
    with DAG(f"bench_fan_{width}"):
        for number in range(width):
            step(f"step_{number}", cmds=["true"])

with DAG("bench_hold"):
    step("step", cmds=["sleep", "30"])

with DAG("seoul_corona"):
    dates = ("--transform", "warehouse/transforms/corona.py:split_report_times")
    chain(
        *dataset("TbCorona19CountStatus", "corona_cases", *dates),
        *dataset("tvCorona19VaccinestatNew", "corona_vaccinations"),
    )
