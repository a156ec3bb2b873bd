"""Reads one reply of the Seoul Open Data API, which reports its errors inside an HTTP 200."""

import re
from typing import Any, NamedTuple

from etl_jobs.errors import (
    BadDataError,
    ConfigurationError,
    CredentialsError,
    JobError,
    SourceDownError,
)
from etl_jobs.secrets import redact
from etl_jobs.sources.service import json_object

Row = dict[str, str]

_OK, _NO_ROWS = "INFO-000", "INFO-200"
_HINTS = {
    "INFO-100": "the key in the Secret seoul-api was refused",
    "ERROR-335": "the public trial key allows only 5 rows; put your own in the Secret seoul-api",
    "ERROR-300": "a required value is missing; does the service need a --filter?",
    "ERROR-310": "no such service; names are case-sensitive",
}


class Page(NamedTuple):
    rows: list[Row]
    total: int  # Of the whole result for most services, of this page for some.


def parse_page(body: bytes, label: str) -> Page:
    document = json_object(body)
    if document is None:
        return _without_rows(_xml_result(body), label)
    # The root key is not always the service's name.
    root = next((value for value in document.values() if isinstance(value, dict) and "RESULT" in value), document)
    result = root.get("RESULT")
    if not isinstance(result, dict) or result.get("CODE") != _OK:
        return _without_rows(result if isinstance(result, dict) else {}, label)
    rows, total = root.get("row"), root.get("list_total_count")
    whole_number = re.fullmatch(r"([0-9]{1,15})(\.0+)?", total) if isinstance(total, str) else None
    if not isinstance(rows, list) or not whole_number:
        raise SourceDownError(f"{label} reported success without `row` and `list_total_count`")
    return Page([_as_text(row, label) for row in rows], int(whole_number[1]))


def _xml_result(body: bytes) -> dict[str, str]:
    """A bad key is answered in XML even when JSON was asked for."""
    text = body[:4096].decode(errors="replace")
    return dict(re.findall(r"<(CODE|MESSAGE)>\s*(?:<!\[CDATA\[)?([^<\]]*)", text))


def _without_rows(result: dict[str, Any], label: str) -> Page:
    code = str(result.get("CODE", "")).strip()
    if code == _NO_ROWS:
        return Page([], 0)
    if not re.fullmatch(r"(INFO|ERROR)-[0-9]{3}", code):
        raise SourceDownError(f"{label} sent something other than its usual JSON, perhaps a maintenance page")
    message = " ".join(redact(str(result.get("MESSAGE", ""))).split())[:200]
    hint = f": {_HINTS[code]}" if code in _HINTS else ""
    raise _error_type(code)(f"{label} answered {code}{hint} ({message})")


def _error_type(code: str) -> type[JobError]:
    if code in ("INFO-100", "ERROR-335"):
        return CredentialsError
    # ERROR-601, their query failing, does not go away by asking again.
    return ConfigurationError if code.startswith("ERROR-3") or code == "ERROR-601" else SourceDownError


def _as_text(row: object, label: str) -> Row:
    if not isinstance(row, dict) or not row:
        raise BadDataError(f"{label} sent a row that is not a set of fields")
    for field, value in row.items():
        if isinstance(value, str):
            continue
        if isinstance(value, dict | list):
            raise BadDataError(f"{label} nests values in the field {field!r}, which CSV cannot hold")
        row[field] = "" if value is None else str(value).lower()
    return row
