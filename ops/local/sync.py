"""Running `helmfile sync` on kind, showing what it waits for and stopping at a pod that will never start."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import click
import yaml

from ops import helmfile
from ops.kube import Cluster
from ops.local.startup import Startup
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE, LOCAL, SERVICES_NAMESPACE

NAMESPACES = (SERVICES_NAMESPACE, AIRFLOW_NAMESPACE)


def sync(cluster: Cluster, values: Mapping[str, Any]) -> None:
    remembered = LOCAL / "helmfile/built.yaml"
    remembered.parent.mkdir(exist_ok=True)
    remembered.write_text(yaml.safe_dump(dict(values)))
    _forget_interrupted_releases(cluster)
    forget_failed_migration(cluster)

    startup = Startup(cluster, NAMESPACES)
    with helmfile.command("local", values, "sync") as command, tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            command, env=os.environ | helmfile.ENV, stdout=output, stderr=output, process_group=0
        )
        try:
            while not _ends_within(process, seconds=3):
                if news := startup.news():
                    click.echo(f"  {news}", err=True)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            output.seek(0)
            raise Failure(f"helmfile failed:\n{_errors(output.read())}")


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _errors(output: str) -> str:
    """Helm's own words, without helmfile's account of the command line."""
    _, found, rest = output.partition("STDERR:\n")
    return (rest.partition("COMBINED OUTPUT:")[0] if found else output[-3000:]).strip()


def _forget_interrupted_releases(cluster: Cluster) -> None:
    """Helm refuses to touch a release while its record says that an earlier run is still at work."""
    pending = "owner=helm,status in (pending-install,pending-upgrade,pending-rollback)"
    for namespace in NAMESPACES:
        cluster.request("DELETE", f"/api/v1/namespaces/{namespace}/secrets", labelSelector=pending)


def forget_failed_migration(cluster: Cluster) -> None:
    """A Job that has given up stays Failed, whatever has been fixed since. The next sync creates it again."""
    jobs = f"/apis/batch/v1/namespaces/{AIRFLOW_NAMESPACE}/jobs"
    for job in cluster.get(jobs, labelSelector="app.kubernetes.io/name=migration")["items"]:
        if any(condition["type"] == "Failed" for condition in job["status"].get("conditions", ())):
            cluster.request("DELETE", f"{jobs}/{job['metadata']['name']}", propagationPolicy="Background")
