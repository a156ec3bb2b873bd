"""Assertions about a table, which `etl-jobs sql` makes before it commits."""

import operator
import re
from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING, NamedTuple

from etl_jobs.errors import UsageError
from etl_jobs.warehouse.schema import TableName, quote

if TYPE_CHECKING:
    from etl_jobs.warehouse.dialect import Dialect

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}


class RowCount(NamedTuple):
    comparison: str
    rows: int

    def failure(self, warehouse: "Dialect", table: TableName) -> str | None:
        rows = warehouse.count(table)
        passed = _COMPARISONS[self.comparison](rows, self.rows)
        return None if passed else f"it has {rows} rows, not {self.comparison} {self.rows}"


class Unique(NamedTuple):
    key: list[str]

    def failure(self, warehouse: "Dialect", table: TableName) -> str | None:
        from etl_jobs.warehouse.dialect import describe_key

        repeated = warehouse.repeated_key(table.sql, self.key)
        return f"{describe_key(self.key, repeated)} occurs more than once" if repeated else None


class Fresh(NamedTuple):
    """A date counts from its midnight, and a value with no zone is taken as UTC."""

    column: str
    age: timedelta

    def failure(self, warehouse: "Dialect", table: TableName) -> str | None:
        (newest,) = warehouse.row(f"SELECT max({quote(self.column)}) FROM {table.sql}")
        if newest is None:
            return f"{self.column} has no value"
        if not isinstance(newest, date):
            raise UsageError(f"a freshness check needs a date or a timestamp, and {self.column} is neither")
        moment = newest if isinstance(newest, datetime) else datetime.combine(newest, time.min)
        is_fresh = datetime.now(UTC) - moment.replace(tzinfo=moment.tzinfo or UTC) <= self.age
        return None if is_fresh else f"the newest {self.column} is {newest}, over {self.age} ago"


def parse_check(text: str) -> RowCount | Unique | Fresh:
    if match := re.fullmatch(r"rows *(>=|<=|>|<|=) *([0-9]{1,18})", text):
        return RowCount(match[1], int(match[2]))
    if re.fullmatch(r"unique=[^,]+(,[^,]+)*", text):
        return Unique([name.strip() for name in text.removeprefix("unique=").split(",")])
    if match := re.fullmatch(r"fresh=(.+):([0-9]{1,6})([mhd])", text):
        return Fresh(match[1], timedelta(**{_UNITS[match[3]]: int(match[2])}))
    raise UsageError(f"{text!r} is not a check: write rows>=1, unique=COL[,COL] or fresh=COL:26h (m, h or d)")
