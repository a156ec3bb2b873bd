"""Run an author's pandas function on each batch, between reading and loading."""

import os
import runpy
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from etl_jobs.batch import Row
from etl_jobs.errors import BadDataError, ConfigurationError, JobError

_SPELLED_AS_SQL = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_decimal,
    pa.types.is_boolean,
    pa.types.is_date,
    pa.types.is_time,
    pa.types.is_timestamp,
)
_TEXT = (pa.string(), pa.large_string(), pa.string_view(), pa.null())


class Transformed(NamedTuple):
    names: list[str]
    cells: list[pa.Array]  # strings
    typed: list[bool]  # whether the function made the column something other than text
    lines: Sequence[int | None]

    def rows(self) -> list[Row]:
        columns = (column.to_pylist() for column in self.cells)
        return [Row(line, cells) for line, *cells in zip(self.lines, *columns, strict=True)]


class Transform:
    def __init__(self, path: str, name: str) -> None:
        self._path, self._label = path, f"{path}:{name}"
        if not os.path.isfile(path):
            raise ConfigurationError(f"the transform's file {path} does not exist")
        try:
            function = runpy.run_path(path).get(name)
        except (Exception, SystemExit) as error:
            raise ConfigurationError(f"cannot import {path}: {self._describe(error)}") from None
        if not callable(function):
            raise ConfigurationError(f"{path} has no function {name}")
        self._function = function

    def apply(self, records: Sequence[Row], headers: Sequence[str], nulls: Sequence[str]) -> Transformed:
        empty = {"", *nulls}
        columns = [
            pa.array([None if (cell := record.values[position]) in empty else cell for record in records], pa.string())
            for position in range(len(headers))
        ]
        frame = pa.Table.from_arrays(columns, names=headers).to_pandas(types_mapper=pd.ArrowDtype)
        frame.index = pd.Index([record.line for record in records], name="line", dtype="int64")
        try:
            # Standard output is for the job's result.
            with redirect_stdout(sys.stderr):
                result = self._function(frame)
        except JobError:
            raise
        except (Exception, SystemExit) as error:
            where = f" on lines {records[0].line} to {records[-1].line}" if records else ""
            raise BadDataError(f"the transform {self._label} failed{where}: {self._describe(error)}") from None
        if not isinstance(result, pd.DataFrame):
            raise ConfigurationError(f"the transform {self._label} returned {type(result).__name__}, not a DataFrame")
        if keys := [name for name in result.index.names if name not in (None, "line", *result.columns)]:
            result = result.reset_index(keys)
        has_lines = result.index.name == "line" and result.index.dtype == "int64"
        arrays = [self._to_arrow(name, values) for name, values in result.items()]
        return Transformed(
            [str(name).strip() for name in result.columns],
            [array.cast(pa.string()) for array in arrays],
            [array.type not in _TEXT for array in arrays],
            result.index.tolist() if has_lines else [None] * len(result),
        )

    def _to_arrow(self, name: object, values: pd.Series) -> pa.Array:
        try:
            array = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError) as error:
            raise BadDataError(f"the transform {self._label} returned mixed values in {name!r}: {error}") from None
        if isinstance(array, pa.ChunkedArray):
            array = array.combine_chunks()
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        if pa.types.is_floating(array.type):
            array = _as_integers(array)
        if array.type not in _TEXT and not any(is_kind(array.type) for is_kind in _SPELLED_AS_SQL):
            raise ConfigurationError(
                f"the transform {self._label} returned {array.type} in {name!r}: return it as text"
            )
        return array

    def _describe(self, error: BaseException) -> str:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self._path]
        return f"{type(error).__name__}: {error}" + (f" ({self._path}, line {frames[-1].lineno})" if frames else "")


def _as_integers(floats: pa.Array) -> pa.Array:
    """pandas turns integers into floats easily, and Arrow would write a large one as 1e+10."""
    with suppress(pa.ArrowInvalid):
        if (pc.max(pc.abs(floats)).as_py() or 0) < 2**53:
            return floats.cast(pa.int64())
    return floats
