"""Cut CSV, as UTF-8 bytes, into chunks of whole records, which can then be parsed one by one."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from etl_jobs.errors import BadDataError
from etl_jobs.reading.text import undecodable

MAX_ROW_BYTES = 8 * 2**20
ROW_TOO_LONG = f"is over the limit of {MAX_ROW_BYTES // 2**20} MiB, or a quote never closes"

_QUOTED_CELL = r'"[^"]*+(?:""[^"]*+)*+"'

csv.field_size_limit(MAX_ROW_BYTES)


class Syntax(NamedTuple):
    delimiter: str
    padded: bool = False  # a space follows each delimiter


class Chunk(NamedTuple):
    first_line: int
    content: bytes


class Record(NamedTuple):
    line: int
    cells: list[str]


def split_chunks(blocks: Iterable[bytes], syntax: Syntax, first_line: int) -> Iterator[Chunk]:
    """One chunk a block, so a small file is a single chunk."""
    well_formed = _well_formed_pattern(syntax)
    line, pending = first_line, b""
    for block in blocks:
        if end := _end_of_last_record(pending, well_formed, line):
            chunk = Chunk(line, pending[:end])
            yield chunk
            line += _count_line_breaks(chunk.content)
        pending = pending[end:] + block
        if len(pending) > MAX_ROW_BYTES and not _end_of_last_record(pending[: MAX_ROW_BYTES + 1], well_formed, line):
            raise BadDataError(f"line {line}: the row {ROW_TOO_LONG}")
    if (end := _scan(pending, len(pending), well_formed, line)) < len(pending):
        raise BadDataError(
            f"line {line + _count_line_breaks(pending[:end])}: a quote opens and never closes, "
            "so the file is cut short or the quote should be doubled"
        )
    if pending:
        yield Chunk(line, pending)


def parse_records(chunk: Chunk, syntax: Syntax) -> Iterator[Record]:
    """The chunk's records, without the blank ones."""
    lines = (line.decode() for line in chunk.content.splitlines(keepends=True))
    reader = csv.reader(lines, delimiter=syntax.delimiter, skipinitialspace=syntax.padded)
    line = chunk.first_line
    try:
        for cells in reader:
            if any(cells):
                yield Record(line, cells)
            line = chunk.first_line + reader.line_num
    except UnicodeDecodeError:
        raise undecodable(chunk.first_line + reader.line_num, "utf-8") from None


def _count_line_breaks(content: bytes) -> int:
    return content.count(b"\n") + (content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0)


def _well_formed_pattern(syntax: Syntax) -> re.Pattern[bytes]:
    """Matches up to the first quoted cell that does not close properly. A quote inside a bare cell is plain text."""
    inside = rf"[^{re.escape(syntax.delimiter)}\r\n]"
    if syntax.padded:
        pattern = rf'(?: *+(?:{_QUOTED_CELL}|(?!"){inside}*+)(?:(?!{inside})[\s\S]|\Z))*+ *+'
    else:
        pattern = rf'[^"]*+(?:(?:(?<!{inside}){_QUOTED_CELL}(?!{inside})|(?<={inside})")[^"]*+)*+'
    return re.compile(pattern.encode())


def _scan(content: bytes, end: int, well_formed: re.Pattern[bytes], line: int) -> int:
    """Where a quoted cell is still open at `end`, or else `end`."""
    match = well_formed.match(content, 0, end) if b'"' in content else None
    if match is None or match.end() == end:
        return end
    if re.compile(_QUOTED_CELL.encode()).match(content, match.end(), end):
        shown = content[match.end() :][:60].decode(errors="replace")
        raise BadDataError(
            f"line {line + _count_line_breaks(content[: match.end()])}: a quoted cell goes on after its closing "
            f'quote: {shown!r}. A quote inside a cell is written ""'
        )
    return match.end()


def _end_of_last_record(content: bytes, well_formed: re.Pattern[bytes], line: int) -> int:
    # A final CR may be the first half of a CRLF.
    end = len(content) - content.endswith(b"\r")
    while True:
        line_feed = content.rfind(b"\n", 0, end)
        end = max(line_feed, content.rfind(b"\r", line_feed + 1, end)) + 1
        if (scanned := _scan(content, end, well_formed, line)) == end:
            return end
        end = scanned
