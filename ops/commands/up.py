from pathlib import Path

import click

from ops import helmfile
from ops.images import images
from ops.local import node
from ops.local.platform import prepare
from ops.local.sync import sync
from ops.process import step
from ops.project import UI_URL

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
WELCOME = f"""
Airflow is at {UI_URL}. Log in as admin, with the password from:
  make secret NAME=airflow-admin KEY=password SHOW=1

Try next:
  make run DAG=seoul_corona
  make psql SQL='select count(*) from raw_data.corona_cases'
  make status"""


@click.command()
@click.option("--samples", type=FOLDER, help="Serve each <service>.csv of this folder from now on.")
@click.option("--extra-dags", type=FOLDER, help="Deploy this folder's DAG files too, until the next `make up`.")
def main(samples: Path | None, extra_dags: Path | None) -> None:
    """Create the platform on kind, or bring it in line with the checkout."""
    built = images(extra_dags=extra_dags)
    values = helmfile.state_values(built)
    cluster = prepare(built)
    if samples:
        node.serve_samples(samples)
    with step("Deploying with helmfile"):
        sync(cluster, values)
    click.echo(WELCOME)
