import statistics
import tempfile
from pathlib import Path

import click

from benchmarks.loads.scenarios import MILLION, SCENARIOS, compare, scale
from benchmarks.loads.tools import TOOLS, Measurement, install_peers
from ops.embedded_postgres import Postgres, embedded_postgres
from ops.process import step


@click.command()
@click.option("--only", multiple=True, type=click.Choice([*SCENARIOS, "scale"]), help="Default: all of them.")
@click.option("--rounds", default=3, type=click.IntRange(min=1), show_default=True)
def main(only: tuple[str, ...], rounds: int) -> None:
    """Load CSV into PostgreSQL (default settings, fsync on) with each tool, and print Markdown tables."""
    chosen = only or (*SCENARIOS, "scale")
    with embedded_postgres(durable=True) as server, tempfile.TemporaryDirectory() as folder:
        if names := [name for name in chosen if name in SCENARIOS]:
            with step("Installing the peers"):
                install_peers()
            _print_comparison(names, rounds, server, Path(folder))
        if "scale" in chosen:
            _print_scale(server, Path(folder))


def _print_comparison(names: list[str], rounds: int, server: Postgres, folder: Path) -> None:
    click.echo(f"Seconds as median (least to most) of {rounds} runs, and the process's peak memory.\n")
    click.echo(f"| Load | {' | '.join(TOOLS)} | Fastest peer ÷ etl-jobs |\n{'|---' * (len(TOOLS) + 2)}|")
    for name in names:
        results = list(compare(SCENARIOS[name], rounds, server, folder).values())
        ours, *peers = (statistics.median(run.seconds for run in runs) for runs in results)
        click.echo(f"| {SCENARIOS[name].title} | {' | '.join(map(_summary, results))} | {min(peers) / ours:.2f} |")


def _print_scale(server: Postgres, folder: Path) -> None:
    click.echo("\n| Rows | Seconds | Seconds a million | Peak memory, MB |\n|---|---|---|---|")
    for rows, run in scale([MILLION, 3 * MILLION, 10 * MILLION], server, folder):
        click.echo(f"| {rows:,} | {run.seconds:.2f} | {run.seconds * MILLION / rows:.2f} | {run.peak_megabytes:.0f} |")


def _summary(runs: list[Measurement]) -> str:
    seconds = [run.seconds for run in runs]
    memory = max(run.peak_megabytes for run in runs)
    return f"{statistics.median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f}), {memory:.0f} MB"


if __name__ == "__main__":
    main()
