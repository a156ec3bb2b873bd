"""Worker and job pods, as the Kubernetes API knows them."""

from collections.abc import Iterator
from dataclasses import dataclass

from urllib3.exceptions import HTTPError

from ops.airflow_api import Json
from ops.kube import Cluster
from ops.oncall import log_lines
from ops.oncall.together import for_each
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE
from pod_causes import Cause
from pod_causes.steps import Step

_SELECTORS = {AIRFLOW_NAMESPACE: "airflow-worker", JOBS_NAMESPACE: "app.kubernetes.io/name=etl-job"}


@dataclass(frozen=True)
class TaskPod:
    cluster: Cluster
    json: Json
    step: Step

    @property
    def name(self) -> str:
        return str(self.json["metadata"]["name"])

    @property
    def role(self) -> str:
        return "job" if self.json["metadata"]["namespace"] == JOBS_NAMESPACE else "worker"

    @property
    def phase(self) -> str:
        return str(self.json["status"].get("phase", "Pending"))

    @property
    def is_live(self) -> bool:
        return self.phase in ("Pending", "Running")

    @property
    def created(self) -> str:
        return str(self.json["metadata"]["creationTimestamp"])

    def cause(self) -> Cause | None:
        return self.cluster.explain(self.json)

    def records(self, **query: object) -> Iterator[Json]:
        """The pod's log. It ends early, or is empty, if the pod has gone or has not started."""
        path = f"/api/v1/namespaces/{self.json['metadata']['namespace']}/pods/{self.name}/log"
        try:
            yield from map(log_lines.parse, self.cluster.stream(path, container="base", **query))
        except (Failure, HTTPError):
            return


def task_pods(cluster: Cluster) -> list[TaskPod]:
    """Oldest first."""
    listed = for_each(lambda namespace: list_pods(cluster, namespace, _SELECTORS[namespace]), _SELECTORS)
    found = [TaskPod(cluster, pod, step) for pods in listed for pod in pods if (step := Step.of_pod(pod))]
    return sorted(found, key=lambda pod: pod.created)


def list_pods(cluster: Cluster, namespace: str, selector: str) -> list[Json]:
    return list(cluster.get(f"/api/v1/namespaces/{namespace}/pods", labelSelector=selector)["items"])
