"""Cut CSV text into chunks of whole records, which can then be parsed one by one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from etl_jobs.errors import BadDataError

MAX_ROW_CHARACTERS = 4_000_000

_QUOTED_CELL = r'"[^"]*+(?:""[^"]*+)*+"'

csv.field_size_limit(MAX_ROW_CHARACTERS * 2)


class Syntax(NamedTuple):
    delimiter: str
    padded: bool = False  # a space follows each delimiter


class Chunk(NamedTuple):
    first_line: int
    text: str


class Record(NamedTuple):
    line: int
    cells: list[str]


def split_chunks(blocks: Iterable[str], syntax: Syntax, first_line: int) -> Iterator[Chunk]:
    """One chunk a block, so a small file is a single chunk."""
    well_formed = _well_formed_text(syntax)
    line, pending = first_line, ""
    for block in blocks:
        if end := _end_of_last_record(pending, well_formed, line):
            chunk = Chunk(line, pending[:end])
            yield chunk
            line += count_line_breaks(chunk.text)
        pending = pending[end:] + block
        if len(pending) > MAX_ROW_CHARACTERS:
            _refuse_long_record(pending, well_formed, line)
    if (end := _scan(pending, len(pending), well_formed, line)) < len(pending):
        raise BadDataError(
            f"line {line + count_line_breaks(pending[:end])}: a quote opens and never closes, "
            "so the file is cut short or the quote should be doubled"
        )
    if pending:
        yield Chunk(line, pending)


def parse_records(chunk: Chunk, syntax: Syntax) -> Iterator[Record]:
    """The chunk's records, without the blank ones."""
    lines = io.StringIO(chunk.text, newline="")
    reader = csv.reader(lines, delimiter=syntax.delimiter, skipinitialspace=syntax.padded)
    line = chunk.first_line
    for cells in reader:
        if any(cells):
            yield Record(line, cells)
        line = chunk.first_line + reader.line_num


def count_line_breaks(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _well_formed_text(syntax: Syntax) -> re.Pattern[str]:
    """Matches up to the first quoted cell that does not close properly. A quote inside a bare cell is plain text."""
    inside = rf"[^{re.escape(syntax.delimiter)}\r\n]"
    if syntax.padded:
        return re.compile(rf'(?: *+(?:{_QUOTED_CELL}|(?!"){inside}*+)(?:(?!{inside})[\s\S]|\Z))*+ *+')
    return re.compile(rf'[^"]*+(?:(?:(?<!{inside}){_QUOTED_CELL}(?!{inside})|(?<={inside})")[^"]*+)*+')


def _scan(text: str, end: int, well_formed: re.Pattern[str], line: int) -> int:
    """Where a quoted cell is still open at `end`, or else `end`."""
    match = well_formed.match(text, 0, end) if '"' in text else None
    if match is None or match.end() == end:
        return end
    if re.compile(_QUOTED_CELL).match(text, match.end(), end):
        raise BadDataError(
            f"line {line + count_line_breaks(text[: match.end()])}: a quoted cell goes on after its closing quote: "
            f'{text[match.end() :][:60]!r}. A quote inside a cell is written ""'
        )
    return match.end()


def _end_of_last_record(text: str, well_formed: re.Pattern[str], line: int) -> int:
    # A final CR may be the first half of a CRLF.
    end = len(text) - text.endswith("\r")
    while True:
        line_feed = text.rfind("\n", 0, end)
        end = max(line_feed, text.rfind("\r", line_feed + 1, end)) + 1
        if (scanned := _scan(text, end, well_formed, line)) == end:
            return end
        end = scanned


def _refuse_long_record(text: str, well_formed: re.Pattern[str], line: int) -> None:
    if not _end_of_last_record(text[: MAX_ROW_CHARACTERS + 1], well_formed, line):
        raise BadDataError(
            f"line {line}: the row is over the limit of {MAX_ROW_CHARACTERS:,} characters, or a quote never closes"
        )
