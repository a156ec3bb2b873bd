import json
import threading
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl_jobs.errors import JobError
from etl_jobs.sources.seoul_reply import parse_page
from etl_jobs.storage import open_source, web
from ops.embedded_postgres import free_port
from sample_sources import seoul_datasets
from tests.jobs.sources.conftest import CANARY

CASES = "TbCorona19CountStatus"


def numbered(count):
    return [{"N": str(n)} for n in range(count)]


def test_every_row_lands_unchanged_and_marked_as_a_sample(etl, out):
    outcome = etl("seoul", CASES, "--out", out)
    assert outcome.rows() == seoul_datasets.corona_cases()
    assert outcome.message == {"path": str(out), "rows": 1192}
    with open_source(str(out)) as source:
        assert source.is_sample


def test_a_service_with_another_root_key_that_counts_only_the_page(etl, out):
    assert etl("seoul", "bikeList", "--out", out).rows() == seoul_datasets.bicycle_stations()


def test_numbers_keep_their_digits_and_late_fields_get_a_column(etl, server, out):
    rows = [{"A": 9007199254740993, "B": None}, {"A": "", "B": 12945.0}, *numbered(1200), {"LATE": "x\ry"}]
    server.datasets["Odd"] = lambda _: rows
    landed = etl("seoul", "Odd", "--out", out).rows()
    assert landed[0] == {"A": "9007199254740993", "B": "", "N": "", "LATE": ""}
    assert landed[1]["B"] == "12945.0"
    assert landed[-1]["LATE"] == "x\ry"


def test_filters_stay_text(etl, server, out):
    server.datasets["Echo"] = lambda filters: [{"FILTER": value} for value in filters]
    outcome = etl("seoul", "Echo", "--filter", "", "--filter", "2호선/a?b#c%20", "--out", out)
    assert [row["FILTER"] for row in outcome.rows()] == [" ", "2호선/a?b#c%20"]


@pytest.mark.parametrize("arguments", [["a/b"], [CASES, "--filter", ".."], [CASES, "--concurrency", "9"]])
def test_bad_arguments(etl, out, arguments):
    assert etl("seoul", *arguments, "--out", out).status == 2


def test_a_day_is_a_temporary_fault_until_it_is_published(etl, out):
    latest = seoul_datasets.today_in_seoul() - seoul_datasets.SUBWAY_LAG
    early = etl("seoul", "CardSubwayStatsNew", "--filter", f"{latest + timedelta(days=2):%Y%m%d}", "--out", out)
    assert (early.status, early.message["kind"]) == (75, "temporary")
    assert "not published yet" in early.error
    assert not out.exists()
    rows = etl("seoul", "CardSubwayStatsNew", "--filter", f"{latest:%Y%m%d}", "--out", out).rows()
    assert {row["USE_YMD"] for row in rows} == {f"{latest:%Y%m%d}"}


def test_eight_pages_are_in_flight_and_no_more(etl, server, out):
    rows, together, active, peak = numbered(16_900), threading.Barrier(8, timeout=30), [], []

    def dataset(_):
        active.append(1)
        peak.append(len(active))
        if 1 < len(peak) <= 9:
            together.wait()
        active.pop()
        return rows

    server.datasets["Big"] = dataset
    assert etl("seoul", "Big", "--out", out).rows() == rows
    assert max(peak) == 8


def test_rows_that_move_during_a_walk_start_it_again(etl, server, out):
    before = numbered(2500)
    after = [{"N": "new"}, *before[:-1]]  # The total does not change.
    versions = iter([before])
    server.datasets["Moving"] = lambda _: next(versions, after)
    assert etl("seoul", "Moving", "--out", out).rows() == after


FAULTS = [
    {"kind": "status", "value": 503},
    {"kind": "status", "value": 429},
    {"kind": "code", "value": "ERROR-500"},
    {"kind": "code", "value": "INFO-200"},
    {"kind": "body", "value": "<html>under maintenance</html>"},
    {"kind": "truncate"},
    {"kind": "drop"},
]


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_failing_page_gives_all_rows_or_none(etl, server, out, fault):
    server.datasets["Rows"] = lambda _: numbered(1500)
    server.inject(match="/1000/1999/", times=2, **fault)
    assert etl("seoul", "Rows", "--out", out).rows() == numbered(1500)
    landed = out.read_bytes()

    server.datasets["Rows"] = lambda _: numbered(1600)
    server.inject(match="/1000/1999/", **fault)
    assert etl("seoul", "Rows", "--out", out).status == 75
    assert out.read_bytes() == landed


@pytest.mark.parametrize(
    ("key", "service", "kind", "words"),
    [
        ("wrong", CASES, "credentials", "INFO-100"),
        ("sample", CASES, "credentials", "only 5 rows"),
        ("", CASES, "missing-secret", "missing or empty"),
        (CANARY, "Nothing", "configuration", "no such service"),
        (CANARY, "CardSubwayStatsNew", "configuration", "--filter"),
    ],
)
def test_faults_that_a_retry_cannot_mend(etl, set_secret, out, key, service, kind, words):
    set_secret("seoul-api/key", key)
    outcome = etl("seoul", service, "--out", out)
    assert (outcome.status, outcome.message["kind"]) == (78, kind)
    assert words in outcome.error


def test_a_key_that_the_service_echoes_is_hidden_even_where_the_message_is_cut(etl, server, out):
    reply = {"RESULT": {"CODE": "ERROR-300", "MESSAGE": "x" * 190 + CANARY}}
    server.inject(kind="body", value=json.dumps(reply))
    assert "x***" in etl("seoul", CASES, "--out", out).error


def test_the_secret_may_hold_the_address(etl, set_secret, monkeypatch, out):
    address = f"http://127.0.0.1:{free_port()}"
    set_secret("seoul-api/url", address)
    monkeypatch.delenv("ETL_SEOUL_URL")
    outcome = etl("seoul", CASES, "--out", out)
    assert outcome.message["kind"] == "source-down"
    assert f"cannot connect to Seoul service {CASES} at {address}" in outcome.error


def test_a_reply_over_the_limit(etl, monkeypatch, out):
    monkeypatch.setattr(web, "MAX_REPLY_BYTES", 1000)
    outcome = etl("seoul", CASES, "--out", out)
    assert outcome.status == 65
    assert "over the limit" in outcome.error


def test_half_a_character_is_bad_data(etl, server, out):
    reply = {"X": {"list_total_count": "1", "RESULT": {"CODE": "INFO-000"}, "row": [{"A": "\ud83d"}]}}
    server.inject(kind="body", value=json.dumps(reply))
    assert etl("seoul", "X", "--out", out).status == 65
    assert not list(out.parent.iterdir())


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.sampled_from(["A", "RESULT", "CODE"]), values),
    max_leaves=6,
)
replies = st.fixed_dictionaries(
    {"RESULT": st.just({"CODE": "INFO-000"}) | json_values, "list_total_count": st.just(1) | json_values},
    optional={"row": json_values | st.lists(st.dictionaries(st.just("A"), json_values), max_size=2)},
)


@given(st.binary() | (json_values | st.fixed_dictionaries({"X": replies})).map(lambda v: json.dumps(v).encode()))
def test_any_reply_gives_text_rows_or_an_explained_error(body):
    try:
        page = parse_page(body, "the service")
    except JobError as error:
        assert str(error).startswith("the service")
    else:
        assert all(isinstance(value, str) for row in page.rows for value in row.values())
