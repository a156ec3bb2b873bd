"""Check records one at a time. This defines what loads; `columnar` is a faster way to the same rows."""

from collections.abc import Iterable, Iterator, Sequence

from etl_jobs.batch import Batch, Reject, Row
from etl_jobs.loading.layout import Layout
from etl_jobs.reading.records import Record


def whole_records(records: Iterable[Record], headers: Sequence[str], rejects: list[Reject]) -> Iterator[Row]:
    """The records that have a cell for each header. The others are added to `rejects`."""
    width = len(headers)
    for line, cells in records:
        if len(cells) != width:
            rejects.append(Reject(line, None, None, f"has {len(cells)} cells, but the header has {width}", cells))
        elif width > 1 and cells[-1] == headers[-1] and [cell.strip("\ufeff ") for cell in cells] == headers:
            rejects.append(Reject(line, None, None, "repeats the header", cells))
        else:
            yield Row(line, cells)


def clean_rows(records: Iterable[Row], layout: Layout, rejects: list[Reject]) -> Batch:
    rows = []
    for line, cells in records:
        values = []
        try:
            for field in layout.fields:
                values.append(field.clean(cells[field.position]))
        except ValueError as error:
            rejects.append(Reject(line, field.column.name, cells[field.position], str(error), cells))
            continue
        if lost := [position for position in layout.unnamed if (cells[position] or "").strip()]:
            reason = f"is in column {lost[0] + 1}, which has no header: name it, or pass --skip-extra-columns"
            rejects.append(Reject(line, None, cells[lost[0]], reason, cells))
        else:
            rows.append(Row(line, values))
    return Batch.of(rows, sorted(rejects, key=lambda reject: reject.line or 0))
