import click

from ops.release import environments
from ops.release.branch import ReleaseBranch
from ops.release.files import as_files
from ops.release.render import render


@click.command()
@click.option("--env", type=environments.CHOICE, required=True)
def main(env: str) -> None:
    """Show what releasing the checkout would change."""
    branch = ReleaseBranch(env)
    click.echo(branch.diff(as_files(render(env))) or f"No change from {branch.name}.")
