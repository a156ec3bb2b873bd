"""A restore: check the file, ask, stop Airflow, replace the database, and start Airflow again."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import click

from ops.backup.pod import CORE, JOBS, DatabasePod, migration_job
from ops.kube import ApiError, Cluster, Json
from ops.process import Failure, step
from ops.project import AIRFLOW_NAMESPACE
from ops.release import argocd

APPS = f"/apis/apps/v1/namespaces/{AIRFLOW_NAMESPACE}"
CONTROL_PLANE = "tier=airflow,component in (api-server,scheduler,dag-processor,triggerer)"
FERNET_SECRET, FERNET_KEY = "airflow-fernet-key", "fernet-key"
STOP_SECONDS = 300

OTHER_SCHEMA = """\
The backup's schema is not that of the deployed Airflow, whose pods will not start until you do one of these:
  go back:     revert the upgrade in git, then `make release` (with helmfile, sync)
  go forward:  kubectl -n airflow delete job {job}, which ArgoCD (or a helmfile sync) runs again"""


def restore(pod: DatabasePod, file: str, ask: bool) -> None:
    cluster = pod.cluster
    with step("Verifying the backup"):
        incoming, current = pod.script("verify", file), pod.script("revisions")
    keys = _fernet_keys(cluster, pod.execute("tar", "--extract", "--to-stdout", "--file", file, FERNET_KEY))
    _confirm(cluster, ask)

    with argocd.suspended(cluster), _airflow_stopped(cluster):
        if current:
            undo = f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.tar"
            with step(f"Saving the present database as {undo}"):
                pod.script("backup", f"/backups/{undo}")
        if keys:
            cluster.request("PATCH", f"{CORE}/secrets/{FERNET_SECRET}", {"stringData": {FERNET_KEY: keys}})
        with step("Restoring"):
            pod.script("restore", file)
        job = migration_job(cluster)
        # Running a Job that has succeeded would migrate an older backup forward, and undo a rollback.
        undecided = bool(current) and incoming != current and bool(job["status"].get("succeeded"))
        if not undecided:
            _run_again(cluster, job)
    click.echo("Restored.")
    starting = f"Airflow is starting again. To see when it is ready: make status {cluster.make_option}".strip()
    click.echo(OTHER_SCHEMA.format(job=job["metadata"]["name"]) if undecided else starting)


def _fernet_keys(cluster: Cluster, saved: str) -> str | None:
    """The Secret's new value, if it lacks a key of the backup. Airflow encrypts with the first and tries them all."""
    keys = (cluster.secret(AIRFLOW_NAMESPACE, FERNET_SECRET) or {})[FERNET_KEY].strip().split(",")
    missing = [key for key in saved.split(",") if key not in keys]
    if not missing:
        return None
    if cluster.find(f"/apis/external-secrets.io/v1/namespaces/{AIRFLOW_NAMESPACE}/externalsecrets/{FERNET_SECRET}"):
        raise Failure(
            f"The backup was made with another Fernet key; nothing was changed. In your secret store, add a comma and "
            f"the file {FERNET_KEY} from the backup (a tar) to {FERNET_SECRET}. Restore once that Secret has refreshed."
        )
    return ",".join([*keys, *missing])


def _confirm(cluster: Cluster, ask: bool) -> None:
    click.echo(f"This stops Airflow on {cluster.context}, and replaces its run history with the backup's.")
    workers = cluster.get(f"{CORE}/pods", labelSelector="airflow-worker", fieldSelector="status.phase=Running")["items"]
    if workers:
        click.echo(f"Running steps will be interrupted: {len(workers)} now.")
    if argocd.owns(cluster) and not argocd.application(cluster):
        click.echo("An ArgoCD elsewhere deploys this cluster. Turn off its automated sync first.")
    if ask:
        click.confirm("Go on? (YES=1 skips this question)", abort=True)


@contextmanager
def _airflow_stopped(cluster: Cluster) -> Iterator[None]:
    with ExitStack() as restart:
        with step("Stopping Airflow"):
            for kind in ("deployments", "statefulsets"):
                for workload in cluster.get(f"{APPS}/{kind}", labelSelector=CONTROL_PLANE)["items"]:
                    scale = f"{APPS}/{kind}/{workload['metadata']['name']}/scale"
                    before = {"spec": {"replicas": workload["spec"]["replicas"]}}
                    restart.callback(cluster.request, "PATCH", scale, before)
                    cluster.request("PATCH", scale, {"spec": {"replicas": 0}})
            deadline = time.monotonic() + STOP_SECONDS
            alive = {"labelSelector": CONTROL_PLANE, "fieldSelector": "status.phase!=Failed,status.phase!=Succeeded"}
            while pods := cluster.get(f"{CORE}/pods", **alive)["items"]:
                if time.monotonic() > deadline:
                    raise Failure(f"{pods[0]['metadata']['name']} did not stop. The database was not changed.")
                time.sleep(1)
        yield


def _run_again(cluster: Cluster, job: Json) -> None:
    """Lifts a refused downgrade, and gives the restored users this cluster's passwords."""
    metadata = {key: job["metadata"].get(key) for key in ("name", "labels", "annotations")}
    spec = {key: value for key, value in job["spec"].items() if key != "selector"}
    spec["template"]["metadata"] = {"labels": {"app.kubernetes.io/name": "migration"}}
    cluster.request("DELETE", f"{JOBS}/{metadata['name']}", propagationPolicy="Background")
    try:
        cluster.request("POST", JOBS, {"metadata": metadata, "spec": spec})
    except ApiError as error:
        if error.status != 409:  # ArgoCD was quicker.
            raise
