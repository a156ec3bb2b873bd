"""What passes from the reader to the warehouse: checked rows, a batch at a time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Row(NamedTuple):
    line: int | None  # None after a transform that dropped the index
    values: Sequence[str | None]  # one a column, spelled as SQL reads it


class Reject(NamedTuple):
    line: int | None
    column: str | None
    value: str | None
    reason: str
    cells: Sequence[str | None]


class CopyData(NamedTuple):
    """A batch in one of the formats of PostgreSQL's COPY, without the binary one's header and trailer."""

    format: str
    content: bytes


class Batch(NamedTuple):
    size: int
    rows: Callable[[], Sequence[Row]]
    rejects: Sequence[Reject] = ()
    copy_data: CopyData | None = None  # only for a dialect with `reads_copy_data`

    @classmethod
    def of(cls, rows: Sequence[Row], rejects: Sequence[Reject] = ()) -> "Batch":
        return cls(len(rows), lambda: rows, rejects)
