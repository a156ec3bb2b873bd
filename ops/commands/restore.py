from pathlib import Path

import click

from ops.backup.pod import database_pod
from ops.backup.restore import restore
from ops.kube import Cluster
from ops.process import Failure
from ops.project import LOCAL

STAGED = "/tmp/restore.tar"


@click.command()
@click.option("--file", help="A file from `make backup`, or the name of a backup in the cluster. Omit it to list both.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--context", help="A context of your kubeconfig, in place of the local cluster.")
def main(file: str | None, yes: bool, context: str | None) -> None:
    """Replace the metadata database with a backup."""
    with database_pod(Cluster(context)) as pod:
        stored = pod.stored_backups()
        if file in stored:
            pod.execute("cp", f"/backups/{file}", STAGED)
        elif file and Path(file).is_file():
            pod.upload(Path(file), STAGED)
        else:
            saved = sorted(map(str, LOCAL.glob("backups/*.tar")))
            listing = "\n  ".join(["Backups, for make restore FILE=<name>:", *([*stored, *saved] or ["none"])])
            if file:
                raise Failure(f"{file} is neither a file nor a backup in the cluster. {listing}")
            click.echo(listing)
            return
        restore(pod, STAGED, ask=not yes)
