"""The environment's Application: its manifests, who owns a cluster, and pausing its sync."""

from collections.abc import Iterator
from contextlib import contextmanager

from ops import helmfile
from ops.kube import ApiError, Cluster, Json
from ops.process import run
from ops.project import JOBS_NAMESPACE
from ops.release.branch import ReleaseBranch
from ops.release.render import WAVE
from ops.tools import tool

API = "/apis/argoproj.io/v1alpha1"


def project_and_application(environment: str, git_url: str) -> str:
    values = {"environment": environment, "gitUrl": git_url, "branch": ReleaseBranch(environment).name}
    settings = [f"--set-literal={name}={value}" for name, value in values.items()]
    return run(tool("helm"), "template", "gitops", *settings, env=helmfile.ENV)


def owns(cluster: Cluster) -> bool:
    namespace = cluster.find(f"/api/v1/namespaces/{JOBS_NAMESPACE}")
    return namespace is not None and WAVE in namespace["metadata"].get("annotations", {})


def application(cluster: Cluster) -> Json | None:
    """None if ArgoCD is not in this cluster, or does not deploy the platform."""
    try:
        found = cluster.get(f"{API}/applications", labelSelector="app.kubernetes.io/part-of=airflow-etl-platform")
    except ApiError as error:
        if error.status == 404:
            return None
        raise
    return next(iter(found["items"]), None)


def patch(cluster: Cluster, app: Json, change: Json) -> None:
    metadata = app["metadata"]
    cluster.request("PATCH", f"{API}/namespaces/{metadata['namespace']}/applications/{metadata['name']}", change)


@contextmanager
def suspended(cluster: Cluster) -> Iterator[None]:
    """Keep self-heal from undoing a change made by hand. A sync that is already off stays off."""
    app = application(cluster)
    automated = app["spec"].get("syncPolicy", {}).get("automated") if app else None
    if app is None or automated is None:
        yield
        return
    patch(cluster, app, {"spec": {"syncPolicy": {"automated": {"enabled": False}}}})
    try:
        yield
    finally:
        patch(cluster, app, {"spec": {"syncPolicy": {"automated": {"enabled": automated.get("enabled")}}}})
