from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from etl_jobs.warehouse.schema import TableName


class LoadOptions(NamedTuple):
    """The options of `etl-jobs load`, which its `--help` explains."""

    source: str
    table: TableName
    ddl: str | None
    create: bool
    mode: str
    key: Sequence[str]
    latest_by: str | None
    window_column: str | None
    window_from: str | None
    window_to: str | None
    allow_shrink: bool
    max_rejects: int
    mappings: Sequence[tuple[str, str]]
    skip_extra_columns: bool
    transform: tuple[str, str] | None
    encoding: str
    delimiter: str | None
    skip_lines: int | None
    nulls: Sequence[str]
    timezone: tzinfo | None
    date_formats: Sequence[tuple[str, str]]
    decimal_mark: str | None
