"""ArgoCD and a git server on kind, deploying the local environment as production is deployed."""

import json
import re
import time
from pathlib import Path
from string import Template

import click
import yaml

from ops import downloads
from ops.kube import Cluster, Json
from ops.local import loading
from ops.local.startup import Startup
from ops.local.sync import forget_failed_migration
from ops.process import Failure, step
from ops.project import AIRFLOW_NAMESPACE, KUBECONFIG, SERVICES_NAMESPACE
from ops.release import argocd
from ops.release.branch import ReleaseBranch

NAMESPACE = "argocd"
GIT_URL = f"git://git.{NAMESPACE}/platform.git"
TIMEOUT_SECONDS = 900


def is_installed() -> bool:
    return KUBECONFIG.exists() and argocd.application(Cluster()) is not None


def install(cluster: Cluster) -> None:
    text = downloads.argocd_manifest().read_text().replace("imagePullPolicy: Always", "imagePullPolicy: IfNotPresent")
    images = sorted(set(re.findall(r"^ +image: (\S+)$", text, re.MULTILINE)))
    loading.load(images)
    git_server = Template(Path(__file__).with_name("git-server.yaml").read_text())
    text += "\n---\n" + git_server.substitute(image=next(image for image in images if "/argocd:" in image))
    manifests = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}},
        *(each for each in yaml.load_all(text, yaml.CSafeLoader) if "applicationset" not in each["metadata"]["name"]),
    ]
    apply = ("apply", "--server-side", "--force-conflicts", "--namespace", NAMESPACE, "--filename", "-")
    with step("Installing ArgoCD and a git server"):
        cluster.kubectl(*apply, stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests}))
        cluster.kubectl("rollout", "status", "deployment,statefulset", "--namespace", NAMESPACE, "--timeout=5m")
    cluster.kubectl(*apply, stdin=argocd.project_and_application("local", GIT_URL))


def deploy(cluster: Cluster, branch: ReleaseBranch) -> None:
    """Push the branch, and follow ArgoCD until its head is Synced and Healthy."""
    words = cluster.kubectl_command("exec", "--stdin", "--namespace", NAMESPACE, "deployment/git", "--")
    kubectl = " ".join(word.replace("%", "%%").replace(" ", "% ") for word in words)
    remote = f"ext::{kubectl} git %s /git/platform.git"
    branch.git("-c", "protocol.ext.allow=user", "push", "--quiet", "--force", "--no-verify", remote, branch.ref)

    forget_failed_migration(cluster)
    commit = branch.git("rev-parse", branch.ref)
    startup = Startup(cluster, (SERVICES_NAMESPACE, AIRFLOW_NAMESPACE))
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with step(f"ArgoCD is syncing {branch.name} at {commit[:7]}"):
        while (app := argocd.application(cluster)) and not is_settled(app, commit):
            status = app.get("status", {})
            # Left alone, ArgoCD looks at git every few minutes.
            if status.get("sync", {}).get("revision") != commit:
                argocd.patch(cluster, app, {"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}})
            if news := startup.news():
                click.echo(f"  {news}", err=True)
            if time.monotonic() > deadline:
                said = [
                    each.get("message", "")
                    for each in (status.get("operationState", {}), *status.get("conditions", ()))
                ]
                raise Failure("\n  ".join([f"Not Synced and Healthy after {TIMEOUT_SECONDS} s. ArgoCD says:", *said]))
            time.sleep(3)
    if app is None:
        raise Failure("The Application was deleted. `make argocd` creates it again.")
    click.echo(f"{app['metadata']['name']} is Synced and Healthy.")


def is_settled(app: Json, commit: str) -> bool:
    status = app.get("status", {})
    sync = status.get("sync", {})
    found = sync.get("revision"), sync.get("status"), status.get("health", {}).get("status")
    return found == (commit, "Synced", "Healthy") and "operation" not in app
