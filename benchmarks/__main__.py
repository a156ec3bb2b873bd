"""`make bench`: each benchmark in turn, in a process of its own."""

import subprocess
import sys

import click

BENCHMARKS = ("loads", "paging", "steps")


@click.command()
@click.option("--only", type=click.Choice(BENCHMARKS))
def main(only: str | None) -> None:
    """The steps come last, since their cluster would take CPU from the others."""
    for name in [only] if only else BENCHMARKS:
        click.echo(f"\n## {name.capitalize()}\n")
        if status := subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            sys.exit(status)


main(auto_envvar_prefix="OPS")
