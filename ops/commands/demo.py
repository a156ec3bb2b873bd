import re
import signal
from contextlib import ExitStack
from pathlib import Path

import click

from ops.demo.plan import run_pipelines
from ops.demo.processes import interrupt_once
from ops.demo.report import print_failed_logs, print_tables
from ops.demo.stack import local_stack
from ops.process import Failure, step


@click.command()
@click.option("--dag")
@click.option("--ui", is_flag=True)
@click.option("--samples", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(dag: str | None, ui: bool, samples: Path | None) -> None:
    """Run the pipelines on Airflow and an embedded PostgreSQL, without Docker."""
    interrupt_once()
    with ExitStack() as cleanup:
        with step("Starting Airflow, PostgreSQL and the sample sources"):
            stack = cleanup.enter_context(local_stack(samples))
        access = f"Airflow: {stack.url}  (user admin, password {stack.password})\nWarehouse: {stack.warehouse_dsn}"
        if ui:
            click.echo(access)
        try:
            run_pipelines(stack, dag)
            print_tables(stack.warehouse_dsn)
            click.echo("\nEvery run succeeded. Sources for which you have set no key served sample data.")
        except Failure as failure:
            print_failed_logs(stack.api)
            # `make why` and `make rerun` ask the cluster, which knows nothing of these runs.
            message = re.sub(r"(\n  More: make why|\. To repair: make rerun) .*", "", failure.message)
            if not ui:
                raise Failure(message) from None
            Failure(message).show()
        if ui:
            click.echo(f"\n{access}\nCtrl-C stops both and deletes their data.")
            signal.pause()
