"""A CSV file as its header and chunks of whole records."""

import codecs
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from etl_jobs.errors import BadDataError
from etl_jobs.reading.header import Header, find_header
from etl_jobs.reading.records import Chunk, split_chunks


class CsvFile(NamedTuple):
    header: Header
    chunks: Iterator[Chunk]


def open_csv(
    blocks: Iterator[bytes], known: Collection[str], delimiter: str | None, skip_lines: int | None
) -> CsvFile | None:
    """None for a file with nothing in it. `known` holds the names that the header may be expected to have."""
    first = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    header = find_header(first, known, delimiter, skip_lines)
    end = header.end if header else len(first)
    if end == len(first) and next(blocks, b""):
        raise BadDataError("the header does not end within the file's first megabyte")
    if header is None:
        return None
    return CsvFile(header, split_chunks(chain([first[end:]], blocks), header.syntax, header.last_line + 1))
