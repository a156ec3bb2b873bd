"""What a load asks of a warehouse. The SQL in this file is what PostgreSQL and Redshift both accept.

A load calls `open_table`, `create_stage`, `write` and `lock`, then moves the staged rows, then `commit`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from psycopg2.extensions import connection as Connection

from etl_jobs.batch import Batch, Reject
from etl_jobs.warehouse.schema import Column, TableName, quote, quote_all

STAGE = "etl_stage"


class Dialect(ABC):
    reads_copy_data = False
    # The type of the columns that `--create` makes, and of free text in the audit tables.
    text_type = "text"

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.cursor = connection.cursor()

    def execute(self, statement: str) -> int:
        """Run a statement, and return how many rows it touched. Values go in through `literal`."""
        self.cursor.execute(statement)
        return max(self.cursor.rowcount, 0)

    def first(self, query: str) -> tuple[Any, ...] | None:
        self.execute(query)
        return self.cursor.fetchone()

    def row(self, query: str) -> tuple[Any, ...]:
        """The row of a query that always has one."""
        self.execute(query)
        return self.cursor.fetchall()[0]

    def literal(self, value: object) -> str:
        return self.cursor.mogrify("%s", [value]).decode()

    def commit(self) -> None:
        self.connection.commit()

    def exists(self, table: TableName) -> bool:
        found = self.first(
            "SELECT 1 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
            f"WHERE n.nspname = {self.literal(table.schema)} AND c.relname = {self.literal(table.name)}"
        )
        return found is not None

    def create_schema(self, name: str) -> None:
        # Even with IF NOT EXISTS, the statement needs a right that a role with its own schema may lack.
        if not self.first(f"SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = {self.literal(name)}"):
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {quote(name)}")

    def create_shared(self, schema: str, statements: Sequence[str] = ()) -> None:
        """Create and commit a schema, and objects in it, that other jobs may be creating too."""
        self.create_schema(schema)
        for statement in statements:
            self.execute(statement)
        self.commit()

    def count(self, table: TableName, condition: str = "TRUE", *, up_to: int | None = None) -> int:
        limit = "" if up_to is None else f" LIMIT {up_to}"
        return int(
            self.row(f"SELECT count(*) FROM (SELECT 1 AS one FROM {table.sql} WHERE {condition}{limit}) AS t")[0]
        )

    @abstractmethod
    def open_table(self, table: TableName, definition: Sequence[str]) -> list[Column]:
        """Run the statements that define the table, and return the columns a load can write: none if it is missing."""

    @abstractmethod
    def write(
        self,
        target: str,
        columns: Sequence[Column],
        batches: Iterable[Batch],
        reject: Callable[[Reject], None],
        *,
        may_reject: bool,
    ) -> int:
        """Add the batches' rows to the target, and return how many went in.

        `reject`, which raises past the limit, gets the batches' rejects and any row that the server is seen to refuse.
        """

    @abstractmethod
    def lock(self, table: TableName) -> None:
        """Keep other writers out until `commit`. May commit first: so far only temporary tables were written."""

    def can_write_in_place(self, table: TableName, columns: Sequence[Column], *, replacing: bool) -> bool:
        """Whether to skip the stage: `lock` then comes first, and `write` goes to the table itself."""
        return False

    def create_stage(self, table: TableName, columns: Sequence[Column]) -> None:
        names = quote_all(column.name for column in columns)
        self.execute(f"CREATE TEMPORARY TABLE {STAGE} AS SELECT {names} FROM {table.sql} WHERE FALSE")

    def repeated_key(self, relation: str, key: Sequence[str], condition: str = "TRUE") -> tuple[Any, ...] | None:
        names = quote_all(key)
        return self.first(
            f"SELECT {names} FROM {relation} WHERE {condition} GROUP BY {names} HAVING count(*) > 1 LIMIT 1"
        )

    def enforces_key(self, table: TableName, key: Sequence[str]) -> bool:
        return False

    def intercepts_writes(self, table: TableName) -> bool:
        """Whether a trigger, rule or row policy could make a statement do less than it says."""
        return False

    def keep_latest(self, names: Sequence[str], key: Sequence[str], latest_by: str) -> int:
        """Drop staged rows that a newer row of their key outdates, and exact copies. Return how many remain."""
        self.execute(
            f"CREATE TEMPORARY TABLE etl_latest AS SELECT DISTINCT {quote_all(names)} FROM ("
            f"SELECT *, rank() OVER (PARTITION BY {quote_all(key)} ORDER BY {quote(latest_by)} DESC) AS etl_rank "
            f"FROM {STAGE}) AS ranked WHERE etl_rank = 1"
        )
        self.execute(f"DELETE FROM {STAGE}")
        return self.execute(f"INSERT INTO {STAGE} SELECT * FROM etl_latest")

    def delete(self, table: TableName, condition: str = "TRUE") -> int:
        # Not TRUNCATE: Redshift commits on it, and PostgreSQL would show older snapshots an empty table.
        return self.execute(f"DELETE FROM {table.sql} WHERE {condition}")

    def insert_staged(self, table: TableName, names: Sequence[str], condition: str = "TRUE") -> None:
        listed = quote_all(names)
        self.execute(f"INSERT INTO {table.sql} ({listed}) SELECT {listed} FROM {STAGE} WHERE {condition}")

    def replace_with_staged(self, table: TableName, names: Sequence[str]) -> int:
        """Make the table hold the staged rows alone, and return how many it held before."""
        previous = self.delete(table)
        self.insert_staged(table, names)
        return previous

    def upsert_staged(self, table: TableName, names: Sequence[str], key: Sequence[str], latest_by: str | None) -> None:
        matched = same_key(table.sql, STAGE, key)
        if changes := assignments(names, key):
            current = not_older(table.sql, latest_by)
            self.execute(f"UPDATE {table.sql} SET {changes} FROM {STAGE} WHERE {matched} AND {current}")
        self.insert_staged(table, names, f"NOT EXISTS (SELECT 1 FROM {table.sql} WHERE {matched})")


def describe_key(key: Sequence[str], values: Sequence[object]) -> str:
    return ", ".join(f"{name}={str(value)[:80]}" for name, value in zip(key, values, strict=True))


def same_key(left: str, right: str, key: Sequence[str]) -> str:
    return " AND ".join(f"{left}.{quote(name)} = {right}.{quote(name)}" for name in key)


def assignments(names: Sequence[str], key: Sequence[str]) -> str:
    return ", ".join(f"{quote(name)} = {STAGE}.{quote(name)}" for name in names if name not in key)


def not_older(target: str, latest_by: str | None) -> str:
    """The condition under which a staged row may overwrite the target's."""
    if latest_by is None:
        return "TRUE"
    stored = f"{target}.{quote(latest_by)}"
    return f"({stored} IS NULL OR {stored} <= {STAGE}.{quote(latest_by)})"
