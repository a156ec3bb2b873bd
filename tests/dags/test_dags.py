"""The shipped pipelines: when they run, in what order, and what they ask of their jobs."""

from datetime import UTC, datetime

import pytest
from airflow.sdk.exceptions import ParamValidationError

from dagkit import table
from ops.project import ROOT
from tests.dags.parsing import parse
from tests.dags.rendering import render
from tests.examples import SHIPPED


@pytest.fixture(scope="module")
def dags():
    return parse(ROOT / "dags").dags


def command_line(dag, task_id, **run):
    task = dag.get_task(task_id)
    return " ".join(render(task, task.arguments, **run))


def test_the_expected_dags_exist(dags):
    assert set(dags) >= SHIPPED


@pytest.mark.parametrize(
    ("dag_id", "cron", "zone"),
    [("name_gender", "0 2 * * *", "UTC"), ("seoul_corona", "0 7 * * *", "Asia/Seoul")],
)
def test_schedule(dags, dag_id, cron, zone):
    assert (dags[dag_id].timetable.summary, dags[dag_id].timezone.name) == (cron, zone)


@pytest.mark.parametrize(
    ("dag_id", "order"),
    [
        ("hello_world", ["hello", "world"]),
        ("name_gender", ["extract", "load"]),
        (
            "seoul_corona",
            ["corona_cases.extract", "corona_cases.load", "corona_vaccinations.extract", "corona_vaccinations.load"],
        ),
    ],
)
def test_steps_form_a_chain(dags, dag_id, order):
    following = [dags[dag_id].get_task(task_id).downstream_task_ids for task_id in order]
    assert following == [*({task_id} for task_id in order[1:]), set()]


def test_corona_lands_under_the_date_in_seoul(dags):
    seven_in_seoul = datetime(2024, 3, 10, 22, tzinfo=UTC)
    line = command_line(dags["seoul_corona"], "corona_cases.extract", logical_date=seven_in_seoul)
    assert line == "seoul TbCorona19CountStatus --out /landing/TbCorona19CountStatus/20240311/TbCorona19CountStatus.csv"


def test_subway_fetches_and_replaces_the_same_seoul_day(dags):
    start, end = datetime(2024, 2, 28, 15, tzinfo=UTC), datetime(2024, 2, 29, 15, tzinfo=UTC)
    extract, load = (
        command_line(dags["seoul_subway"], f"subway_ridership.{step}", logical_date=start, interval=(start, end))
        for step in ("extract", "load")
    )
    assert extract.endswith("/20240229/CardSubwayStatsNew.subway_ridership.csv --filter 20240229")
    assert load.endswith("--mode window --window-column use_ymd --from 2024-02-29 --to 2024-03-01")


def test_subway_run_by_hand_takes_the_latest_published_day(dags):
    noon_on_the_tenth = datetime(2024, 3, 10, 3, tzinfo=UTC)
    assert command_line(dags["seoul_subway"], "subway_ridership.extract", run_after=noon_on_the_tenth).endswith("0306")


def test_no_other_days_run_stands_in_for_a_daily_report(dags):
    assert "fetches-present" not in dags["daily_report"].tags


def test_a_job_gets_only_the_secret_that_it_needs(dags):
    secrets = {task.task_id: task.secret_names for task in dags["weather_forecast"].tasks}
    assert secrets == {"fetch": ["openweather"], "load_history": ["warehouse"], "load_forecast": ["warehouse"]}


def test_loads_publish_their_tables(dags):
    outlets = [outlet for task in dags["seoul_culture"].tasks for outlet in task.outlets]
    assert outlets == [table("raw_data.exhibitions"), table("raw_data.korean_restaurants")]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("url", "/var/run/secrets/warehouse/dsn"),
        ("url", "file:///etc/hostname"),
        ("url", "s3://bucket/names.csv"),
        ("url", "--help"),
        ("schema", "raw data"),
        ("table", "names; DROP TABLE names"),
        ("table", "names\n"),
        ("table", "n" * 64),
    ],
)
def test_name_gender_refuses_a_bad_param(dags, name, value):
    with pytest.raises(ParamValidationError):
        dags["name_gender"].params.get_param(name).resolve(value)
