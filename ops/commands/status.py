import click

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.oncall.selection import API_TIMEOUT_SECONDS, context_option
from ops.oncall.status import status


@click.command()
@context_option
def main(context: str | None) -> None:
    """Show health, steps in flight, recent failures and each table's last load."""
    cluster = Cluster(context)
    with connect(cluster, API_TIMEOUT_SECONDS) as api:
        click.echo(status(cluster, api))
