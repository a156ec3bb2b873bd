"""Cut CSV, as UTF-8 bytes, into chunks of whole records, which can then be parsed one by one."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from etl_jobs.errors import BadDataError
from etl_jobs.reading.text import undecodable

MAX_ROW_BYTES = 8 * 2**20
ROW_TOO_LONG = f"is over the limit of {MAX_ROW_BYTES // 2**20} MiB, or a quote never closes"

# Repeated groups are atomic, because before Python 3.11.5 a plain (?:...)*+ keeps half of a failed repetition.
_QUOTED_CELL = r'"[^"]*+(?>""[^"]*+)*+"'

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
    scanner = _Scanner(syntax)
    line, pending = first_line, b""
    for block in blocks:
        if end := scanner.end_of_last_record(pending, line):
            chunk = Chunk(line, pending[:end])
            yield chunk
            line += _count_line_breaks(chunk.content)
        pending = pending[end:] + block
        if len(pending) > MAX_ROW_BYTES and not scanner.end_of_last_record(pending[: MAX_ROW_BYTES + 1], line):
            raise BadDataError(f"line {line}: the row {ROW_TOO_LONG}")
    if (start := scanner.open_quote(pending, len(pending), line)) is not None:
        raise BadDataError(
            f"line {line + _count_line_breaks(pending[:start])}: a quote opens and never closes, "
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
            if "".join(cells).strip(" \t\n\r\v\f"):
                yield Record(line, cells)
            line = chunk.first_line + reader.line_num
    except UnicodeDecodeError:
        raise undecodable(chunk.first_line + reader.line_num, "utf-8") from None


def _count_line_breaks(content: bytes) -> int:
    return content.count(b"\n") + (content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else 0)


class _Scanner:
    """Finds where records end without parsing them. A quote inside a bare cell is plain text."""

    def __init__(self, syntax: Syntax) -> None:
        delimiter = re.escape(syntax.delimiter)
        inside = rf"[^{delimiter}\r\n]"
        padding = " *+" if syntax.padded else ""
        cell = rf'{padding}(?:{_QUOTED_CELL}|(?!"){inside}*+)'
        if syntax.padded:
            well_formed = rf"(?>{cell}(?:(?!{inside})[\s\S]|\Z))*+{padding}"
        else:
            # Several times faster: it goes from quote to quote, not from cell to cell.
            well_formed = rf'[^"]*+(?>(?:(?<!{inside}){_QUOTED_CELL}(?!{inside})|(?<={inside})")[^"]*+)*+'
        self._well_formed = re.compile(well_formed.encode())
        self._whole_records = re.compile(rf"(?>(?>{cell}{delimiter})*+{cell}(?:\r\n?|\n))*+".encode())

    def end_of_last_record(self, content: bytes, line: int) -> int:
        # A final CR may be the first half of a CRLF.
        end = len(content) - content.endswith(b"\r")
        line_feed = content.rfind(b"\n", 0, end)
        end = max(line_feed, content.rfind(b"\r", line_feed + 1, end)) + 1
        return end if self.open_quote(content, end, line) is None else _reach(self._whole_records, content, end)

    def open_quote(self, content: bytes, end: int, line: int) -> int | None:
        """Where the quoted cell begins that is still open at `end`, if there is one."""
        if b'"' not in content or (stop := _reach(self._well_formed, content, end)) == end:
            return None
        if re.compile(_QUOTED_CELL.encode()).match(content, stop, end):
            raise BadDataError(
                f"line {line + _count_line_breaks(content[:stop])}: a quoted cell goes on after its closing quote: "
                f'{content[stop : stop + 60].decode(errors="replace")!r}. A quote inside a cell is written ""'
            )
        return stop


def _reach(pattern: re.Pattern[bytes], content: bytes, end: int) -> int:
    match = pattern.match(content, 0, end)
    return match.end() if match else 0
