"""What is loaded into what, and the loop that gives every tool the same starting table."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from benchmarks.loads.orders import CREATE, TABLE, checksum, execute, fill, orders, write_csv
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


class Bench:
    """Keeps the files and the starting tables, which take longer to make than to load."""

    def __init__(self, server: Postgres, folder: Path) -> None:
        self._server, self._folder = server, folder
        self._files: dict[str, Path] = {}
        self._prepared: tuple[str | None, bool] | None = None

    def compare(self, scenario: Scenario, rounds: int) -> dict[str, list[Measurement]]:
        """The tools take turns, in an order that rotates, and each result must equal the expected table."""
        incoming = self._file(scenario.incoming)
        expected = checksum(self._server.dsn(), scenario.after or scenario.incoming)
        if self._prepared != (scenario.before, scenario.keyed):
            for tool in TOOLS.values():
                self._prepare(tool, scenario)
            self._prepared = (scenario.before, scenario.keyed)
        results: dict[str, list[Measurement]] = {name: [] for name in TOOLS}
        names = list(TOOLS)
        for turn in range(rounds):
            for name in names[turn % len(names) :] + names[: turn % len(names)]:
                tool = TOOLS[name]
                dsn = self._fresh_database("run", template=tool.__name__)
                shutil.rmtree(self._folder / "run", ignore_errors=True)
                home = shutil.copytree(self._folder / tool.__name__, self._folder / "run")
                results[name].append(measure(tool, Load(incoming, dsn, scenario.mode, scenario.keyed), home))
                if checksum(dsn) != expected:
                    raise Failure(f"{name} left the wrong rows in: {scenario.title}")
        return results

    def scale(self, millions: int) -> Measurement:
        """etl-jobs alone, on the same million rows over and over."""
        file = self._folder / "scale.csv"
        with self._file(orders(1, MILLION)).open("rb") as source, file.open("wb") as target:
            target.write(header := source.readline())
            for _ in range(millions):
                source.seek(len(header))
                shutil.copyfileobj(source, target)
            target.flush()
            os.fsync(target.fileno())  # or the disk would still be busy with it during the load
        dsn = self._fresh_database("run")
        execute(dsn, CREATE)
        measurement = measure(etl_jobs, Load(file, dsn, "replace", keyed=False), self._folder / "run")
        if execute(dsn, f"SELECT count(*) FROM {TABLE}") != (millions * MILLION,):
            raise Failure(f"etl-jobs did not load {millions * MILLION:,} rows")
        return measurement

    def _file(self, query: str) -> Path:
        if query not in self._files:
            self._files[query] = write_csv(self._server.dsn(), query, self._folder / f"{len(self._files)}.csv")
        return self._files[query]

    def _prepare(self, tool: Tool, scenario: Scenario) -> None:
        """A template database in which the tool has run once, so that its own tables and state exist."""
        dsn, home = self._fresh_database(tool.__name__), self._folder / tool.__name__
        if tool not in (dlt, ingestr):
            execute(dsn, CREATE)
        shutil.rmtree(home, ignore_errors=True)
        measure(tool, Load(self._file(orders(1, 100)), dsn, "replace", scenario.keyed), home)
        execute(dsn, f"TRUNCATE {TABLE}")
        if scenario.before:
            fill(dsn, self._file(scenario.before))
        if scenario.keyed and not execute(dsn, f"SELECT 1 FROM pg_index WHERE indrelid = '{TABLE}'::regclass"):
            execute(dsn, f"ALTER TABLE {TABLE} ADD PRIMARY KEY (id)")
        if scenario.before:
            execute(dsn, f"VACUUM ANALYZE {TABLE}")

    def _fresh_database(self, name: str, template: str = "template1") -> str:
        # FILE_COPY ends with a checkpoint, so no run pays for the writes of the one before.
        execute(
            self._server.dsn(),
            f"DROP DATABASE IF EXISTS {name} (FORCE)",
            f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY",
        )
        return self._server.dsn(name)
