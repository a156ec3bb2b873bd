"""A short-lived pod beside the metadata database, which is seldom reachable from outside the cluster."""

import hashlib
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ops.kube import Cluster, Json
from ops.process import Failure, step
from ops.project import AIRFLOW_NAMESPACE

CORE = f"/api/v1/namespaces/{AIRFLOW_NAMESPACE}"
JOBS = f"/apis/batch/v1/namespaces/{AIRFLOW_NAMESPACE}/jobs"
START_SECONDS = 300
# The pod ends by itself if this command is killed.
LIFETIME_SECONDS = 6 * 3600


@dataclass(frozen=True)
class DatabasePod:
    cluster: Cluster
    name: str

    def execute(self, *command: str, stdout: IO[bytes] | None = None) -> str:
        done = subprocess.run(
            self._exec(self.name, "--", *command),
            stdin=subprocess.DEVNULL,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        if done.returncode:
            raise Failure(done.stderr.partition("command terminated with exit code")[0].strip() or done.stderr)
        return (done.stdout or "").strip()

    def _exec(self, *arguments: str) -> list[str]:
        return self.cluster.kubectl_command("exec", "--namespace", AIRFLOW_NAMESPACE, *arguments)

    def script(self, *arguments: str) -> str:
        """See charts/migration/files/database.sh."""
        return self.execute("bash", "/scripts/database.sh", *arguments)

    def stored_backups(self) -> list[str]:
        return sorted(self.execute("find", "/backups", "-maxdepth", "1", "-name", "*.tar", "-printf", r"%f\n").split())

    def upload(self, source: Path, target: str) -> None:
        """Closing an exec's input can lose its last bytes, so it stays open and the pod reads an exact count."""
        receive = ("sh", "-c", 'head --bytes "$1" >"$2"', "-", str(source.stat().st_size), target)
        command = self._exec("--stdin", self.name, "--", *receive)
        try:
            with source.open("rb") as file, subprocess.Popen(command, stdin=subprocess.PIPE) as kubectl:
                assert kubectl.stdin
                shutil.copyfileobj(file, kubectl.stdin)
                kubectl.stdin.flush()
                kubectl.wait()
        except OSError as error:
            raise Failure(f"Could not send {source}: {error.strerror}") from None
        if kubectl.returncode:
            raise Failure(f"Could not send {source}; the cause is above.")

    def download(self, source: str, target: Path) -> None:
        """The target appears only when it is whole, and only its owner can read it."""
        partial = target.with_name(f"{target.name}.partial")
        try:
            target.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            partial.unlink(missing_ok=True)
            file = os.fdopen(os.open(partial, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "w+b")
        except OSError as error:
            raise Failure(f"Cannot write {target}: {error.strerror}") from None
        try:
            with file:
                self.execute("cat", source, stdout=file)
                file.seek(0)
                if not self.execute("sha256sum", source).startswith(hashlib.file_digest(file, "sha256").hexdigest()):
                    raise Failure("The backup was damaged on its way here, and was not kept. Try again.")
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def migration_job(cluster: Cluster) -> Json:
    jobs = cluster.get(JOBS, labelSelector="app.kubernetes.io/name=migration")["items"]
    if not jobs:
        raise Failure(f"{cluster.context} has no migration Job to take the database's settings from. Deploy first.")
    return dict(max(jobs, key=lambda job: job["metadata"]["creationTimestamp"]))


@contextmanager
def database_pod(cluster: Cluster) -> Iterator[DatabasePod]:
    """The migration Job's `backup` container, kept idle: the same image, script, Secrets and volume."""
    spec = migration_job(cluster)["spec"]["template"]["spec"]
    container = next(each for each in spec.pop("initContainers") if each["name"] == "backup")
    mounted = {mount["name"] for mount in container["volumeMounts"]}
    spec |= {
        "containers": [container | {"command": ["sleep", str(LIFETIME_SECONDS)]}],
        "volumes": [volume for volume in spec["volumes"] if volume["name"] in mounted],
        "terminationGracePeriodSeconds": 1,
    }
    created = cluster.request("POST", f"{CORE}/pods", {"metadata": {"generateName": "database-tools-"}, "spec": spec})
    name = created["metadata"]["name"]
    try:
        with step("Starting a pod beside the database"):
            _await_start(cluster, name)
        yield DatabasePod(cluster, name)
    finally:
        cluster.request("DELETE", f"{CORE}/pods/{name}")


def _await_start(cluster: Cluster, name: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while (pod := cluster.get(f"{CORE}/pods/{name}"))["status"]["phase"] != "Running":
        cause = cluster.explain(pod)
        if (cause and cause.fatal) or time.monotonic() > deadline:
            raise Failure(f"The pod {name} did not start: {cause or pod['status']['phase']}")
        time.sleep(0.5)
