"""The report's own job, with the DAG's arguments, on real PostgreSQL."""

from contextlib import closing
from datetime import UTC, datetime

import psycopg2
import pytest

from etl_jobs import cli
from ops.project import ROOT
from tests.dags.parsing import parse
from tests.dags.rendering import render

SOURCE_ROWS = {
    "corona_cases": """(s_dt, s_hour, sn_hj, s_hj)
        VALUES ('2024-03-09', 0, 5, 100), ('2024-03-09', 10, 7, 102), ('2024-03-12', 0, 9, 111)""",
    "corona_vaccinations": "(s_vc_dt, scd_inc, scd_inc_rate) VALUES ('2024-03-01', 8, 80), ('2024-03-01', 9, 81.5)",
    "weather_forecast": "VALUES ('2024-03-10', 0, -9, 9, now()), ('2024-03-11', 0, -1.5, 4, now())",
    "exhibitions": """(dp_ex_no, dp_name, dp_start, dp_end) VALUES
        (1, 'closed', '2024-01-01', '2024-03-10'), (2, 'open', '2024-02-01', '2024-03-11'),
        (3, 'to come', '2024-04-01', '2024-05-01')""",
}


@pytest.fixture
def warehouse(warehouse_dsn, tmp_path, monkeypatch):
    (tmp_path / "warehouse").mkdir()
    (tmp_path / "warehouse/dsn").write_text(warehouse_dsn)
    monkeypatch.setenv("ETL_SECRETS_DIR", str(tmp_path))
    monkeypatch.chdir(ROOT)
    with closing(psycopg2.connect(warehouse_dsn)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute("CREATE SCHEMA raw_data")
        for name, rows in SOURCE_ROWS.items():
            cursor.execute((ROOT / f"warehouse/tables/{name}.sql").read_text().replace("{table}", f"raw_data.{name}"))
            cursor.execute(f"INSERT INTO raw_data.{name} {rows}")
        yield cursor


def test_each_day_in_seoul_gets_one_row_of_what_was_known_by_then(warehouse):
    summarise = parse(ROOT / "dags/daily_report.py").dags["daily_report"].get_task("summarise")
    # 23:00 UTC is the next morning in Seoul.
    for moment in (datetime(2024, 3, 10, 23), datetime(2023, 12, 30, 23), datetime(2024, 3, 10, 23)):
        assert cli.main(render(summarise, summarise.arguments, logical_date=moment.replace(tzinfo=UTC))) == 0
    warehouse.execute("SELECT summary::text FROM analytics.daily_summary AS summary ORDER BY report_date")
    assert warehouse.fetchall() == [
        ("(2023-12-31,,,,,,,,0,)",),
        ("(2024-03-11,2024-03-09,7,102,2024-03-01,81.50,-1.50,4.00,1,open)",),
    ]
