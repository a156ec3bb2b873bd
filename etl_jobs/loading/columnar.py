"""The fast path: Arrow parses and converts a whole chunk, outside the GIL.

It never reports a fault. On anything irregular it returns None, and `rows` goes through the chunk by line.
"""

import codecs
from collections.abc import Sequence
from datetime import date

import pgpq
import pyarrow as pa
import pyarrow.csv

# pyarrow.compute exports these too, but spends 45 ms of its import on writing docstrings. Array.cast would import it.
from pyarrow._compute import AssumeTimezoneOptions, CastOptions, call_function

from etl_jobs.batch import CopyData
from etl_jobs.loading.layout import Field, Layout
from etl_jobs.reading.header import Header
from etl_jobs.values.cleaners import is_taken_as_written
from etl_jobs.warehouse.schema import TEXT_TYPES, ColumnType

_ARROW_TYPES = {
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "float4": pa.float32(),
    "float8": pa.float64(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}
_DIGITS = b"0123456789"
_MICROSECONDS_A_DAY = 86_400_000_000


def parse(content: bytes, header: Header, nulls: Sequence[str]) -> list[pa.Array] | None:
    """The chunk as one array of strings a column."""
    # Arrow would drop a byte-order mark that begins the chunk, as if it began a file.
    if header.syntax.padded or b"\0" in content or content.startswith(codecs.BOM_UTF8):
        return None
    names = [str(position) for position in range(len(header.names))]
    # One block that ends with its last record needs no search for line breaks inside cells.
    content = content if content.endswith(b"\n") else content + b"\n"
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(delimiter=header.syntax.delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["", *nulls],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    if not table.num_rows or _has_blank_row(columns) or _may_repeat_header(columns, header.names):
        return None
    return columns


def is_plain(cells: Sequence[pa.Array]) -> bool:
    """Whether strings that did not come from `parse` are like those that do: none is empty or holds a NUL."""
    return not any(
        _extremes(call_function("binary_length", [column]))[0] == 0 or b"\0" in _content(column) for column in cells
    )


def encode(cells: Sequence[pa.Array], layout: Layout) -> CopyData | None:
    if any(cells[position].null_count < len(cells[position]) for position in layout.unnamed):
        return None
    try:
        arrays = [_convert(cells[field.position], field) for field in layout.fields]
    except ValueError:
        return None
    batch = pa.RecordBatch.from_arrays(arrays, names=[str(position) for position in range(len(arrays))])
    kinds = [column.type.name for column in layout.columns]
    if all(array.type != pa.string() or kind in TEXT_TYPES for array, kind in zip(arrays, kinds, strict=True)):
        encoder = pgpq.ArrowToPostgresBinaryEncoder(batch.schema)
        encoder.write_header()
        # The encoder holds back up to a megabyte of rows until `finish`, which adds the two bytes of the trailer.
        return CopyData("binary", encoder.write_batch(batch) + encoder.finish()[:-2])
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(batch, sink, pyarrow.csv.WriteOptions(include_header=False))
    return CopyData("csv", sink.getvalue().to_pybytes())


def _has_blank_row(columns: Sequence[pa.Array]) -> bool:
    longest = pa.nulls(len(columns[0]), pa.int32())
    for column in columns:
        lengths = call_function("binary_length", [call_function("ascii_trim_whitespace", [column])])
        longest = call_function("max_element_wise", [longest, lengths])
        if not longest.null_count and _extremes(longest)[0] > 0:
            return False
    return True


def _may_repeat_header(columns: Sequence[pa.Array], names: Sequence[str]) -> bool:
    named = ((column, name) for column, name in zip(columns, names, strict=True) if name)
    return len(names) > 1 and all(name.encode() in _content(column) for column, name in named)


def _convert(cells: pa.Array, field: Field) -> pa.Array:
    """Typed values, or checked text for the server to read. Raises ValueError if any cell is bad."""
    if field.column.required and cells.null_count:
        raise ValueError("an empty cell")
    target = _arrow_type(field.column.type)
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), target)
    try:
        if (values := _convert_plain(cells, field, target)) is not None:
            return values
    except pa.ArrowInvalid:
        pass
    distinct = cells.dictionary_encode()
    cleaned = pa.array([field.clean(cell) for cell in distinct.dictionary.to_pylist()], pa.string())
    try:
        return _cast(cleaned, target).take(distinct.indices)
    except pa.ArrowInvalid:
        return cleaned.take(distinct.indices)


