"""Why a worker pod died, asked of Kubernetes from the DAG processor."""

import logging
import os
from pathlib import Path

from pod_causes import Cause, Kind, explain, explain_gone
from pod_causes.steps import Step

log = logging.getLogger(__name__)

NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def explain_dead_worker(step: Step, hostname: str | None) -> Cause:
    if "KUBERNETES_SERVICE_HOST" in os.environ:
        try:
            if cause := _ask_kubernetes(step, (hostname or "").partition(".")[0]):
                return cause
        except Exception as error:  # An alert without its cause is better than none.
            log.warning("Cannot read the worker pod of %s: %s", step, error)
    if hostname:
        return Cause(Kind.KILLED, "the worker pod stopped reporting before its task finished")
    return Cause(Kind.CANNOT_START, "the worker pod never started its task; `make why` has the scheduler's reason")


def _ask_kubernetes(step: Step, pod_name: str) -> Cause | None:
    from dagkit.job_pods.api import PodApi

    namespace = NAMESPACE_FILE.read_text()
    api = PodApi(namespace)
    pods = [pod for pod in api.find(labelSelector="airflow-worker") if Step.of_pod(pod) == step]
    if pods:
        pod = max(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
        return explain(pod, api.events(pod["metadata"]["name"]))
    last_seen = {"metadata": {"name": pod_name, "namespace": namespace, "labels": {"airflow-worker": ""}}}
    return explain_gone(last_seen, api.events(pod_name)) if pod_name else None
