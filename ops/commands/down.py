import click

from ops.images import LOCAL_REGISTRY
from ops.local import node
from ops.local.secrets import OWN_VALUES
from ops.process import run, step
from ops.project import ROOT


@click.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
def main(yes: bool) -> None:
    """Delete the kind cluster, everything in it, and the images built for it."""
    click.echo("This deletes the local cluster and its data: the warehouse, run history, logs, landing files and keys.")
    if not yes:
        click.confirm("Go on?", abort=True)
    with step("Deleting the cluster"):
        node.delete()
    if built := run("docker", "image", "ls", "--format", "{{.Repository}}:{{.Tag}}", f"{LOCAL_REGISTRY}/*").split():
        run("docker", "image", "rm", *built)
    if OWN_VALUES.exists():
        click.echo(f"The values that you gave `make secret` stay in {OWN_VALUES.relative_to(ROOT)}.")
