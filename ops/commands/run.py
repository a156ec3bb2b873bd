import click

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.process import Failure
from ops.runs.start import parse_conf, run_dags


@click.command()
@click.option("--dag")
@click.option("--conf")
def main(dag: str | None, conf: str | None) -> None:
    """Start a run on the local cluster and follow it."""
    if not dag:
        raise Failure("Name the pipeline: make run DAG=id [CONF=json]")
    parsed_conf = parse_conf(conf) if conf else None
    with connect(Cluster()) as api:
        run_dags(api, [dag], parsed_conf)
