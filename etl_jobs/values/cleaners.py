"""Choose a column's cleaner. A type with none here is left to the server, which reads and checks it."""

import re
from collections.abc import Callable

from etl_jobs.values import numbers, times
from etl_jobs.values.spelling import Spelling
from etl_jobs.warehouse.schema import Column, ColumnType

Cleaner = Callable[[str | None], str | None]

_BOOLEANS = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), "true") | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0"), "false"
)
_ELEMENT = re.compile(r'"[^"]*+"|[^\s",{}\[\]()][^",{}\[\]()]*+')


def cleaner_for(column: Column, spelling: Spelling) -> Cleaner:
    """An empty cell is NULL. Spaces around a number, date or boolean are dropped; text keeps them."""
    kind, nulls = column.type, spelling.nulls
    trimmed = kind.name in _SCALARS
    clean = _SCALARS.get(kind.name, _clean_other)

    def clean_cell(cell: str | None) -> str | None:
        if cell and trimmed:
            cell = cell.strip()
        if cell and cell not in nulls:
            return clean(cell, kind, spelling)
        if column.required:
            raise ValueError("is empty, and the column needs a value")
        return None

    return clean_cell


def is_taken_as_written(kind: ColumnType) -> bool:
    """Whether the cleaner checks no more than the text's length."""
    if kind.element:
        return kind.element.element is not None or is_taken_as_written(kind.element)
    return kind.name not in _SCALARS and kind.scale is None


def _clean_boolean(text: str, column: ColumnType, spelling: Spelling) -> str:
    if text.lower() not in _BOOLEANS:
        raise ValueError("is not true or false")
    return _BOOLEANS[text.lower()]


def _clean_other(text: str, column: ColumnType, spelling: Spelling) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character, which the warehouse cannot store")
    if column.max_characters is not None and len(text) > column.max_characters:
        raise ValueError(f"has {len(text)} characters, and the column holds {column.max_characters}")
    if column.max_bytes is not None and len(text.encode()) > column.max_bytes:
        raise ValueError(f"takes {len(text.encode())} bytes, and the column holds {column.max_bytes}")
    if column.scale is not None and re.search(rf"\.\d{{{column.scale}}}0*[1-9]", text):
        raise ValueError(f"would be rounded to {column.scale} decimals")
    if column.element and not is_taken_as_written(column):
        return _clean_elements(text, column.element, spelling)
    return text


def _clean_elements(text: str, element: ColumnType, spelling: Spelling) -> str:
    """The members of an array or range follow their own type's rules; the server would round them and assume a zone."""
    clean = _SCALARS.get(element.name, _clean_other)
    spelling = spelling._replace(decimal_mark=".")

    def clean_match(match: re.Match[str]) -> str:
        member = match[0].strip('"').strip()
        if member.lower() in ("null", "empty"):
            return match[0]
        try:
            return f'"{clean(member, element, spelling)}"'
        except ValueError as error:
            raise ValueError(f"holds {member[:60]!r}, which {error}") from None

    bounds, equals, members = text.partition("={") if "]={" in text else ("", "", text)
    return bounds + equals + _ELEMENT.sub(clean_match, members)


_SCALARS: dict[str, Callable[[str, ColumnType, Spelling], str]] = {
    **dict.fromkeys(numbers.INTEGER_BITS, numbers.clean_integer),
    **dict.fromkeys(("float4", "float8"), numbers.clean_float),
    **dict.fromkeys(("timestamp", "timestamptz"), times.clean_timestamp),
    **dict.fromkeys(("time", "timetz"), times.clean_time),
    "numeric": numbers.clean_numeric,
    "money": numbers.clean_money,
    "date": times.clean_date,
    "bool": _clean_boolean,
}
