from pathlib import Path

import click

from ops.release import environments
from ops.release.files import as_files, write
from ops.release.render import render


@click.command()
@click.option("--env", type=environments.CHOICE, required=True)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A new folder, or an earlier render.")
def main(env: str, out: Path) -> None:
    """Write what helmfile would apply, a file an object."""
    files = as_files(render(env))
    write(files, out)
    click.echo(f"Wrote {len(files)} objects to {out}.")