def _arrow_type(kind: ColumnType) -> pa.DataType:
    if kind.name == "numeric" and kind.precision and kind.scale is not None and 0 <= kind.scale <= kind.precision <= 28:
        return pa.decimal128(kind.precision, kind.scale)
    return _ARROW_TYPES.get(kind.name, pa.string())


def _convert_plain(cells: pa.Array, field: Field, target: pa.DataType) -> pa.Array | None:
    """Arrow's own cast, within the bounds where it agrees with the column's cleaner.

    Outside them it reads 0xFFFF as -1 and 1e999 as infinity, and knows no summer time after 2037.
    """
    kind, spelling = field.column.type, field.spelling
    if is_taken_as_written(kind):
        limit = kind.max_bytes or kind.max_characters
        measure = "binary_length" if kind.max_bytes else "utf8_length"
        return cells if limit is None or _extremes(call_function(measure, [cells]))[1] <= limit else None
    if target == pa.bool_():
        return _cast(cells, target)
    if pa.types.is_integer(target):
        return _cast(cells, target) if _holds_only(cells, _DIGITS + b"-") else None
    if pa.types.is_temporal(target):
        return None if spelling.date_format else _convert_iso(cells, field, target)
    if kind.name not in ("numeric", "float4", "float8") or not _holds_only(cells, _DIGITS + b"-."):
        return None
    if spelling.decimal_mark == "," or (spelling.semicolons and not spelling.decimal_mark):
        return None
    longest = _extremes(call_function("binary_length", [cells]))[1]
    if pa.types.is_decimal(target):
        return _cast(cells, target) if longest + target.scale <= 38 else None
    values = _cast(cells, target if pa.types.is_floating(target) else pa.float64())
    if kind.name == "numeric":
        return cells if kind.precision is None else None
    exact = 2**24 if kind.name == "float4" else 2**53
    return values if longest <= 32 and _within(values, -exact, exact) else None


def _convert_iso(cells: pa.Array, field: Field, target: pa.DataType) -> pa.Array | None:
    if not _holds_only(cells, _DIGITS + (b"-" if target == pa.date32() else b"-:.+ TZ")):
        return None
    if target == pa.date32():
        values = _cast(cells, target)
        return values if _within(values.view(pa.int32()), _epoch_day(2), _epoch_day(9999)) else None
    scale = field.column.type.scale
    unit = "us" if scale in (None, 6) else "ms" if scale and scale >= 3 else "s"
    zone = field.spelling.timezone
    first = call_function("drop_null", [cells])[0].as_py()
    is_local = bool(target.tz and zone and not set(first[10:]) & set("+-Z"))
    values = _cast(cells, pa.timestamp(unit, None if is_local else target.tz))
    if is_local:
        values = call_function("assume_timezone", [values], AssumeTimezoneOptions(str(zone)))
    values = _cast(values, target)
    low, high = (_epoch_day(year) * _MICROSECONDS_A_DAY for year in ((1971, 2037) if is_local else (2, 9999)))
    return values if _within(values.view(pa.int64()), low, high) else None


def _content(cells: pa.Array) -> bytes:
    buffer = cells.buffers()[2]
    return b"" if buffer is None else buffer.to_pybytes()


def _holds_only(cells: pa.Array, alphabet: bytes) -> bool:
    return not _content(cells).translate(None, alphabet)


def _within(values: pa.Array, low: int, high: int) -> bool:
    least, most = _extremes(values)
    return low < least and most < high


def _extremes(values: pa.Array) -> tuple[float, float]:
    found = call_function("min_max", [values])
    return found["min"].as_py(), found["max"].as_py()


def _cast(values: pa.Array, target: pa.DataType) -> pa.Array:
    return call_function("cast", [values], CastOptions.safe(target))


def _epoch_day(year: int) -> int:
    return (date(year, 1, 1) - date(1970, 1, 1)).days
