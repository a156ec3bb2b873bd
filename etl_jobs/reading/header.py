"""Find the header and the delimiter. The table's column names are the evidence, so neither is a guess."""

import csv
import logging
import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from etl_jobs.errors import BadDataError
from etl_jobs.reading.records import Syntax
from etl_jobs.reading.text import undecodable

DELIMITERS = ",;\t|"
MAX_COLUMNS = 1600
RECORDS_SEARCHED = 30

_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")

log = logging.getLogger(__name__)


class Header(NamedTuple):
    names: list[str]
    syntax: Syntax
    end: int  # where the data begins
    last_line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.names))


def simplify(name: str) -> str:
    """The form in which a header and a column name are compared."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(block: bytes, known: Collection[str], delimiter: str | None, skip_lines: int | None) -> Header | None:
    """The header in the first block of a file, or None if the block is blank."""
    readings = [list(_candidates(block, choice, skip_lines or 0)) for choice in delimiter or DELIMITERS]
    if not all(readings):
        return None
    header = _most_recognised(readings, {simplify(name) for name in known}, titles=skip_lines is None)
    if header is None:
        header = max((reading[0] for reading in readings), key=lambda candidate: len(candidate.names))
        if header.filled == 1 and skip_lines is None and delimiter is None:
            _refuse_possible_title(_checked(header, block), readings)
    if header.last_line > 1:
        log.info("the header is on line %d; the lines above it are skipped", header.last_line)
    return _checked(header, block)


def _checked(header: Header, block: bytes) -> Header:
    try:
        block[: header.end].decode()
    except UnicodeDecodeError as error:
        raise undecodable(block.count(b"\n", 0, error.start) + 1, "utf-8") from None
    if any("\0" in name for name in header.names):
        raise BadDataError("the header holds NUL bytes: the source is not CSV, or needs --encoding, such as utf-16-le")
    if len(header.names) > MAX_COLUMNS:
        raise BadDataError(f"the header has {len(header.names):,} columns, over the limit of {MAX_COLUMNS:,}")
    return header


def _candidates(block: bytes, delimiter: str, skip_lines: int) -> Iterator[Header]:
    start = end = 0

    def read_lines() -> Iterator[str]:
        nonlocal start, end
        for line in islice(_LINE.finditer(block), skip_lines, None):
            start, end = line.span()
            yield line[0].decode(errors="replace")

    reader = csv.reader(read_lines(), delimiter=delimiter, skipinitialspace=delimiter != " ")
    for cells in islice(filter(lambda cells: "".join(cells).strip(), reader), RECORDS_SEARCHED):
        written, mark = block[start:end], delimiter.encode()
        padded = 0 < written.count(mark) == written.count(mark + b" ")
        names = [cell.strip() for cell in cells]
        yield Header(names, Syntax(delimiter, padded), end, skip_lines + reader.line_num)


def _most_recognised(readings: list[list[Header]], known: set[str], *, titles: bool) -> Header | None:
    best, best_rank = None, (0, 0)
    for reading in readings:
        widest_above = 0
        for candidate in reading if titles else reading[:1]:
            recognised = sum(simplify(name) in known for name in candidate.names[:MAX_COLUMNS])
            is_certain = recognised > 1 or recognised == candidate.filled
            # What is skipped must be narrower than the header, as a title is. It could be data otherwise.
            if candidate.filled > widest_above:
                if recognised and (rank := (recognised, -candidate.last_line)) > best_rank:
                    best, best_rank = candidate, rank
            elif recognised == candidate.filled > 1 and best is None:
                raise BadDataError(
                    f"line {candidate.last_line} looks like the header, but the lines above it may be data. "
                    f"If they are not, pass --skip-lines {candidate.last_line - 1}"
                )
            if is_certain:
                break
            widest_above = max(widest_above, candidate.filled)
    return best


def _refuse_possible_title(header: Header, readings: list[list[Header]]) -> None:
    if any(len(reading) > 1 and reading[-1].filled > 1 and reading[1].filled > 1 for reading in readings):
        raise BadDataError(
            f"line {header.last_line}, {header.names[0][:60]!r}, names no column of the table and may be a title. "
            "Say how many lines precede the header with --skip-lines, which may be 0"
        )
