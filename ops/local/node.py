"""The kind cluster's one node: creating it, its folders, and deleting it."""

import time
from pathlib import Path

from ops.kube import Cluster
from ops.process import Failure, run, step
from ops.project import CLUSTER_NAME, KUBECONFIG, VERSIONS
from ops.tools import tool

NODE = f"{CLUSTER_NAME}-control-plane"
DATA = "/var/etl"
# The user that writes each volume of charts/local-services.
FOLDER_OWNERS = {
    "logs": 50000,
    "backups": 50000,
    "landing": 10001,
    "metadata-db": 999,
    "warehouse": 999,
    "samples": 999,
}


def state() -> str:
    """Docker's word for it, such as running or exited; empty if there is no node."""
    return run("docker", "ps", "--all", "--filter", f"name=^{NODE}$", "--format", "{{.State}}").strip()


def execute(*command: str) -> str:
    return run("docker", "exec", NODE, *command)


def ensure() -> None:
    if (found := state()) and found != "running":
        with step("Starting the stopped cluster"):
            run("docker", "start", NODE)
    # The data folder is made last, so a node without it is an interrupted creation and holds nothing.
    if found and Path(DATA).name not in execute("ls", str(Path(DATA).parent)).split():
        delete()
        found = ""
    if found:
        _kind("export", "kubeconfig")
    else:
        with step("Creating the kind cluster"):
            config = Path(__file__).with_name("kind.yaml")
            _kind("create", "cluster", "--image", VERSIONS["images"]["node"], "--config", str(config))
    execute("sh", "-ec", "; ".join(f"install -d -o {user} {DATA}/{name}" for name, user in FOLDER_OWNERS.items()))
    _await_api()


def delete() -> None:
    _kind("delete", "cluster")
    KUBECONFIG.unlink(missing_ok=True)


def serve_samples(folder: Path) -> None:
    """Replace the files that the sample sources serve in place of generated data."""
    execute("find", f"{DATA}/samples", "-mindepth", "1", "-delete")
    for path in sorted(folder.glob("*.csv")):
        run("docker", "cp", "--follow-link", path.resolve(), f"{NODE}:{DATA}/samples/{path.name}")
    execute("chmod", "-R", "a+rX", f"{DATA}/samples")


def _kind(*arguments: str) -> None:
    run(tool("kind"), *arguments, "--name", CLUSTER_NAME, "--kubeconfig", KUBECONFIG)


def _await_api() -> None:
    cluster, deadline = Cluster(), time.monotonic() + 120
    while True:
        try:
            cluster.get("/api/v1/namespaces/default")
            return
        except Failure:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
