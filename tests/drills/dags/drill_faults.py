"""Pipelines of one step each, for the drills to break. To repair, start a new run."""

from datetime import timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import Connection, task
from kubernetes.client import models as k8s

from dagkit import EtlJob, pipeline

LOAD = ["load", "{{ params.url }}", "--table", "{{ params.table }}", "--mode", "{{ params.mode }}"]
WRONG_IMAGE = "localhost:1/no-such-image:1"


def drill(name, retries=0, **options):
    return pipeline(
        f"drill_{name}",
        owner="drills",
        max_active_runs=16,
        params={"url": "", "table": "", "mode": "append", "service": ""},
        default_args={"retries": retries, "retry_delay": timedelta(seconds=1)},
        **options,
    )


def load(**options):
    EtlJob("step", LOAD, secrets=["warehouse"], **options)


def worker(image=None, **spec):
    return {
        "pod_override": k8s.V1Pod(spec=k8s.V1PodSpec(containers=[k8s.V1Container(name="base", image=image)], **spec))
    }


with drill("load"):
    load()

with drill("retried_load", retries=1):
    load()

with drill("abandoned_load", retries=1):
    load(retry_delay=timedelta(hours=1))

with drill("seoul", retries=1):
    EtlJob("step", ["seoul", "{{ params.service }}", "--out", "/tmp/out.csv"], secrets=["seoul-api"])

with drill("weather"):
    EtlJob("step", ["weather", "--lat", "37", "--lon", "127", "--out", "/tmp/out.csv"], secrets=["openweather"])

with drill("job_memory"):
    EtlJob("step", ["print('allocating', flush=True); b'x' * 2**31"], cmds=["python", "-c"])

with drill("worker_memory"):

    @task(task_id="step")
    def allocate():
        print("allocating", flush=True)
        return len(b"x" * 2**31)

    allocate()

with drill("careless_task"):

    @task(task_id="step")
    def quote_a_password():
        raise ValueError(f"cannot log in with {Connection.get('warehouse').password}")

    quote_a_password()

with drill("job_image"):
    load(image=WRONG_IMAGE)

with drill("worker_image"):
    load(executor_config=worker(image=WRONG_IMAGE))

with drill("too_big"):
    load(container_resources=k8s.V1ResourceRequirements(requests={"cpu": "4000", "memory": "64Mi"}))

with drill("task_timeout"):
    load(execution_timeout=timedelta(seconds=20))

with drill("pod_deadline"):
    load(active_deadline_seconds=10)

with drill("run_timeout", deadline=timedelta(seconds=5), dagrun_timeout=timedelta(seconds=60)):
    load()

with drill("greedy_worker"):
    metadata = k8s.V1Volume(name="metadata", secret=k8s.V1SecretVolumeSource(secret_name="airflow-metadata"))
    load(executor_config=worker(volumes=[metadata]))

with drill("paused"):
    EmptyOperator(task_id="step")
