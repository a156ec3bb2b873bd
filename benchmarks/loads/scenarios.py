"""What is loaded into what, and the loop that gives every tool the same starting table."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.loads.orders import CREATE, TABLE, checksum, execute, orders, write_csv
from benchmarks.loads.tools import TOOLS, Load, Measurement, Tool, dlt, etl_jobs, ingestr, measure
from ops.embedded_postgres import Postgres
from ops.process import Failure

MILLION = 1_000_000


class Scenario(NamedTuple):
    title: str
    incoming: str
    before: str | None = None
    after: str | None = None  # where it is not the incoming rows
    mode: str = "replace"
    keyed: bool = False


_RELOADED = orders(1, MILLION, changed="id % 100 = 7")
SCENARIOS = {
    "large": Scenario("1,000,000 rows into an empty table", orders(1, MILLION)),
    "small": Scenario("100 rows into an empty table", orders(1, 100)),
    "upsert": Scenario(
        "Upsert 200,000 into 1,000,000: half changed, half new",
        incoming=orders(900_001, 1_100_000, changed="true"),
        before=orders(1, MILLION),
        after=orders(1, 1_100_000, changed="id > 900000"),
        mode="upsert",
        keyed=True,
    ),
    "reload": Scenario("Reload 1,000,000, 1% changed, primary key", _RELOADED, before=orders(1, MILLION), keyed=True),
    "keyless": Scenario("Reload 1,000,000, 1% changed, no key", _RELOADED, before=orders(1, MILLION)),
}


def compare(scenario: Scenario, rounds: int, server: Postgres, folder: Path) -> dict[str, list[Measurement]]:
    """The tools take turns, in an order that rotates, and each result must equal the expected table."""
    admin = server.dsn()
    before = write_csv(admin, scenario.before or orders(1, 100), folder / "before.csv")
    incoming = write_csv(admin, scenario.incoming, folder / "incoming.csv")
    expected = checksum(admin, scenario.after or scenario.incoming)
    for tool in TOOLS.values():
        _prepare(tool, scenario, before, server, folder)
    results: dict[str, list[Measurement]] = {name: [] for name in TOOLS}
    names = list(TOOLS)
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            tool = TOOLS[name]
            dsn = _fresh_database(server, "run", template=tool.__name__)
            shutil.rmtree(folder / "run", ignore_errors=True)
            home = shutil.copytree(folder / tool.__name__, folder / "run")
            results[name].append(measure(tool, Load(incoming, dsn, scenario.mode, scenario.keyed), home))
            if checksum(dsn) != expected:
                raise Failure(f"{name} left the wrong rows in: {scenario.title}")
    return results


def scale(sizes: list[int], server: Postgres, folder: Path) -> Iterator[tuple[int, Measurement]]:
    for rows in sizes:
        dsn = _fresh_database(server, "run")
        file = write_csv(dsn, orders(1, rows), folder / "incoming.csv")
        execute(dsn, CREATE, "CHECKPOINT")
        measurement = measure(etl_jobs, Load(file, dsn, "replace", keyed=False), folder / "run")
        if execute(dsn, f"SELECT count(*) FROM {TABLE}") != (rows,):
            raise Failure(f"etl-jobs did not load {rows:,} rows")
        yield rows, measurement


def _prepare(tool: Tool, scenario: Scenario, before: Path, server: Postgres, folder: Path) -> None:
    """A template database in which the tool has run once, so that its own tables and state exist."""
    dsn = _fresh_database(server, tool.__name__)
    if tool not in (dlt, ingestr):
        execute(dsn, CREATE)
    shutil.rmtree(folder / tool.__name__, ignore_errors=True)
    measure(tool, Load(before, dsn, "replace", scenario.keyed), folder / tool.__name__)
    if scenario.keyed and not execute(dsn, f"SELECT 1 FROM pg_index WHERE indrelid = '{TABLE}'::regclass"):
        execute(dsn, f"ALTER TABLE {TABLE} ADD PRIMARY KEY (id)")
    execute(dsn, f"VACUUM ANALYZE {TABLE}" if scenario.before else f"TRUNCATE {TABLE}")


def _fresh_database(server: Postgres, name: str, template: str = "template1") -> str:
    # FILE_COPY ends with a checkpoint, so no run pays for the writes of the one before.
    execute(
        server.dsn(),
        f"DROP DATABASE IF EXISTS {name} (FORCE)",
        f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY",
    )
    return server.dsn(name)
