import json
from datetime import UTC, date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl_jobs.errors import BadDataError
from etl_jobs.sources.service import json_object
from etl_jobs.sources.weather import parse_days
from sample_sources.seoul_datasets import today_in_seoul

SEOUL = ("--lat", "37.5665", "--lon", "126.9780")
TEMP = {"day": 1.5, "min": -2, "max": 3.25}


def parsed(version, offset, **day):
    reply = {"timezone_offset": offset, "data" if version == "4.0" else "daily": [day]}
    return parse_days(json_object(json.dumps(reply).encode()), version)


@pytest.mark.parametrize(("options", "days"), [((), 10), (("--api-version", "3.0"), 8)])
def test_the_forecast_starts_today_in_celsius(etl, out, options, days):
    today = today_in_seoul()
    rows = etl("weather", *SEOUL, *options, "--out", out).rows()
    assert list(rows[0]) == ["date", "temp", "min_temp", "max_temp", "updated_date"]
    assert len(rows) == days
    assert date.fromisoformat(rows[0]["date"]) in (today, today_in_seoul())
    assert all(-30 < float(row["min_temp"]) < float(row["temp"]) < float(row["max_temp"]) < 45 for row in rows)
    assert datetime.fromisoformat(rows[0]["updated_date"]).utcoffset() == timedelta(0)


def test_both_versions_agree_west_of_greenwich(etl, out):
    def forecast(version):
        rows = etl("weather", "--lat", "33.5", "--lon", "-111.9", "--api-version", version, "--out", out).rows()
        return {(row["date"], row["temp"]) for row in rows}

    assert len(forecast("3.0") & forecast("4.0")) >= 7


@given(day=st.dates(date(2000, 1, 1), date(2099, 1, 1)), quarters=st.integers(-11 * 4, 14 * 4))
def test_the_local_date_in_every_zone(day, quarters):
    offset = quarters * 900
    midnight = int(datetime.combine(day, time(), UTC).timestamp())
    local_noon = midnight + 12 * 3600 - offset
    for version, dt in (("3.0", local_noon), ("4.0", local_noon), ("4.0", midnight)):
        assert parsed(version, offset, dt=dt, temp=TEMP)[0].date == day


@pytest.mark.parametrize(
    "day",
    [
        {"dt": 0},
        {"dt": 10**30, "temp": TEMP},
        {"dt": 0, "temp": 4},
        *({"dt": 0, "temp": {**TEMP, "min": value}} for value in (None, True, "cold", float("nan"), [1])),
    ],
)
def test_a_malformed_day_is_bad_data(day):
    with pytest.raises(BadDataError):
        parsed("4.0", 0, **day)


def test_a_key_for_version_3_alone(etl, server, out):
    server.inject(match="/4.0/", kind="status", value=401)
    assert len(etl("weather", *SEOUL, "--out", out).rows()) == 8
    assert etl("weather", *SEOUL, "--api-version", "4.0", "--out", out).message["kind"] == "credentials"


def test_a_wrong_key(etl, set_secret, out):
    set_secret("openweather/key", "wrong")
    outcome = etl("weather", *SEOUL, "--out", out)
    assert (outcome.status, outcome.message["kind"]) == (78, "credentials")
    assert "Invalid API key" in outcome.error


@pytest.mark.parametrize(("http_status", "times", "status"), [(429, 3, 0), (500, 4, 75), (400, 1, 78), (404, 1, 78)])
def test_only_passing_faults_are_retried_and_only_so_often(etl, server, out, http_status, times, status):
    server.inject(kind="status", value=http_status, times=times)
    assert etl("weather", *SEOUL, "--out", out).status == status
    assert out.exists() == (status == 0)


@pytest.mark.parametrize(("lat", "lon"), [("126.9", "37.5"), ("nan", "0"), ("0", "181")])
def test_a_place_off_the_globe(etl, out, lat, lon):
    assert etl("weather", "--lat", lat, "--lon", lon, "--out", out).status == 2
