import click

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.oncall.finding import report
from ops.oncall.selection import API_TIMEOUT_SECONDS, Selection, selection_options
from ops.oncall.why import investigate


@click.command()
@selection_options
def main(context: str | None, dag: str | None, run: str | None, task: str | None) -> None:
    """Say why the latest failed or stuck task, or the one named, is so."""
    selection, cluster = Selection(dag, run, task), Cluster(context)
    with connect(cluster, API_TIMEOUT_SECONDS) as api:
        findings = investigate(cluster, api, selection)
    click.echo(report(findings, cluster) if findings else "Nothing has failed, and nothing is stuck.")
