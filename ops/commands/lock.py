import hashlib

import click

from ops import downloads
from ops.bootstrap import LOCKS
from ops.locks import resolve
from ops.process import step
from ops.project import ROOT, VERSIONS


@click.command()
@click.option("--upgrade", is_flag=True, help="Move every package to its newest allowed version.")
def main(upgrade: bool) -> None:
    """Bring the Python locks and the chart's digest in line with versions.yaml and pyproject.toml."""
    with step(f"Locking the Python packages for Airflow {VERSIONS['airflow']}"):
        for name, text in resolve(VERSIONS["airflow"], upgrade).items():
            LOCKS[name].write_text(text)

    pinned = VERSIONS["chart"]["sha256"]
    found = hashlib.sha256(downloads.chart(checked=False).read_bytes()).hexdigest()
    if found != pinned:
        versions = ROOT / "versions.yaml"
        versions.write_text(versions.read_text().replace(pinned, found))
        click.echo(f"The chart's digest is now {found}. Compare it with the release's before you commit.")
