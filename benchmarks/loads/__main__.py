import statistics
import tempfile
from pathlib import Path

import click

from benchmarks.loads.scenarios import MILLION, SCENARIOS, Bench
from benchmarks.loads.tools import TOOLS, Measurement, install_peers
from ops.embedded_postgres import embedded_postgres
from ops.process import step


@click.command()
@click.option("--only", multiple=True, type=click.Choice([*SCENARIOS, "scale"]), help="Default: all of them.")
@click.option("--rounds", default=3, envvar="OPS_ROUNDS", type=click.IntRange(min=1), show_default=True)
def main(only: tuple[str, ...], rounds: int) -> None:
    """Load CSV into PostgreSQL (default settings, fsync on) with each tool, and print Markdown tables."""
    chosen = only or (*SCENARIOS, "scale")
    with embedded_postgres(durable=True) as server, tempfile.TemporaryDirectory() as folder:
        bench = Bench(server, Path(folder))
        if names := [name for name in chosen if name in SCENARIOS]:
            with step("Installing the peers"):
                install_peers()
            _print_comparison(names, rounds, bench)
        if "scale" in chosen:
            _print_scale(bench)


def _print_comparison(names: list[str], rounds: int, bench: Bench) -> None:
    click.echo(f"Seconds as median (least to most) of {rounds} runs, and the process's peak memory.\n")
    click.echo(f"| Load | {' | '.join(TOOLS)} | Fastest peer ÷ etl-jobs |\n{'|---' * (len(TOOLS) + 2)}|")
    for name in names:
        results = list(bench.compare(SCENARIOS[name], rounds).values())
        ours, *peers = (statistics.median(run.seconds for run in runs) for runs in results)
        click.echo(f"| {SCENARIOS[name].title} | {' | '.join(map(_summary, results))} | {min(peers) / ours:.2f} |")


def _print_scale(bench: Bench) -> None:
    click.echo("\n| Rows | Seconds | Seconds a million | Peak memory, MB |\n|---|---|---|---|")
    for millions in (1, 3, 10):
        seconds, megabytes = bench.scale(millions)
        click.echo(f"| {millions * MILLION:,} | {seconds:.2f} | {seconds / millions:.2f} | {megabytes:.0f} |")


def _summary(runs: list[Measurement]) -> str:
    seconds = [run.seconds for run in runs]
    memory = max(run.peak_megabytes for run in runs)
    return f"{statistics.median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f}), {memory:.0f} MB"


if __name__ == "__main__":
    main()
