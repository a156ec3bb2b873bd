"""`make run` passes for every example on kind, and the tables hold what the sample sources serve."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.cluster import eventually, make, metadata, warehouse
from tests.examples import SHIPPED

DAG_IDS = sorted(SHIPPED)
SEOUL = ZoneInfo("Asia/Seoul")


def value(sql):
    [[cell]] = warehouse(sql)
    return cell


@pytest.fixture(scope="module")
def began(cluster):
    return value("SELECT now()")


@pytest.fixture(scope="module", autouse=True)
def runs(began):
    """Side by side; daily_report last, so that it finds its sources done and starts none of them again."""
    with ThreadPoolExecutor(len(DAG_IDS)) as pool:
        started = {each: pool.submit(make, "run", DAG=each, check=False) for each in DAG_IDS if each != "daily_report"}
        for source in ("seoul_corona", "seoul_culture", "weather_forecast"):
            started[source].result()
        started["daily_report"] = pool.submit(make, "run", DAG="daily_report", check=False)
    return {dag_id: run.result() for dag_id, run in started.items()}


@pytest.mark.parametrize("dag_id", DAG_IDS)
def test_make_run_passes(runs, dag_id):
    assert runs[dag_id].returncode == 0, runs[dag_id].stdout


@pytest.mark.parametrize(
    ("table", "rows"),
    [("name_gender", 100), ("corona_cases", 1192), ("exhibitions", 800), ("korean_restaurants", 1250)],
)
def test_a_full_refresh_leaves_every_row_once(began, table, rows):
    assert value(f"SELECT count(*) FROM raw_data.{table}") == str(rows)
    loads = f"SELECT DISTINCT rows FROM etl.loads WHERE table_name = 'raw_data.{table}' AND finished_at > '{began}'"
    assert value(loads) == str(rows)


def test_a_name_with_a_quote_loads():
    assert value("SELECT count(*) FROM raw_data.name_gender WHERE name = 'O''Brien'") == "1"


def test_corona_dates_are_typed():
    days = warehouse("SELECT count(DISTINCT s_dt), min(s_dt), max(s_dt) FROM raw_data.corona_cases")
    assert days == [["1191", "2020-02-05", "2023-05-11"]]
    assert value("SELECT count(*) - count(DISTINCT s_vc_dt) FROM raw_data.corona_vaccinations") == "1"


def test_the_forecast_is_the_latest_of_its_history(began):
    columns = "date, temp, min_temp, max_temp, updated_date"
    latest = f"SELECT DISTINCT ON (date) {columns} FROM raw_data.weather_history ORDER BY date, updated_date DESC"
    assert warehouse(f"SELECT {columns} FROM raw_data.weather_forecast ORDER BY date") == warehouse(latest)
    assert value(f"SELECT count(*) FROM raw_data.weather_forecast WHERE updated_date > '{began}'") == "10"


def test_a_manual_subway_run_loads_the_latest_day_that_is_due(api):
    run = next(api.items("dags", "seoul_subway", "dagRuns", run_type="manual", order_by="-run_after"))
    day = datetime.fromisoformat(run["run_after"]).astimezone(SEOUL).date() - timedelta(days=4)
    assert value(f"SELECT count(*) FROM raw_data.subway_ridership WHERE use_ymd = '{day}'") == "618"


def test_the_tour_reaches_the_warehouse_and_takes_one_side_of_each_branch(api):
    run_id = next(api.items("dags", "operator_tour", "dagRuns", order_by="-run_after"))["dag_run_id"]
    assert value(f"SELECT count(*) FROM tour.archive WHERE run_id = '{run_id}'") == "1"
    skipped = {task["task_id"] for task in api.task_instances("operator_tour", run_id, state="skipped")}
    assert len(skipped) == 4
    assert skipped > {"never", "branch.tails"}


@pytest.mark.parametrize(("table", "rows"), [("raw_data.exhibitions", 800), ("raw_data.name_gender", 100)])
def test_a_load_publishes_its_table_as_an_asset(api, began, table, rows):
    # Airflow lists a table that is named at run time up to a minute after its first load.
    [asset] = eventually(lambda: [asset for asset in api.items("assets") if asset["name"] == table], "its Asset")
    since = datetime.fromisoformat(began).isoformat()
    assert next(api.items("assets", "events", asset_id=asset["id"], timestamp_gte=since))["extra"] == {"rows": rows}
    assert re.search(rf"{table} .* ago +rows: {rows}", make("status").stdout)


def test_unpausing_started_no_run_for_a_past_tick(began):
    late = f"run_type = 'scheduled' AND queued_at > '{began}' AND run_after < '{began}'::timestamptz - interval '5 min'"
    assert metadata(f"SELECT dag_id, run_id FROM dag_run WHERE {late} AND clear_number = 0") == []
