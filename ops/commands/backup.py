from datetime import UTC, datetime
from pathlib import Path

import click

from ops.backup.pod import database_pod
from ops.kube import Cluster
from ops.process import Failure, step
from ops.project import LOCAL


@click.command()
@click.option("--out", type=click.Path(path_type=Path), help="The file to write. By default, one in .local/backups.")
@click.option("--context", help="A context of your kubeconfig, in place of the local cluster.")
def main(out: Path | None, context: str | None) -> None:
    """Save the metadata database with its Fernet key, and verify the dump."""
    if out is None or out.is_dir():
        out = (out or LOCAL / "backups") / f"airflow-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.tar"
    if out.exists():
        raise Failure(f"{out} exists. Name another file.")
    with database_pod(Cluster(context)) as pod, step("Dumping and verifying the database"):
        pod.script("backup", "/tmp/backup.tar")
        pod.download("/tmp/backup.tar", out)
    click.echo(f"Saved {out} ({out.stat().st_size / 1e6:.1f} MB). It holds the Fernet key: keep it as a secret.")
