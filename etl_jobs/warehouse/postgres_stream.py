"""Feed several batches to one COPY, whose start costs the server half as much as a batch's rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from etl_jobs.batch import Batch, Row

# A COPY's batches stay in memory until it ends, in case the server refuses one.
BATCHES_A_COPY = 12
BYTES_A_COPY = 24 * 2**20
_BINARY_HEADER, _BINARY_TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


def copy_groups(batches: Iterable[Batch]) -> Iterator[tuple[Batch, Iterator[Batch]]]:
    """Each COPY's first batch, and its others as they arrive. Only a first batch has rejects, which take SQL."""
    copies = count = size = 0

    def group_of(batch: Batch) -> tuple[int, str | None]:
        nonlocal copies, count, size
        data = batch.copy_data
        if not data or batch.rejects or count == BATCHES_A_COPY or size >= BYTES_A_COPY:
            copies, count, size = copies + 1, 0, 0
        count, size = count + 1, size + (len(data.content) if data else 0)
        return copies, data.format if data else None

    for _, group in groupby(batches, group_of):
        yield next(group), group  # noqa: B031


class CopyStream:
    """The file that psycopg2 reads. It would turn an exception into a cancelled query, so one is kept for later."""

    def __init__(self, first: Batch, rest: Iterable[Batch] = ()) -> None:
        self.format = first.copy_data.format if first.copy_data else "csv"
        self.sent: list[Batch] = []
        self.reading_error: Exception | None = None
        pieces = self._contents(chain([first], rest))
        if self.format == "binary":
            pieces = chain([_BINARY_HEADER], pieces, [_BINARY_TRAILER])
        # An empty piece would end the COPY early.
        self._pieces = filter(None, pieces)

    @property
    def rows(self) -> int:
        return sum(batch.size for batch in self.sent)

    def read(self, _size: int) -> bytes:
        return next(self._pieces, b"")

    def _contents(self, batches: Iterable[Batch]) -> Iterator[bytes]:
        try:
            for batch in batches:
                self.sent.append(batch)
                yield batch.copy_data.content if batch.copy_data else _as_csv(batch.rows())
        except Exception as error:
            self.reading_error = error


def _as_csv(rows: Sequence[Row]) -> bytes:
    # Not the csv module: it would write a lone NULL as "", and leave COPY's end marker \. unquoted.
    lines = (
        ",".join("" if value is None else '"' + value.replace('"', '""') + '"' for value in row.values) + "\n"
        for row in rows
    )
    return "".join(lines).encode()
