"""`etl-jobs seoul` against a plain page-by-page walk, on a service that takes 200 ms a page.

Whole processes, interleaved, and their files compared: python -m benchmarks.paging
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sample_sources.seoul_datasets import subway_ridership
from sample_sources.server import running

PAGE_SECONDS = 0.2
KEY = "sample-benchmark"

# The usual script, at its best: one kept-alive connection, no pandas, no checks, no request past the end.
SEQUENTIAL_WALK = """
import csv, http.client, json, sys
address, key, out = sys.argv[1:]
connection, rows, total = http.client.HTTPConnection(address), [], 1
while len(rows) < total:
    connection.request("GET", f"/{key}/json/Rides/{len(rows) + 1}/{len(rows) + 1000}/")
    page = json.load(connection.getresponse())["Rides"]
    rows += page["row"]
    total = page["list_total_count"]
with open(out, "w", encoding="utf-8", newline="") as file:
    writer = csv.DictWriter(file, rows[0])
    writer.writeheader()
    writer.writerows(rows)
"""


def measure(row_count: int, rounds: int, folder: Path) -> tuple[list[float], list[float]]:
    """Seconds of each sequential walk, and of each of ours."""
    day = subway_ridership(["20240301"])
    rows = [{"N": n, **day[n % len(day)]} for n in range(row_count)]
    theirs, ours = folder / "sequential.csv", folder / "etl-jobs.csv"
    (folder / "seoul-api").mkdir()
    (folder / "seoul-api" / "key").write_text(KEY)
    with running() as server:
        server.datasets["Rides"] = lambda _: rows
        server.inject(kind="delay", value=PAGE_SECONDS)
        environment = {**os.environ, "ETL_SECRETS_DIR": str(folder), "ETL_SEOUL_URL": server.url}
        commands = (
            ["-c", SEQUENTIAL_WALK, server.url.removeprefix("http://"), KEY, str(theirs)],
            ["-m", "etl_jobs", "seoul", "Rides", "--out", str(ours)],
        )
        seconds: tuple[list[float], list[float]] = ([], [])
        for _ in range(rounds):
            for command, times in zip(commands, seconds, strict=True):
                start = time.perf_counter()
                subprocess.run([sys.executable, *command], env=environment, check=True, stdout=subprocess.DEVNULL)
                times.append(time.perf_counter() - start)
            if theirs.read_bytes() != ours.read_bytes():
                sys.exit("the two walks wrote different files")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 50_000, 100_000])
    parser.add_argument("--rounds", type=int, default=os.environ.get("OPS_ROUNDS", "3"))
    arguments = parser.parse_args()
    print("| Rows | Sequential walk, s | etl-jobs seoul, s | Ratio |\n|---|---|---|---|")
    for row_count in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            theirs, ours = measure(row_count, arguments.rounds, Path(folder))
        ratio = statistics.median(theirs) / statistics.median(ours)
        print(f"| {row_count:,} | {_summary(theirs)} | {_summary(ours)} | {ratio:.1f}x |", flush=True)


def _summary(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f})"


if __name__ == "__main__":
    main()
