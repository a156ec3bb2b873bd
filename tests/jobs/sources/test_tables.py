"""Each sample service, extracted and loaded into its table, on both dialects."""

from datetime import date
from decimal import Decimal

import pytest

from ops.project import ROOT
from sample_sources import seoul_datasets

CASES = "TbCorona19CountStatus"
TRANSFORM = ("--transform", ROOT / "warehouse/transforms/corona.py:split_report_times")


@pytest.fixture(params=["postgres", "redshift"])
def load(request, etl, sql, out):
    if request.param == "redshift":
        request.getfixturevalue("redshift")

    def run(table, *options):
        return etl(
            "load", out, "--table", f"raw_data.{table}", "--ddl", ROOT / f"warehouse/tables/{table}.sql", *options
        )

    return run


def test_corona_cases_lose_nothing(etl, load, sql, out):
    served = etl("seoul", CASES, "--out", out).rows()
    assert load("corona_cases", *TRANSFORM).message["rows"] == 1192
    assert sql(
        "SELECT count(DISTINCT s_dt), min(s_dt), max(s_dt), sum(sn_hj), sum(t_hj) FROM raw_data.corona_cases"
    ) == [
        (
            1191,
            date(2020, 2, 5),
            date(2023, 5, 11),
            sum(int(row["SN_HJ"]) for row in served),
            sum(Decimal(row["T_HJ"]) for row in served),
        )
    ]
    assert sql("SELECT t_hj % 1 FROM raw_data.corona_cases WHERE t_hj % 1 <> 0") == [(Decimal("0.465"),)]
    assert sql("SELECT s_hour FROM raw_data.corona_cases WHERE s_dt = '2020-02-05'") == [(18,)]


@pytest.mark.parametrize("report_time", ["2023.02.30.00", "yesterday"])
def test_a_bad_report_time_is_refused_by_line(etl, server, load, out, report_time):
    good = seoul_datasets.corona_cases()[0]
    server.datasets[CASES] = lambda _: [good, {**good, "S_DT": report_time}]
    etl("seoul", CASES, "--out", out)
    assert "line 3, column s_dt" in load("corona_cases", *TRANSFORM).error


@pytest.mark.parametrize(
    ("service", "table", "rows"),
    [
        ("tvCorona19VaccinestatNew", "corona_vaccinations", 301),
        ("ListExhibitionOfSeoulMOAInfo", "exhibitions", 800),
        ("SebcKoreanRestaurantsKor", "korean_restaurants", 1250),
    ],
)
def test_full_refreshes(etl, load, sql, out, service, table, rows):
    etl("seoul", service, "--out", out)
    assert load(table, "--skip-extra-columns").status == 0
    assert sql(f"SELECT count(*) FROM raw_data.{table}") == [(rows,)]


def test_name_gender(etl, server, load, sql, out):
    etl("fetch", f"{server.url}/name_gender.csv", "--out", out)
    assert load("name_gender").message["rows"] == 100
    assert sql("SELECT gender FROM raw_data.name_gender WHERE name = 'O''Brien'") == [("Unisex",)]


def test_the_subway_day_by_day(etl, load, sql, out):
    for day in (1, 2, 1):
        etl("seoul", "CardSubwayStatsNew", "--filter", f"2024030{day}", "--out", out)
        window = ("--window-column", "use_ymd", "--from", f"2024-03-0{day}", "--to", f"2024-03-0{day + 1}")
        assert load("subway_ridership", "--mode", "window", *window).status == 0
    counts = sql("SELECT use_ymd, count(gton_tnope) FROM raw_data.subway_ridership GROUP BY 1 ORDER BY 1")
    assert counts == [(date(2024, 3, 1), 618), (date(2024, 3, 2), 618)]


def test_weather_keeps_every_fetch_and_the_latest(etl, load, sql, out):
    for _ in range(2):
        etl("weather", "--lat", "37.5665", "--lon", "126.9780", "--out", out)
        load("weather_history", "--mode", "append")
        load("weather_forecast", "--mode", "upsert", "--key", "date", "--latest-by", "updated_date")
    assert sql("SELECT count(*) FROM raw_data.weather_history") == [(20,)]
    assert sql("SELECT * FROM raw_data.weather_forecast ORDER BY date") == sql(
        "SELECT DISTINCT ON (date) * FROM raw_data.weather_history ORDER BY date, updated_date DESC"
    )
