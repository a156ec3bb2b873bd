"""Amazon Redshift. Rows reach the stage by COPY from S3 when a staging prefix is set, else by multi-row INSERT."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

from etl_jobs.batch import Batch, Reject
from etl_jobs.errors import UsageError
from etl_jobs.secrets import optional_secret
from etl_jobs.warehouse.dialect import Dialect
from etl_jobs.warehouse.schema import Column, ColumnType, TableName, quote_all

# Redshift allows 16 MB a statement and 4 MB a row.
INSERT_BYTES = 4 * 2**20
_TEXT_BYTES = 256

Values = Sequence[str | None]


class Redshift(Dialect):
    text_type = "varchar(65535)"

    def literal(self, value: object) -> str:
        if not isinstance(value, str) or "\\" not in value:
            return super().literal(value)
        # Redshift reads a backslash in a string as an escape, where the driver may assume that it does not.
        # With no backslash in the statement, there is nothing to disagree about.
        stand_in = next(chr(code) for code in count(1) if chr(code) not in value)
        disguised = super().literal(value.replace("\\", stand_in))
        return f"replace({disguised}, chr({ord(stand_in)}), chr(92))"

    def open_table(self, table: TableName, definition: Sequence[str]) -> list[Column]:
        if str(table) != str(table).lower():
            raise UsageError(f"Redshift folds names to lower case, even in quotes: write {str(table).lower()}")
        if definition:
            self.create_shared(table.schema, definition)
        self.execute(
            "SELECT column_name, udt_name, character_maximum_length, numeric_precision, numeric_scale, is_nullable "
            "FROM information_schema.columns "
            f"WHERE table_schema = {self.literal(table.schema)} AND table_name = {self.literal(table.name)} "
            "ORDER BY ordinal_position"
        )
        return [
            Column(name, _column_type(type_name, length, precision, scale), required=nullable == "NO")
            for name, type_name, length, precision, scale, nullable in self.cursor.fetchall()
        ]

    def write(
        self,
        target: str,
        columns: Sequence[Column],
        batches: Iterable[Batch],
        reject: Callable[[Reject], None],
        *,
        may_reject: bool,
    ) -> int:
        names = [column.name for column in columns]
        rows = _good_rows(batches, reject)
        if prefix := optional_secret("warehouse", "staging-prefix", sensitive=False):
            from etl_jobs.warehouse.redshift_copy import copy_through_s3

            return copy_through_s3(self, target, names, rows, prefix)
        insert = f"INSERT INTO {target} ({quote_all(names)}) VALUES "
        return sum(self.execute(insert + values) for values in self._value_lists(rows))

    def lock(self, table: TableName) -> None:
        # LOCK must come first in its transaction, or the snapshot predates the writer that we waited for.
        self.commit()
        self.execute(f"LOCK {table.sql}")

    def _value_lists(self, rows: Iterable[Values]) -> Iterator[str]:
        pending: list[str] = []
        size = 0
        for row in rows:
            pending.append(f"({', '.join(map(self.literal, row))})")
            size += len(pending[-1].encode()) + 1
            if size >= INSERT_BYTES:
                yield ",".join(pending)
                pending, size = [], 0
        if pending:
            yield ",".join(pending)


def _good_rows(batches: Iterable[Batch], reject: Callable[[Reject], None]) -> Iterator[Values]:
    for batch in batches:
        for bad in batch.rejects:
            reject(bad)
        yield from (row.values for row in batch.rows())


def _column_type(name: str, length: int | None, precision: int | None, scale: int | None) -> ColumnType:
    if name in ("varchar", "bpchar", "text"):
        # Lengths count bytes here, and Hangul takes three a character.
        return ColumnType(name, max_bytes=length or _TEXT_BYTES)
    if name == "numeric":
        return ColumnType(name, precision, scale)
    return ColumnType(name)
