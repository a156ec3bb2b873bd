"""Runs each workload on each side in turn, on one kind cluster, and prints Markdown tables."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from benchmarks.steps import runs, stock, usage
from benchmarks.steps.drawing import draw
from benchmarks.steps.pods import PodRecorder
from benchmarks.steps.runs import PARTS, Timing
from ops import helmfile
from ops.airflow_api import AirflowApi, connect
from ops.images import Image, images
from ops.kube import Cluster
from ops.local.platform import prepare
from ops.local.secrets import refuse_real_services
from ops.local.sync import sync
from ops.process import step
from ops.project import AIRFLOW_NAMESPACE, ROOT

STOCK, OURS, FLOOR = "Stock", "This platform", "Bare pod"
CHART = ROOT / "docs/images/step-time.svg"


@dataclass(frozen=True)
class Workload:
    title: str
    dag_id: str
    steps: int
    is_chain: bool = False
    has_floor: bool = True


CHAIN = Workload("Chain of 5", "bench_chain", 5, is_chain=True)
WIDE = Workload("Fan-out of 40", "bench_fan_40", 40)
WORKLOADS = (
    CHAIN,
    Workload("Fan-out of 8", "bench_fan_8", 8),
    WIDE,
    Workload("seoul_corona", "seoul_corona", 4, has_floor=False),
)
Results = dict[Workload, dict[str, list[Timing]]]


@click.command()
@click.option("--rounds", type=click.IntRange(1), default=3)
def main(rounds: int) -> None:
    built = images(extra_dags=Path(__file__).with_name("dags"))
    cluster = prepare(built)
    refuse_real_services(cluster)
    with step("Deploying with helmfile"):
        sync(cluster, helmfile.state_values(built))
    with connect(cluster, timeout=120) as ours, stock.stock_airflow(cluster, built["airflow"]) as theirs:
        airflows = {STOCK: theirs, OURS: ours}
        with step("Measuring a running step's memory, which also warms both sides up"):
            memory = _step_memory(cluster, airflows)
        results = _time_workloads(cluster, airflows, built["jobs"], rounds)
        with step("Measuring both at rest"):
            idle = usage.idle(cluster, {STOCK: stock.NAMESPACE, OURS: AIRFLOW_NAMESPACE}, seconds=120)
    _print_times(results)
    cpu = {
        side: statistics.median(run.cpu_seconds for run in runs) / WIDE.steps for side, runs in results[WIDE].items()
    }
    _print_table(
        "Cost",
        [
            _row("CPU seconds a step, whole machine", cpu),
            _row("Peak memory of a running step, MiB", memory, digits=0),
            _row("Idle CPU, cores", {side: figures.cores for side, figures in idle.items()}),
            _row("Idle memory, MiB", {side: figures.mebibytes for side, figures in idle.items()}, digits=0),
        ],
    )
    means = {
        side: [statistics.mean(part) for part in zip(*(parts for run in runs for parts in run.steps), strict=True)]
        for side, runs in results[CHAIN].items()
    }
    rows = [_row(name, {side: parts[index] for side, parts in means.items()}) for index, name in enumerate(PARTS)]
    _print_table("A chained step, mean seconds", rows)
    CHART.write_text(draw(PARTS, means))


def _step_memory(cluster: Cluster, airflows: Mapping[str, AirflowApi]) -> dict[str, float]:
    started = {side: runs.start(api, "bench_hold") for side, api in airflows.items()}
    # Late in the step's 30 s, since the kubelet's figures are up to 15 s old.
    time.sleep(30)
    memory = {side: usage.peak_mebibytes(cluster, run["dag_run_id"]) for side, run in started.items()}
    for side, run in started.items():
        runs.finish(airflows[side], run)
    return memory


def _time_workloads(cluster: Cluster, airflows: Mapping[str, AirflowApi], job_image: Image, rounds: int) -> Results:
    pods = PodRecorder(cluster)
    results: Results = {workload: {} for workload in WORKLOADS}
    for number in range(rounds):
        for workload in WORKLOADS:
            sides: dict[str, Callable[[], Timing]] = {
                side: partial(runs.time_dag, api, workload.dag_id, pods, workload.is_chain)
                for side, api in airflows.items()
            }
            if workload.has_floor:
                sides[FLOOR] = partial(runs.time_bare_pods, cluster, job_image, pods, workload.steps, workload.is_chain)
            for side in reversed(sides) if number % 2 else sides:
                _await_quiet(cluster)
                timing = sides[side]()
                results[workload].setdefault(side, []).append(timing)
                click.echo(f"  round {number + 1}, {workload.title}, {side}: {timing.seconds:.1f} s", err=True)
    return results


def _await_quiet(cluster: Cluster) -> None:
    while cluster.get("/api/v1/pods", labelSelector="run_id", fieldSelector="status.phase!=Failed")["items"]:
        time.sleep(1)


def _print_times(results: Results) -> None:
    steps = {side: [sum(parts) for run in runs for parts in run.steps] for side, runs in results[CHAIN].items()}
    samples = {"One chained step": steps} | {
        workload.title: {side: [run.seconds for run in runs] for side, runs in sides.items()}
        for workload, sides in results.items()
    }
    rows = []
    for title, sides in samples.items():
        medians = {side: statistics.median(seconds) for side, seconds in sides.items()}
        rows.append(_row(title, medians, digits=1, notes={side: f" ({_p95(sides[side]):.1f})" for side in sides}))
    _print_table("Seconds: median (95th percentile)", rows)


def _p95(seconds: Sequence[float]) -> float:
    return statistics.quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]


def _row(title: str, values: Mapping[str, float], digits: int = 2, notes: Mapping[str, str] | None = None) -> list[str]:
    cells = [
        f"{values[side]:.{digits}f}{notes[side] if notes else ''}" if values.get(side) else ""
        for side in (STOCK, OURS, FLOOR)
    ]
    return [title, *cells, f"{values[OURS] / values[STOCK]:.2f}"]


def _print_table(heading: str, rows: Iterable[Sequence[str]]) -> None:
    for cells in ([heading, STOCK, OURS, FLOOR, "Ratio to stock"], ["---"] * 5, *rows):
        click.echo(f"| {' | '.join(cells)} |")
    click.echo()


main(auto_envvar_prefix="OPS")
