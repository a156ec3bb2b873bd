"""`etl-jobs load`."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import UTC, datetime, tzinfo
from typing import Any

from etl_jobs.errors import UsageError
from etl_jobs.loading.options import LoadOptions
from etl_jobs.outcome import Result
from etl_jobs.reading.text import encoding_name
from etl_jobs.warehouse.schema import TableName


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="CSV, plain or gzipped: a path, or an http(s):// or s3:// URL")

    add = parser.add_argument_group("the table").add_argument
    add("--table", required=True, type=TableName.parse, metavar="SCHEMA.NAME", help="its columns decide the types")
    add("--ddl", metavar="FILE", help="SQL that creates or updates the table, named {table} in it; runs on every load")
    add("--create", action="store_true", help="create a missing table with text columns")

    add = parser.add_argument_group("how rows are applied").add_argument
    add("--mode", choices=("replace", "upsert", "append", "window"), default="replace", help="default: replace")
    add("--key", type=_column_list, default=(), metavar="COL[,COL]", help="what identifies a row; upsert needs it")
    add("--latest-by", metavar="COL", help="of two rows with one key, the greater value of this column wins")
    add("--window-column", metavar="COL", help="the column that --from and --to bound")
    add("--from", dest="window_from", metavar="VALUE", help="the window's start, included")
    add("--to", dest="window_to", metavar="VALUE", help="the window's end, not included")
    add("--allow-shrink", action="store_true", help="accept no rows, or under half as many as are replaced")
    add("--max-rejects", type=_count, default=0, metavar="N", help="put up to N bad rows in etl.rejects and go on")

    add = parser.add_argument_group("the file's columns").add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--map", dest="mappings", type=_mapping, metavar="HEADER=COL", help="rename; HEADER= drops it", **many)
    add("--skip-extra-columns", action="store_true", help="ignore headers that the table lacks")
    add("--transform", type=_function, metavar="FILE.py:FUNCTION", help="a pandas function to run on each batch")

    add = parser.add_argument_group("how the file is written").add_argument
    add("--encoding", type=encoding_name, default="utf-8", metavar="NAME", help="default: utf-8")
    add("--delimiter", type=_delimiter, metavar="CHAR", help="default: the one of , ; | and tab that fits the header")
    add("--skip-lines", type=_count, metavar="N", help="lines above the header; default: found by the column names")
    add("--null", dest="nulls", metavar="TEXT", help="a cell that means NULL, as an empty one does", **many)
    add("--timezone", type=_zone, metavar="ZONE", help="the zone of times that have no offset, such as Asia/Seoul")
    add("--date-format", dest="date_formats", type=_format, metavar="[COL=]FORMAT", help="such as %%d/%%m/%%Y", **many)
    add("--decimal-mark", choices=(".", ","), metavar="CHAR", help="settles numbers such as 1,234")


def check_arguments(arguments: Namespace) -> None:
    window = (arguments.window_column, arguments.window_from, arguments.window_to)
    if arguments.mode == "window" and not all(window):
        raise UsageError("--mode window needs --window-column, --from and --to")
    if arguments.mode != "window" and any(window):
        raise UsageError("--window-column, --from and --to need --mode window")
    if arguments.mode == "upsert" and not arguments.key:
        raise UsageError("--mode upsert needs --key")
    if arguments.latest_by and not arguments.key:
        raise UsageError("--latest-by needs --key")
    if arguments.ddl and arguments.create:
        raise UsageError("give --ddl or --create, not both")


def run(arguments: Namespace) -> Result:
    from etl_jobs.loading.load import load

    return load(LoadOptions(*(getattr(arguments, name) for name in LoadOptions._fields)))


def _column_list(text: str) -> list[str]:
    if not all(names := [name.strip() for name in text.split(",")]):
        raise ArgumentTypeError(f"{text!r} is not a list of columns")
    return names


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise ArgumentTypeError(f"{text!r} is not a count")
    return int(text)


def _mapping(text: str) -> tuple[str, str]:
    header, _, column = text.rpartition("=")
    if not header.strip():
        raise ArgumentTypeError(f"{text!r} is not HEADER=COLUMN")
    return header, column.strip()


def _function(text: str) -> tuple[str, str]:
    path, _, name = text.rpartition(":")
    if not path.endswith(".py") or not name.isidentifier():
        raise ArgumentTypeError(f"{text!r} is not FILE.py:FUNCTION")
    return path, name


def _delimiter(text: str) -> str:
    character = "\t" if text in ("tab", r"\t") else text
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        raise ArgumentTypeError(f"{text!r} is not one ASCII character, or the word tab")
    return character


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ArgumentTypeError(f"{name!r} is not a time zone such as Asia/Seoul") from None


def _format(text: str) -> tuple[str, str]:
    column, _, date_format = text.rpartition("=")
    if not _reads_back(date_format):
        raise ArgumentTypeError(f"{date_format!r} is not a format such as %d/%m/%Y %H:%M:%S%z (%m is the month)")
    return column, date_format


def _reads_back(date_format: str) -> bool:
    """Whether the format gives the year and each part down to its smallest, as %d/%M/%Y does not."""
    parts, defaults = (2024, 12, 25, 13, 45, 56), (1900, 1, 1, 0, 0, 0)
    try:
        read = datetime.strptime(f"{datetime(*parts, tzinfo=UTC):{date_format}}", date_format)
    except (ValueError, re.error):
        return False
    # strptime reads a zone's name and then ignores it.
    return "%Z" not in date_format and read.timetuple()[:6] in {parts[:n] + defaults[n:] for n in range(1, 7)}
