import re
from pathlib import Path

import click

from ops import downloads
from ops.kube import Cluster
from ops.process import Failure
from ops.project import VERSIONS
from ops.release import environments
from ops.upgrade.report import findings
from ops.upgrade.values import Chart

VERSION = re.compile(r"\d+\.\d+\.\d+[a-z0-9.-]*")


@click.command()
@click.option("--chart", help="A version of the official chart, or its archive. By default the pinned one.")
@click.option("--airflow", default=VERSIONS["airflow"], show_default=True)
@click.option("--env", type=environments.CHOICE, help="For the diff and dry run. With CONTEXT, production by default.")
@click.option("--context", help="A context of your kubeconfig for the dry run, in place of the local cluster.")
def main(chart: str | None, airflow: str, env: str | None, context: str | None) -> None:
    """Report what an upgrade would change or break. Changes nothing."""
    if not VERSION.fullmatch(airflow):
        raise Failure(f"AIRFLOW must be a version such as {VERSIONS['airflow']}, not {airflow}.")
    if chart and Path(chart).is_file():
        candidate = Chart.read(Path(chart))
    elif chart is None or VERSION.fullmatch(chart):
        candidate = Chart.read(downloads.chart(chart))
    else:
        raise Failure(f"CHART must be a version such as {VERSIONS['chart']['version']}, or a file. {chart} is neither.")

    click.echo(
        f"Chart {VERSIONS['chart']['version']} to {candidate.version}, Airflow {VERSIONS['airflow']} to {airflow}"
    )
    blocked = []
    for finding in findings(candidate, airflow, env or ("production" if context else "local"), Cluster(context)):
        click.echo(f"\n== {finding.title}{': BLOCKER' if finding.blocks else ''}\n{finding.text}")
        if finding.blocks:
            blocked.append(finding.title)
    if blocked:
        raise Failure(f"The upgrade is blocked. See above: {'; '.join(blocked)}.")
    click.echo("\nNo blocker.")
