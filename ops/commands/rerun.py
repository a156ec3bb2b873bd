import click

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.process import Failure
from ops.runs.rerun import rerun


@click.command()
@click.option("--dag")
@click.option("--run")
@click.option("--task")
@click.option("--dry-run", type=bool, default=False)
@click.option("--context")
def main(dag: str | None, run: str | None, task: str | None, dry_run: bool, context: str | None) -> None:
    """Clear a run's failed tasks and the runs that waited on them, and follow them."""
    if not dag:
        raise Failure("Name the pipeline: make rerun DAG=id [RUN=id] [TASK=id] [DRY_RUN=1]")
    cluster = Cluster(context)
    with connect(cluster) as api:
        rerun(api, dag, run, task, dry_run, cluster.make_option)
