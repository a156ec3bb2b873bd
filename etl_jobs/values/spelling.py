from datetime import tzinfo
from typing import NamedTuple


class Spelling(NamedTuple):
    """What the pipeline declares about how a column's values are written."""

    nulls: frozenset[str] = frozenset()
    timezone: tzinfo | None = None
    date_format: str | None = None
    decimal_mark: str | None = None
    # Spreadsheets write semicolons where the decimal mark is a comma, so there 1.234 may be a thousand and more.
    semicolons: bool = False
