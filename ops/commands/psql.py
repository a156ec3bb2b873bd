import os
import sys

import click

from ops.kube import Cluster
from ops.project import SERVICES_NAMESPACE


@click.command()
@click.option("--sql", help="Run this and exit.")
def main(sql: str | None) -> None:
    """Open psql on the local warehouse."""
    cluster = Cluster()
    cluster.get(f"/api/v1/namespaces/{SERVICES_NAMESPACE}/pods/warehouse-0")
    terminal = [] if sql else ["--stdin", f"--tty={sys.stdin.isatty()}"]
    psql = ["psql", "--username=warehouse", "--set=ON_ERROR_STOP=1", *([f"--command={sql}"] if sql else [])]
    command = cluster.kubectl_command("exec", "--namespace", SERVICES_NAMESPACE, *terminal, "warehouse-0", "--", *psql)
    os.execv(command[0], command)
