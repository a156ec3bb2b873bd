"""Why a worker pod died, asked of Kubernetes from the DAG processor."""

import json
import logging
import os
from pathlib import Path
from typing import Any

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
    namespace = NAMESPACE_FILE.read_text()
    pods = _list("pod", namespace, label_selector=f"airflow-worker,try_number={step.try_number}")
    pods = [pod for pod in pods if Step.of_pod(pod) == step]
    pod = max(pods, key=lambda pod: pod["metadata"]["creationTimestamp"], default=None)
    if name := pod["metadata"]["name"] if pod else pod_name:
        events = _list("event", namespace, field_selector=f"involvedObject.name={name}")
        last_seen = {"metadata": {"name": name, "namespace": namespace, "labels": {"airflow-worker": ""}}}
        return explain(pod, events) if pod else explain_gone(last_seen, events)
    return None


def _list(kind: str, namespace: str, **selector: str) -> list[dict[str, Any]]:
    from kubernetes import client, config

    config.load_incluster_config()
    request = getattr(client.CoreV1Api(), f"list_namespaced_{kind}")
    response = request(namespace, _preload_content=False, _request_timeout=5, **selector)
    return list(json.loads(response.data)["items"])
