"""COPY batches into PostgreSQL. When the server refuses a value, halve the batch until its row is found."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import IO, cast

import psycopg2
from psycopg2.extensions import cursor as Cursor

from etl_jobs.batch import Batch, Reject, Row
from etl_jobs.warehouse.postgres_stream import CopyStream, copy_groups
from etl_jobs.warehouse.schema import Column, quote_all

_NOT_NULL_OR_CHECK = ("23502", "23514")


class Copier:
    def __init__(
        self, cursor: Cursor, target: str, columns: Sequence[Column], reject: Callable[[Reject], None], *, exact: bool
    ) -> None:
        """`exact` says that no trigger can skip a row, so the server must count as many as were sent."""
        self._cursor, self._reject, self._exact = cursor, reject, exact
        self._names = [column.name for column in columns]
        self._statement = f"COPY {target} ({quote_all(self._names)}) FROM STDIN"

    def copy(self, batches: Iterable[Batch], *, may_reject: bool) -> int:
        written = 0
        self._cursor.execute("SAVEPOINT etl_copy")
        for first, rest in copy_groups(batches):
            for reject in first.rejects:
                self._reject(reject)
            if not first.size:
                continue
            # Over 64 savepoints slow down every session, so a load that must stop at a bad row keeps just the first.
            if may_reject:
                self._move_savepoint()
            stream = CopyStream(first, rest)
            if error := self._attempt(stream):
                written += self._sift([*stream.sent, *rest], error)
                if not may_reject:
                    raise error
            else:
                written += stream.rows
            if stream.reading_error:
                raise stream.reading_error
        self._cursor.execute("RELEASE etl_copy")
        return written

    def _sift(self, batches: Sequence[Batch], error: psycopg2.Error) -> int:
        """Write the good rows among some that were refused together."""
        if len(batches) == 1:
            rows = batches[0].rows()
            if len(rows) == 1:
                self._reject(self._explain(rows[0], error))
                return 0
            batches = [Batch.of(rows[: len(rows) // 2]), Batch.of(rows[len(rows) // 2 :])]
        written = 0
        for batch in batches:
            self._move_savepoint()
            refusal = self._attempt(CopyStream(batch))
            written += self._sift([batch], refusal) if refusal else batch.size
        return written

    def _attempt(self, stream: CopyStream) -> psycopg2.Error | None:
        try:
            self._cursor.copy_expert(f"{self._statement} (FORMAT {stream.format})", cast(IO[bytes], stream))
        except psycopg2.Error as error:
            code = error.pgcode or ""
            # A type's input function may raise a syntax or limit error, such as tsvector's.
            is_input_error = code.startswith(("42", "54")) and self._column_in(error) is not None
            if not (code.startswith("22") or code in _NOT_NULL_OR_CHECK or is_input_error):
                raise
            self._cursor.execute("ROLLBACK TO etl_copy")
            return error
        if self._exact and self._cursor.rowcount != stream.rows:
            raise RuntimeError(f"the warehouse took {self._cursor.rowcount} of {stream.rows} rows")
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
