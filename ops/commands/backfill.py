import click

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.process import Failure
from ops.runs.backfill import backfill


@click.command()
@click.option("--dag")
@click.option("--from", "first", envvar="OPS_FROM")
@click.option("--to", "last", envvar="OPS_TO")
def main(dag: str | None, first: str | None, last: str | None) -> None:
    """Run an interval pipeline over past days on the local cluster."""
    if not (dag and first and last):
        raise Failure("Name the pipeline and its days: make backfill DAG=id FROM=2026-03-01 TO=2026-03-03")
    with connect(Cluster()) as api:
        backfill(api, dag, first, last)
