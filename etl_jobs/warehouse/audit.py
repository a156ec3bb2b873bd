"""`etl.loads` and `etl.rejects`, written in the load's own transaction."""

import json
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from etl_jobs.batch import Reject
from etl_jobs.errors import BadDataError
from etl_jobs.reading.header import MAX_COLUMNS
from etl_jobs.warehouse.dialect import Dialect
from etl_jobs.warehouse.schema import TableName, quote_all

LOADS = TableName("etl", "loads")
REJECTS = TableName("etl", "rejects")

# At four bytes a character, this fits Redshift's longest VARCHAR.
MAX_STORED_CHARACTERS = 16_000
_REJECTS_AN_INSERT = 100

_LOADS_COLUMNS = """
    table_name varchar(256) NOT NULL, load_number bigint NOT NULL, mode varchar(16) NOT NULL, source {text} NOT NULL,
    run {text}, "rows" bigint NOT NULL, rejected bigint NOT NULL, is_sample boolean NOT NULL,
    started_afresh boolean NOT NULL, sample_rows bigint, digest varchar(64),
    started_at timestamptz NOT NULL, finished_at timestamptz NOT NULL, PRIMARY KEY (table_name, load_number)"""
_REJECT_COLUMNS = "line bigint, column_name varchar(256), value {text}, reason {text} NOT NULL, cells {text} NOT NULL"


class Entry(NamedTuple):
    mode: str
    source: str
    rows: int
    rejected: int = 0
    is_sample: bool = False
    started_afresh: bool = False  # no row of an earlier load remains
    sample_rows: int | None = None  # the table's size after a load of samples
    digest: str | None = None  # of an appended file, or of the names of the sample tables that a SQL file read


class Audit:
    """One load's record, and what earlier loads left. Read and write it only while the table is locked."""

    def __init__(self, warehouse: Dialect, table: TableName) -> None:
        self._warehouse = warehouse
        self._table = warehouse.literal(str(table))
        self.run = os.environ.get("ETL_RUN") or None
        self._started_at = datetime.now(UTC)
        if not (warehouse.exists(LOADS) and warehouse.exists(REJECTS)):
            statements = (
                f"CREATE TABLE IF NOT EXISTS {LOADS.sql} ({_LOADS_COLUMNS})",
                f"CREATE TABLE IF NOT EXISTS {REJECTS.sql} "
                f"(table_name varchar(256) NOT NULL, load_number bigint NOT NULL, {_REJECT_COLUMNS})",
            )
            warehouse.create_shared(LOADS.schema, [text.format(text=warehouse.text_type) for text in statements])

    def sample_rows(self) -> int | None:
        """The table's size after its last load, if that was of samples. `sql` counts only with `--reads`."""
        last = self._warehouse.first(
            f"SELECT sample_rows FROM {LOADS.sql} WHERE table_name = {self._table} "
            "AND (mode <> 'sql' OR is_sample OR started_afresh) ORDER BY load_number DESC LIMIT 1"
        )
        return last[0] if last else None

    def has_appended(self, digest: str) -> bool:
        """Whether this run has put the same batch in the table, and no full refresh has removed them since."""
        literal = self._warehouse.literal
        return self._left_rows(f"digest = {literal(digest)} AND COALESCE(run, '') = {literal(self.run or '')}")

    def has_read_other_samples(self, file: str, digest: str) -> bool:
        """Whether the table has rows that this SQL file made while another set of its tables held samples."""
        literal = self._warehouse.literal
        return self._left_rows(f"mode = 'sql' AND source = {literal(_storable(file))} AND digest <> {literal(digest)}")

    def _left_rows(self, condition: str) -> bool:
        earlier = self._warehouse.first(
            f"SELECT 1 FROM {LOADS.sql} WHERE table_name = {self._table} AND {condition} AND load_number >= (SELECT "
            f"COALESCE(max(load_number), 0) FROM {LOADS.sql} WHERE table_name = {self._table} AND started_afresh)"
        )
        return earlier is not None

    def record(self, entry: Entry) -> None:
        warehouse = self._warehouse
        (last,) = warehouse.row(f"SELECT max(load_number) FROM {LOADS.sql} WHERE table_name = {self._table}")
        number = (last or 0) + 1
        fields = entry._asdict() | {
            "load_number": number,
            "run": self.run,
            "started_at": self._started_at,
            "finished_at": datetime.now(UTC),
        }
        warehouse.execute(
            f"INSERT INTO {LOADS.sql} (table_name, {quote_all(fields)}) "
            f"VALUES ({self._table}, {_literals(warehouse, *fields.values())})"
        )
        if entry.rejected:
            warehouse.execute(f"INSERT INTO {REJECTS.sql} SELECT {self._table}, {number}, * FROM etl_rejects")


class Rejects:
    """Collects bad rows in a temporary table, and stops the load at the first one over the limit."""

    def __init__(self, warehouse: Dialect, limit: int) -> None:
        self._warehouse, self._limit = warehouse, limit
        self._pending: list[str] = []
        self.count = 0
        if limit:
            warehouse.execute(
                f"CREATE TEMPORARY TABLE etl_rejects ({_REJECT_COLUMNS.format(text=warehouse.text_type)})"
            )

    def add(self, reject: Reject) -> None:
        self.count += 1
        if self.count > self._limit:
            over = f" (bad row {self.count}, past --max-rejects {self._limit})" if self._limit else ""
            raise BadDataError(_describe(reject) + over)
        cells = _as_json(reject.cells)
        self._pending.append(_literals(self._warehouse, reject.line, reject.column, reject.value, reject.reason, cells))
        if len(self._pending) == _REJECTS_AN_INSERT:
            self.flush()

    def flush(self) -> None:
        if self._pending:
            self._warehouse.execute("INSERT INTO etl_rejects VALUES " + ", ".join(f"({row})" for row in self._pending))
            self._pending.clear()


def _describe(reject: Reject) -> str:
    place = f"line {reject.line}" if reject.line else "a transformed row"
    if reject.column:
        place += f", column {reject.column}"
    if reject.column or reject.value:
        value = reject.value or ""
        return f"{place}: {value[:80]!r}{'…' * (len(value) > 80)} {reject.reason}"
    return f"{place} {reject.reason}: {str(list(reject.cells[:50]))[:200]}"


def _as_json(cells: Sequence[str | None]) -> str:
    """Long cells are cut, rather than the JSON around them."""
    cells, length = cells[:MAX_COLUMNS], MAX_STORED_CHARACTERS
    while (
        len(text := json.dumps([cell and cell[:length] for cell in cells], ensure_ascii=False)) > MAX_STORED_CHARACTERS
    ):
        length //= 2
    return text


def _literals(warehouse: Dialect, *values: object) -> str:
    return ", ".join(warehouse.literal(_storable(value) if isinstance(value, str) else value) for value in values)


def _storable(text: str) -> str:
    return text.replace("\0", r"\0").encode(errors="backslashreplace").decode()[:MAX_STORED_CHARACTERS]
