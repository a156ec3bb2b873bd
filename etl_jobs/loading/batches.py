"""Turn a file's chunks into batches of checked rows, by the fastest way that applies."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from etl_jobs.batch import Batch, Reject
from etl_jobs.errors import BadDataError
from etl_jobs.loading.layout import Layout
from etl_jobs.loading.options import LoadOptions
from etl_jobs.loading.rows import clean_rows, whole_records
from etl_jobs.reading.csv_file import CsvFile
from etl_jobs.reading.records import Chunk, Record, parse_records
from etl_jobs.values.spelling import Spelling

if TYPE_CHECKING:
    from etl_jobs.loading.transform import Transformed

# Below this, checking each row in Python takes less time than importing Arrow.
COLUMNAR_FROM_BYTES = 300_000
# As Python objects, a chunk of short rows would take a hundred times its size.
ROWS_A_BATCH = 5_000

log = logging.getLogger(__name__)


class FileBatches:
    """The file's rows as they are."""

    def __init__(self, file: CsvFile, options: LoadOptions) -> None:
        self._file, self._options = file, options
        self.headers = file.header.names

    def read(self, layout: Layout, *, columnar: bool) -> Iterator[Batch]:
        for chunk in self._file.chunks:
            if columnar and len(chunk.content) >= COLUMNAR_FROM_BYTES and (batch := self._by_column(chunk, layout)):
                yield batch
                continue
            records = parse_records(chunk, self._file.header.syntax)
            while some := list(islice(records, ROWS_A_BATCH)):
                yield self._by_row(some, layout)

    def _by_column(self, chunk: Chunk, layout: Layout) -> Batch | None:
        from etl_jobs.loading import columnar

        header = self._file.header
        cells = columnar.parse(chunk.content, header, self._options.nulls)
        if cells is None or (data := columnar.encode(cells, layout)) is None:
            return None
        return Batch(len(cells[0]), lambda: self._by_row(parse_records(chunk, header.syntax), layout).rows(), (), data)

    def _by_row(self, records: Iterable[Record], layout: Layout) -> Batch:
        rejects: list[Reject] = []
        return clean_rows(whole_records(records, self.headers, rejects), layout, rejects)


class TransformedBatches:
    """The rows that the author's function returns. Its first batch decides the columns."""

    def __init__(self, file: CsvFile, options: LoadOptions, path: str, function: str) -> None:
        from etl_jobs.loading.transform import Transform

        self._file, self._options, self._transform = file, options, Transform(path, function)
        self._first = self._apply(next(file.chunks, Chunk(0, b"")))
        self.headers = self._first[0].names

    def read(self, layout: Layout, *, columnar: bool) -> Iterator[Batch]:
        results = chain([self._first], map(self._apply, self._file.chunks))
        for number, (result, rejects) in enumerate(results):
            if number == 1:
                log.info("the file is read in several batches, and the transform sees one at a time")
            if result.names != self.headers:
                raise BadDataError(f"the transform returned the columns {self.headers}, and later {result.names}")
            yield _check(result, rejects, _respelled(layout, result), use_arrow=columnar)

    def _apply(self, chunk: Chunk) -> tuple["Transformed", list[Reject]]:
        header = self._file.header
        rejects: list[Reject] = []
        records = list(whole_records(parse_records(chunk, header.syntax), header.names, rejects))
        return self._transform.apply(records, header.names, self._options.nulls), rejects


def _respelled(layout: Layout, result: "Transformed") -> Layout:
    """What was declared about the file's text does not apply to numbers and dates that the transform made."""
    fields = [
        field.spelled(
            Spelling(timezone=field.spelling.timezone, decimal_mark=".")
            if result.typed[field.position]
            else field.spelling._replace(nulls=frozenset())
        )
        for field in layout.fields
    ]
    return layout._replace(fields=fields)


def _check(result: "Transformed", rejects: list[Reject], layout: Layout, *, use_arrow: bool) -> Batch:
    from etl_jobs.loading import columnar

    by_row = partial(clean_rows, layout=layout, rejects=list(rejects))
    if (
        use_arrow
        and result.lines
        and columnar.is_plain(result.cells)
        and (data := columnar.encode(result.cells, layout))
    ):
        return Batch(len(result.lines), lambda: by_row(result.rows()).rows(), rejects, data)
    return by_row(result.rows())
