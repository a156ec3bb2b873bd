"""Copies a CSV file from the web to the landing zone, as plain UTF-8."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

from etl_jobs.errors import BadDataError, CredentialsError
from etl_jobs.outcome import Result
from etl_jobs.reading.header import DELIMITERS
from etl_jobs.reading.records import MAX_ROW_BYTES, ROW_TOO_LONG
from etl_jobs.reading.text import decode, read_blocks
from etl_jobs.storage import atomic_target, web

MAX_BYTES = 20 * 2**30


def download(url: str, target: str, encoding: str, headers: Mapping[str, str], query: Mapping[str, str]) -> Result:
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise CredentialsError(f"the Secret for the header {name} must be one line of ASCII")
    with web.open_url(url, headers, query) as source, atomic_target(target, is_sample=source.is_sample) as file:
        rows = count_rows(_copied(decode(read_blocks(source.stream), encoding), file))
    return {"path": target, "rows": rows}


def count_rows(blocks: Iterable[str]) -> int:
    """Records below the first that are not blank. Lenient, since only the load knows the columns and can judge."""
    try:
        return max(sum(map(any, csv.reader(_lines_with_commas(blocks)))) - 1, 0)
    except csv.Error:
        raise _row_too_long() from None


def _lines_with_commas(blocks: Iterable[str]) -> Iterator[str]:
    pending = ""
    for block in blocks:
        for delimiter in DELIMITERS:
            block = block.replace(delimiter, ",")
        *lines, pending = (pending + block.replace("\r", "\n")).split("\n")
        if len(pending) > MAX_ROW_BYTES:
            raise _row_too_long()
        yield from lines
    yield pending


def _copied(blocks: Iterable[str], file: IO[bytes]) -> Iterator[str]:
    size = 0
    for block in blocks:
        size += file.write(block.encode())
        if size > MAX_BYTES:
            raise BadDataError(f"the download is over the limit of {MAX_BYTES // 2**30} GiB")
        yield block


def _row_too_long() -> BadDataError:
    return BadDataError(f"a row {ROW_TOO_LONG}")
