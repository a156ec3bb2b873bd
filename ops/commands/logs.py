import click

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.oncall.logs import show_logs
from ops.oncall.selection import API_TIMEOUT_SECONDS, Selection, selection_options


@click.command()
@selection_options
def main(context: str | None, dag: str | None, run: str | None, task: str | None) -> None:
    """Follow worker and job pods, and print the stored logs of tasks that have finished."""
    selection, cluster = Selection(dag, run, task), Cluster(context)
    with connect(cluster, API_TIMEOUT_SECONDS) as api:
        show_logs(cluster, api, selection)
