"""The daily forecast from OpenWeather One Call, in Celsius, by the place's own dates."""

import logging
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, NamedTuple
from urllib.parse import urlencode

from etl_jobs.errors import BadDataError, CredentialsError, SourceDownError
from etl_jobs.outcome import Result
from etl_jobs.secrets import read_secret, redact
from etl_jobs.sources.service import json_object, service_url
from etl_jobs.storage import web
from etl_jobs.storage.csv_file import write_csv

_PATHS = {"4.0": "/data/4.0/onecall/timeline/1day", "3.0": "/data/3.0/onecall"}
_DAY = 86_400

log = logging.getLogger(__name__)


class Day(NamedTuple):
    date: date
    temp: Decimal
    min_temp: Decimal
    max_temp: Decimal


def save(lat: float, lon: float, version: str | None, target: str) -> Result:
    """Without a version, use 4.0, or 3.0 if the key is refused there: a subscription covers only one of them."""
    query = {"lat": f"{lat:f}", "lon": f"{lon:f}", "units": "metric", "appid": read_secret("openweather", "key")}
    try:
        days, is_sample = _fetch(query, version or "4.0")
    except CredentialsError as error:
        if version:
            raise
        log.warning("%s; trying One Call 3.0", error)
        days, is_sample = _fetch(query, "3.0")
    fetched_at = datetime.now(UTC).isoformat()
    return write_csv(target, [*Day._fields, "updated_date"], [(*day, fetched_at) for day in days], is_sample=is_sample)


def parse_days(document: dict[str, Any], version: str) -> list[Day]:
    """Only numbers leave the reply. Its `prev` and `next` links hold the key, and each page they lead to is billed."""
    try:
        offset = int(document["timezone_offset"])
        days = [
            Day(
                _local_date(int(day["dt"]), offset, version), *(_degrees(day["temp"][n]) for n in ("day", "min", "max"))
            )
            for day in document["data" if version == "4.0" else "daily"]
        ]
    except KeyError as error:
        raise BadDataError(f"the One Call {version} reply lacks the field {error}") from None
    except (TypeError, ValueError, ArithmeticError, OSError):
        raise BadDataError(f"the One Call {version} reply has a time or temperature that is not a number") from None
    if not days:
        raise SourceDownError(f"the One Call {version} reply holds no day")
    if len({day.date for day in days}) < len(days):
        raise BadDataError(f"the One Call {version} reply holds a date twice")
    return days


def _fetch(query: dict[str, str], version: str) -> tuple[list[Day], bool]:
    url = service_url("ETL_OPENWEATHER_URL", "openweather", "https://api.openweathermap.org") + _PATHS[version]
    if version == "3.0":
        query = {**query, "exclude": "current,minutely,hourly,alerts"}
    label = f"OpenWeather at {web.label_of(url)}"

    def attempt() -> tuple[list[Day], bool]:
        reply = web.get(f"{url}?{urlencode(query)}", label)
        document = json_object(reply.body)
        if reply.status != 200:
            raise web.refusal(reply.status, label, redact(str((document or {}).get("message", "")))[:300])
        if document is None:
            raise SourceDownError(f"{label} sent something other than JSON")
        return parse_days(document, version), reply.is_sample

    return web.retrying(attempt)


def _local_date(dt: int, offset: int, version: str) -> date:
    # 4.0 marks a day by 00:00 UTC of its local date, where a negative offset would give the day before.
    # 3.0, and the examples in 4.0's manual, mark it by local noon.
    is_date_itself = version == "4.0" and dt % _DAY == 0
    return datetime.fromtimestamp(dt if is_date_itself else dt + offset, UTC).date()


def _degrees(value: object) -> Decimal:
    if not isinstance(value, str) or not Decimal(value).is_finite():
        raise ValueError
    return Decimal(value)
