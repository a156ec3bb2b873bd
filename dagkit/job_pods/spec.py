"""A step's pod: the platform's template, the operator's own arguments, and what names the step."""

import hashlib
import json
import os
import re
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow.sdk import Context
from kubernetes.client import ApiClient

from pod_causes.steps import Step

if TYPE_CHECKING:
    from dagkit.job import EtlJob

TEMPLATE = "/etc/etl/job-pod/template.yaml"
SECRETS_DIR = "/etc/etl/secrets"
SIZES = {
    "small": {"requests": {"cpu": "50m", "memory": "192Mi"}, "limits": {"memory": "512Mi"}},
    "medium": {"requests": {"cpu": "250m", "memory": "1Gi"}, "limits": {"memory": "2Gi"}},
    "large": {"requests": {"cpu": "1", "memory": "4Gi"}, "limits": {"memory": "8Gi"}},
}
# Kubernetes ends a pod that no worker is left to end. The margin lets the task's own timeout come first.
DEADLINE_MARGIN = timedelta(seconds=30)
DEADLINE_WITHOUT_TIMEOUT = timedelta(hours=24)


def pod_name(step: Step) -> str:
    """The same for every try, so Kubernetes itself refuses a second pod for the step."""
    digest = hashlib.sha256(json.dumps([step.dag_id, step.run_id, step.task_id, step.map_index]).encode()).hexdigest()
    readable = re.sub(r"[^a-z0-9]+", "-", f"{step.dag_id}-{step.task_id}".lower())[:48].strip("-")
    return f"{readable or 'job'}-{digest[:12]}"


def build(job: "EtlJob", context: Context, arguments: list[str], run: str) -> dict[str, Any]:
    ti = context["ti"]
    step = Step.of_task(ti)
    job.pod_template_file = job.pod_template_file or TEMPLATE
    job.image = job.image or os.environ["ETL_JOB_IMAGE"]
    job.name, job.random_name_suffix = pod_name(step), False
    job.arguments = [_literal(argument) for argument in arguments]
    pushes, job.do_xcom_push = job.do_xcom_push, False
    pod: dict[str, Any] = ApiClient().sanitize_for_serialization(job.build_pod_request_obj(context, dry_run=True))
    job.do_xcom_push = pushes

    # Labels are shortened and stripped of odd characters; annotations keep the true values.
    identity = asdict(step) | {"max_tries": ti.max_tries, "try_id": ti.id}
    pod["metadata"].setdefault("annotations", {}).update({key: str(value) for key, value in identity.items()})

    deadline = (job.execution_timeout or DEADLINE_WITHOUT_TIMEOUT) + DEADLINE_MARGIN
    pod["spec"].setdefault("activeDeadlineSeconds", int(deadline.total_seconds()))
    container = pod["spec"]["containers"][0]
    container.setdefault("resources", SIZES[job.size])
    container["env"] += [{"name": "ETL_RUN", "value": _literal(run)}, {"name": "ETL_SECRETS_DIR", "value": SECRETS_DIR}]
    for number, name in enumerate(job.secret_names):
        volume = f"secret-{number}"
        pod["spec"]["volumes"].append({"name": volume, "secret": {"secretName": name, "defaultMode": 0o440}})
        container["volumeMounts"].append({"name": volume, "mountPath": f"{SECRETS_DIR}/{name}", "readOnly": True})
    return pod


def _literal(text: str) -> str:
    """Kubernetes expands $(NAME) in arguments and variables, and reads $$ as one $."""
    return text.replace("$", "$$")
