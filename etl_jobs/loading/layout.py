"""Which of the file's columns goes to which of the table's."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from etl_jobs.errors import BadDataError, UsageError
from etl_jobs.loading.options import LoadOptions
from etl_jobs.reading.header import simplify
from etl_jobs.values.cleaners import Cleaner, cleaner_for
from etl_jobs.values.spelling import Spelling
from etl_jobs.warehouse.schema import MAX_NAME_BYTES, TEXT_TYPES, Column

log = logging.getLogger(__name__)


class Field(NamedTuple):
    position: int
    column: Column
    spelling: Spelling
    clean: Cleaner

    def spelled(self, spelling: Spelling) -> "Field":
        return self._replace(spelling=spelling, clean=cleaner_for(self.column, spelling))


class Layout(NamedTuple):
    headers: Sequence[str]
    fields: Sequence[Field]
    unnamed: Sequence[int]  # positions with no header, where any value would be lost

    @property
    def columns(self) -> list[Column]:
        return [field.column for field in self.fields]


def resolve_names(options: LoadOptions, columns: Sequence[Column]) -> LoadOptions:
    """The options with each column name spelled as the table spells it."""

    def resolve(name: str, option: str) -> str:
        if (column := _find(name, columns)) is None:
            raise UsageError(f"{option} names {name!r}, but {options.table} has {_list(c.name for c in columns)}")
        if option in ("--latest-by", "--window-column") and column.type.name in TEXT_TYPES:
            raise UsageError(f"{option} needs a number, date or time, and {column.name} is text, where 9 follows 10")
        return column.name

    return options._replace(
        key=list(dict.fromkeys(resolve(name, "--key") for name in options.key)),
        latest_by=options.latest_by and resolve(options.latest_by, "--latest-by"),
        window_column=options.window_column and resolve(options.window_column, "--window-column"),
        mappings=[(header, name and resolve(name, "--map")) for header, name in options.mappings],
        date_formats=[(name and resolve(name, "--date-format"), form) for name, form in options.date_formats],
    )


def match_columns(headers: Sequence[str], columns: Sequence[Column], options: LoadOptions, delimiter: str) -> Layout:
    if unused := _unused_mappings(headers, options):
        log.warning("--map names %s, which the file lacks", _list(unused))
    needed = {name for name in (*options.key, options.latest_by, options.window_column) if name}
    fields: dict[str, Field] = {}
    unknown = []
    for position, name in enumerate(_mapped(headers, options)):
        if not name:
            continue
        if (column := _find(name, columns)) is None:
            unknown.append(name)
        elif column.name in fields:
            earlier = headers[fields[column.name].position]
            raise BadDataError(f"the headers {earlier!r} and {headers[position]!r} both name the column {column.name}")
        else:
            column = column._replace(required=column.required or column.name in needed)
            spelling = _spelling(column, options, delimiter)
            fields[column.name] = Field(position, column, spelling, cleaner_for(column, spelling))
    absent = [column.name for column in columns if column.name not in fields]
    _judge_mismatch(unknown, absent, needed, options)
    if not fields:
        raise BadDataError(f"the file has none of the columns of {options.table}")
    may_skip = options.skip_extra_columns and not absent
    unnamed = [position for position, header in enumerate(headers) if not header and not may_skip]
    return Layout(headers, list(fields.values()), unnamed)


def new_column_names(headers: Sequence[str], options: LoadOptions) -> list[str]:
    """The columns that `--create` makes."""
    # No table can contradict the file yet, so a header that was meant to be dropped would become a column.
    if unused := _unused_mappings(headers, options):
        raise BadDataError(f"--map names {_list(unused)}, but the file has {_list(headers)}")
    names = [re.sub(r"\s+", "_", name.lower()) for name in _mapped(headers, options) if name]
    for position, name in enumerate(names):
        if len(name.encode()) > MAX_NAME_BYTES:
            raise BadDataError(f"the header {name[:80]!r} is over {MAX_NAME_BYTES} bytes: shorten it with --map")
        if name in names[:position]:
            raise BadDataError(f"two headers name the column {name}")
    return names


def _mapped(headers: Sequence[str], options: LoadOptions) -> list[str]:
    mapping = {simplify(header): name for header, name in options.mappings}
    return [mapping.get(simplify(header), header) for header in headers]


def _unused_mappings(headers: Sequence[str], options: LoadOptions) -> list[str]:
    present = set(map(simplify, headers))
    return [header for header, _ in options.mappings if simplify(header) not in present]


def _find(name: str, columns: Sequence[Column]) -> Column | None:
    for form in (str, lambda text: re.sub(r"\s+", "_", text.lower()), simplify):
        wanted = form(name)
        found = [column for column in columns if form(column.name) == wanted]
        if len(found) > 1:
            raise BadDataError(f"{name!r} could be any of {_list(c.name for c in found)}: say which with --map")
        if found:
            return found[0]
    return None


def _spelling(column: Column, options: LoadOptions, delimiter: str) -> Spelling:
    formats = dict(options.date_formats)
    date_format = formats.get(column.name, formats.get(""))
    return Spelling(frozenset(options.nulls), options.timezone, date_format, options.decimal_mark, delimiter == ";")


def _judge_mismatch(unknown: list[str], absent: list[str], needed: Collection[str], options: LoadOptions) -> None:
    if unknown and absent:
        raise BadDataError(
            f"the file has {_list(unknown)}, which {options.table} lacks, and lacks {_list(absent)}. "
            'That looks like a rename: pair them with --map "Header=column", or drop a header with --map "Header="'
        )
    if unknown and not options.skip_extra_columns:
        raise BadDataError(
            f"the file has {_list(unknown)}, which {options.table} lacks. "
            "Add them to the table, or pass --skip-extra-columns"
        )
    if missing := [name for name in absent if name in needed]:
        raise BadDataError(f"the file lacks {_list(missing)}, which this load needs to place its rows")
    if unknown:
        log.warning("skipping %s: not in %s", _list(unknown), options.table)
    if absent:
        effect = (
            "new rows take the default, others keep their value" if options.mode == "upsert" else "using the default"
        )
        log.warning("the file lacks %s: %s", _list(absent), effect)


def _list(names: Iterable[str]) -> str:
    shown = [repr(name[:70]) for name in names]
    return ", ".join(shown[:30]) + (f" and {len(shown) - 30} more" if len(shown) > 30 else "")
