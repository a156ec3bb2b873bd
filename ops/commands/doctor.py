import click

from ops.local import host


@click.command()
def main() -> None:
    """Check that this machine can run the cluster."""
    if not host.check():
        click.echo("Docker, memory, disk, inotify limits and the UI's port are all fine.")
