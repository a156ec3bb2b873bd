"""OpenWeather One Call: 4.0 and 3.0 with their different ideas of `dt`, and the closed 2.5."""

import math
import random
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from urllib.parse import urlencode

from sample_sources.reply import Reply, is_valid_key, json_reply

_TIMELINE = "/data/4.0/onecall/timeline/1day"
_DAY = 86_400


def answer(path: str, query: Mapping[str, str]) -> Reply:
    if path not in (_TIMELINE, "/data/3.0/onecall", "/data/2.5/onecall"):
        return _error("404", "Internal error")
    if "2.5" in path or not is_valid_key(query.get("appid", "")):
        return _error(401, "Invalid API key.")
    try:
        lat, lon = float(query["lat"]), float(query["lon"])
        start = datetime.fromtimestamp(int(query["start"]), UTC) if "start" in query else datetime.now(UTC)
    except (KeyError, ValueError, OverflowError, OSError):
        return _error("400", "Invalid or missing parameter")
    if not (abs(lat) <= 90 and abs(lon) <= 180 and 1970 <= start.year <= 2100):
        return _error("400", "Parameter out of range")

    zone, offset = _zone(lat, lon)
    first = (start + timedelta(seconds=offset)).date()
    days = [_day(first + timedelta(days=ahead), lat, query.get("units")) for ahead in range(10)]
    midnight = int(datetime.combine(first, time(), UTC).timestamp())
    place = {"lat": lat, "lon": lon, "timezone": zone, "timezone_offset": offset}
    if path != _TIMELINE:
        noon = midnight + _DAY // 2 - offset
        return json_reply({**place, "daily": [{"dt": noon + n * _DAY, **day} for n, day in enumerate(days[:8])]})
    # Like the real links, these hold the key and use plain HTTP. Their host never resolves.
    links = {
        name: f"http://openweather.invalid{path}?{urlencode({**query, 'start': midnight + shift * _DAY})}"
        for name, shift in (("prev", -10), ("next", 10))
    }
    return json_reply({**place, "data": [{"dt": midnight + n * _DAY, **day} for n, day in enumerate(days)], **links})


def _zone(lat: float, lon: float) -> tuple[str, int]:
    if 33 <= lat <= 39 and 124 <= lon <= 131:
        return "Asia/Seoul", 9 * 3600
    hours = max(round(lon / 15), -11)
    return f"Etc/GMT{-hours:+d}", hours * 3600


def _day(day: date, lat: float, units: str | None) -> dict[str, object]:
    chance = random.Random(f"{day} {lat}")
    season = -math.cos((day.timetuple().tm_yday - 20) / 365 * math.tau)
    mean = 28 - abs(lat) * 0.42 + lat * 0.37 * season + chance.uniform(-3, 3)
    celsius = {
        "day": mean + 2,
        "min": mean - chance.uniform(3, 6),
        "max": mean + chance.uniform(3, 6),
        "night": mean - 2,
    }
    rainy = chance.random() < 0.3
    return {
        "temp": {name: round(_in_units(value, units), 2) for name, value in celsius.items()},
        "humidity": chance.randint(30, 95),
        "pressure": chance.randint(995, 1030),
        "weather": [{"id": 500 if rainy else 800, "main": "Rain" if rainy else "Clear", "description": "sample data"}],
        **({"rain": round(chance.uniform(0.2, 20), 2), "pop": 0.8} if rainy else {"uvi": 3.1}),
    }


def _in_units(celsius: float, units: str | None) -> float:
    return {"metric": celsius, "imperial": celsius * 1.8 + 32}.get(units or "", celsius + 273.15)


def _error(cod: int | str, message: str) -> Reply:
    return json_reply({"cod": cod, "message": message}, int(cod))
