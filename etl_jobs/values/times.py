"""Dates, timestamps and times of day."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo

from etl_jobs.values.spelling import Spelling
from etl_jobs.warehouse.schema import ColumnType

_CLOCK = (
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?"
    r" ?(?P<offset>Z|UTC|[+-]\d\d(?::?[0-5]\d){0,2})?"
)
_TIME = re.compile(_CLOCK, re.ASCII)
# The year comes first, so the order is not in doubt: 2024-03-01, 2024.03.01, 2024/3/1, 2024. 3. 1. and 20240301.
_DATE_TIME = re.compile(
    r"(?P<year>\d{4})(?:(?P<mark>[-./]) ?|(?<=[12]\d{3})(?=\d{4}))(?P<month>\d\d?)(?(mark)(?P=mark) ?)(?P<day>\d\d?)\.?"
    rf"(?:[T ]{_CLOCK})?",
    re.ASCII,
)
_ENDLESS = ("infinity", "-infinity")


def clean_date(text: str, column: ColumnType, spelling: Spelling) -> str:
    if text in _ENDLESS:
        return text
    moment = _read(text, spelling)
    if moment.time() != time.min:
        raise ValueError("has a time of day, which a date column would drop")
    return moment.date().isoformat()


def clean_timestamp(text: str, column: ColumnType, spelling: Spelling) -> str:
    if text in _ENDLESS:
        return text
    moment = _read(text, spelling)
    _check_decimals(moment.microsecond, column)
    try:
        if column.name == "timestamptz":
            return (moment if moment.tzinfo else _in_zone(moment, spelling.timezone)).astimezone(UTC).isoformat(" ")
        if moment.tzinfo is None:
            return moment.isoformat(" ")
        if spelling.timezone is None:
            raise ValueError("has an offset, which the column would drop: name the column's zone with --timezone")
        return moment.astimezone(spelling.timezone).replace(tzinfo=None).isoformat(" ")
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999") from None


def clean_time(text: str, column: ColumnType, spelling: Spelling) -> str:
    if re.fullmatch(r"24:00(:00)?", text) and column.name == "time":
        return "24:00:00"
    match = _TIME.fullmatch(text)
    if not match or not match["minute"]:
        raise ValueError("is not a time such as 13:45:00")
    clock = _clock(match)
    _check_decimals(clock.microsecond, column)
    if column.name == "timetz" and clock.tzinfo is None:
        raise ValueError("has no offset, which the column needs")
    if column.name == "time" and clock.tzinfo is not None:
        raise ValueError("has an offset, which the column would drop")
    return clock.isoformat()


def _read(text: str, spelling: Spelling) -> datetime:
    if spelling.date_format:
        return _read_declared(text, spelling.date_format)
    match = _DATE_TIME.fullmatch(text)
    if not match:
        raise ValueError("is not a date that starts with its year: declare its format, as in --date-format %d/%m/%Y")
    try:
        day = datetime(int(match["year"]), int(match["month"]), int(match["day"]))
    except ValueError:
        raise ValueError("is not a day of the calendar") from None
    return datetime.combine(day, _clock(match)) if match["hour"] else day


def _read_declared(text: str, date_format: str) -> datetime:
    try:
        moment = datetime.strptime(text, date_format)
    except ValueError:
        raise ValueError(f"is not a date in the format {date_format}") from None
    # strptime takes 2024111 for 1 November, though it could be 11 January.
    if re.fullmatch("(%[YymdHMS])+", date_format) and len(text) != len(f"{datetime(2000, 1, 1):{date_format}}"):
        raise ValueError(f"has too few digits for the format {date_format}")
    return moment


def _clock(match: re.Match[str]) -> time:
    fraction = (match["fraction"] or "").rstrip("0")
    if len(fraction) > 6:
        raise ValueError("would be rounded to microseconds")
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    try:
        return time(hour, minute, second, int(fraction.ljust(6, "0")), _offset(match["offset"]))
    except ValueError:
        raise ValueError("is not a time of day") from None


def _offset(text: str | None) -> tzinfo | None:
    if text is None:
        return None
    if text in ("Z", "UTC"):
        return UTC
    digits = text[1:].replace(":", "").ljust(6, "0")
    span = timedelta(hours=int(digits[:2]), minutes=int(digits[2:4]), seconds=int(digits[4:]))
    return timezone(-span if text[0] == "-" else span)


def _in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    if zone is None:
        raise ValueError("has no offset: name its zone with --timezone, such as Asia/Seoul")
    local = moment.replace(tzinfo=zone)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise ValueError(f"is skipped or repeated when the clocks change in {zone}, so it needs an offset")
    return local


def _check_decimals(microsecond: int, column: ColumnType) -> None:
    if column.scale is not None and microsecond % 10 ** (6 - column.scale):
        raise ValueError(f"would be rounded to {column.scale} decimals of a second")
