"""Names and column types, as the warehouse describes them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from etl_jobs.errors import UsageError

# PostgreSQL cuts a longer name without an error.
MAX_NAME_BYTES = 63
TEXT_TYPES = ("text", "varchar", "bpchar")

_NAME = r'"[^"\0]+"|[^\W\d][\w$]*'


class TableName(NamedTuple):
    schema: str
    name: str

    @classmethod
    def parse(cls, text: str) -> "TableName":
        """Read SCHEMA.NAME as SQL does: in lower case, unless a part is in double quotes."""
        match = re.fullmatch(rf"({_NAME})\.({_NAME})", text)
        if not match:
            raise UsageError(f"{text!r} is not a table name: write SCHEMA.NAME, such as raw_data.orders")
        parts = [part[1:-1] if part.startswith('"') else part.lower() for part in match.groups()]
        if any(len(part.encode()) > MAX_NAME_BYTES for part in parts):
            raise UsageError(f"{text!r} has a part longer than {MAX_NAME_BYTES} bytes")
        return cls(*parts)

    @property
    def sql(self) -> str:
        return f"{quote(self.schema)}.{quote(self.name)}"

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"


class ColumnType(NamedTuple):
    """`name` is as in pg_type.typname: int4, numeric, varchar, timestamptz. A domain is given as its base type."""

    name: str
    precision: int | None = None  # digits of a numeric
    scale: int | None = None  # decimals of a numeric, or of a time's seconds
    max_characters: int | None = None
    max_bytes: int | None = None
    element: "ColumnType | None" = None  # of an array or a range


class Column(NamedTuple):
    name: str
    type: ColumnType
    required: bool = False


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_all(names: Iterable[str], prefix: str = "") -> str:
    return ", ".join(prefix + quote(name) for name in names)
