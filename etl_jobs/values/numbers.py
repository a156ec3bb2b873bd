"""Integers, exact decimals and floats."""

import math
import re
import struct
from decimal import Decimal

from etl_jobs.values.spelling import Spelling
from etl_jobs.warehouse.schema import ColumnType

INTEGER_BITS = {"int2": 16, "int4": 32, "int8": 64}

_NUMBER = {
    mark: re.compile(
        rf"(?P<sign>[+-]?)(?=[{mark}]?\d)"
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<group>[{group} '\xa0\u202f\u2019])\d{{3}}(?>(?P=group)\d{{3}})*+|\d*+)"
        rf"(?:[{mark}](?P<fraction>\d*+))?(?P<exponent>[eE][+-]?\d{{1,4}})?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NOT_FINITE = re.compile(r"nan|[+-]?inf(?:inity)?", re.IGNORECASE | re.ASCII)


def clean_integer(text: str, column: ColumnType, spelling: Spelling) -> str:
    number = _read(text, spelling, whole=True)
    if number != number.to_integral_value():
        raise ValueError("is not a whole number")
    if int(number.as_tuple().exponent) > 0 or ("e" in text.lower() and not -(2**53) < number < 2**53):
        raise ValueError("has lost its last digits to scientific notation, as when a spreadsheet saves a long number")
    limit = 1 << (INTEGER_BITS[column.name] - 1)
    if not -limit <= number < limit:
        raise ValueError(f"is outside the column's range, {-limit} to {limit - 1}")
    return str(int(number))


def clean_numeric(text: str, column: ColumnType, spelling: Spelling) -> str:
    if _NOT_FINITE.fullmatch(text):
        return text
    number = _read(text, spelling, whole=False)
    if column.precision is None or column.scale is None:
        return format(number, "f")
    if not number:
        return "0"
    significant = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    declared = f"numeric({column.precision},{column.scale})"
    if len(significant) - number.adjusted() - 1 > column.scale:
        raise ValueError(f"would be rounded in {declared}")
    if number.adjusted() >= column.precision - column.scale:
        raise ValueError(f"is too large for {declared}")
    plain = format(number, "f")
    return plain.rstrip("0").rstrip(".") if "." in plain else plain


def clean_money(text: str, column: ColumnType, spelling: Spelling) -> str:
    return clean_numeric(text.replace("$", "", 1), ColumnType("numeric", precision=19, scale=2), spelling)


def clean_float(text: str, column: ColumnType, spelling: Spelling) -> str:
    """A fraction becomes the nearest float, as the column asks. A whole number, which may be an id, must be exact."""
    if _NOT_FINITE.fullmatch(text):
        return text
    number = _read(text, spelling, whole=False)
    stored = float(number)
    if column.name == "float4":
        (stored,) = struct.unpack("f", struct.pack("f", stored)) if abs(stored) < 3.4028235e38 + 1e30 else (math.inf,)
    if math.isinf(stored) or (number and not stored):
        raise ValueError("is outside the column's range")
    if "e" not in text.lower() and number == number.to_integral_value() and number != Decimal(stored):
        raise ValueError(f"would be rounded to {stored:.0f} in a floating-point column")
    return str(number)


def _read(text: str, spelling: Spelling, *, whole: bool) -> Decimal:
    text = text.replace("\u2212", "-")
    if spelling.decimal_mark is None and _is_ambiguous(text, spelling, whole=whole):
        raise ValueError("may hold thousands or decimals: say which with --decimal-mark . or --decimal-mark ,")
    mark = spelling.decimal_mark or "."
    match = _NUMBER[mark].fullmatch(text)
    if not match:
        other = "," if mark == "." else "."
        hint = f" (if its decimal mark is {other!r}, pass --decimal-mark {other})"
        raise ValueError("is not a number" + (hint if _NUMBER[other].fullmatch(text) else ""))
    digits = match["whole"].replace(match["group"], "") if match["group"] else match["whole"]
    return Decimal(f"{match['sign']}{digits}.{match['fraction'] or ''}{match['exponent'] or ''}")


def _is_ambiguous(text: str, spelling: Spelling, *, whole: bool) -> bool:
    if not _THOUSANDS_OR_DECIMALS.fullmatch(text):
        return False
    if "." in text:
        return whole or spelling.semicolons
    return not whole or spelling.semicolons
