"""COPY batches into PostgreSQL. When the server refuses a value, halve the batch until its row is found."""

import io
import re
from collections.abc import Callable, Iterable, Sequence

import psycopg2
from psycopg2.extensions import cursor as Cursor

from etl_jobs.batch import Batch, CopyData, Reject, Row
from etl_jobs.warehouse.schema import Column, quote_all

_NOT_NULL_OR_CHECK = ("23502", "23514")


class Copier:
    def __init__(self, cursor: Cursor, target: str, columns: Sequence[Column], reject: Callable[[Reject], None]):
        self._cursor, self._reject = cursor, reject
        self._names = [column.name for column in columns]
        self._statement = f"COPY {target} ({quote_all(self._names)}) FROM STDIN"

    def copy(self, batches: Iterable[Batch], *, may_reject: bool) -> int:
        written = 0
        self._cursor.execute("SAVEPOINT etl_copy")
        for batch in batches:
            if not batch.size:
                continue
            # Over 64 savepoints slow down every session, so a load that must stop at a bad row keeps just the first.
            if may_reject:
                self._move_savepoint()
            if (error := self._attempt(batch.copy_data or _as_csv(batch.rows()))) is None:
                written += batch.size
                continue
            written += self._sift(batch.rows(), error)
            if not may_reject:
                raise error
        self._cursor.execute("RELEASE etl_copy")
        return written

    def _sift(self, rows: Sequence[Row], error: psycopg2.Error) -> int:
        """Write the good rows among some that were refused together."""
        if len(rows) == 1:
            self._reject(self._explain(rows[0], error))
            return 0
        written = 0
        for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
            self._move_savepoint()
            refusal = self._attempt(_as_csv(half))
            written += self._sift(half, refusal) if refusal else len(half)
        return written

    def _attempt(self, data: CopyData) -> psycopg2.Error | None:
        try:
            statement = f"{self._statement} (FORMAT {data.format})"
            self._cursor.copy_expert(statement, io.BytesIO(data.content), size=len(data.content))
        except psycopg2.Error as error:
            code = error.pgcode or ""
            # A type's input function may raise a syntax or limit error, such as tsvector's.
            is_input_error = code.startswith(("42", "54")) and self._column_in(error) is not None
            if not (code.startswith("22") or code in _NOT_NULL_OR_CHECK or is_input_error):
                raise
            self._cursor.execute("ROLLBACK TO etl_copy")
            return error
        return None

    def _move_savepoint(self) -> None:
        self._cursor.execute("RELEASE etl_copy; SAVEPOINT etl_copy")

    def _explain(self, row: Row, error: psycopg2.Error) -> Reject:
        column = self._column_in(error)
        value = None if column is None else row.values[self._names.index(column)]
        return Reject(row.line, column, value, f"is refused by the warehouse: {error.diag.message_primary}", row.values)

    def _column_in(self, error: psycopg2.Error) -> str | None:
        context = error.diag.context or ""
        named = (name for name in self._names if re.search(rf"line \d+, column {re.escape(name)}(:|$)", context))
        return next(named, None)


def _as_csv(rows: Sequence[Row]) -> CopyData:
    # Not the csv module: it would write a lone NULL as "", and leave COPY's end marker \. unquoted.
    lines = (
        ",".join("" if value is None else '"' + value.replace('"', '""') + '"' for value in row.values) + "\n"
        for row in rows
    )
    return CopyData("csv", "".join(lines).encode())
