import csv
import threading
import time
from contextlib import closing

import psycopg2
import pytest

from etl_jobs.warehouse import redshift as dialect
from etl_jobs.warehouse import redshift_copy
from tests.jobs.sources.redshift_stand_in import StandIn, violations
from tests.s3_server import BUCKET

ROLE = "arn:aws:iam::123456789012:role/redshift-copy"


@pytest.fixture
def load(etl, sql, redshift, tmp_path):
    sql("CREATE TABLE t (id int, name varchar(60), day date)")

    def run(rows, *options, header=("id", "name", "day")):
        with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return etl("load", tmp_path / "in.csv", "--table", "public.t", *options)

    return run


@pytest.fixture
def table(sql):
    return lambda: sql("SELECT id, name, day::text FROM t ORDER BY 1, 3")


@pytest.fixture
def staged_files(s3, set_secret, monkeypatch, tmp_path):
    set_secret("warehouse/staging-prefix", f"s3://{BUCKET}/{tmp_path.name}/")
    set_secret("warehouse/iam-role", ROLE)
    monkeypatch.setattr(StandIn, "s3", s3)
    return lambda: s3.list_objects_v2(Bucket=BUCKET, Prefix=tmp_path.name).get("Contents", [])


@pytest.fixture(params=["insert", "copy"])
def either_path(request):
    if request.param == "copy":
        request.getfixturevalue("staged_files")


A, B, C = (1, "a", "2024-03-01"), (2, "b", "2024-03-02"), (3, "c", "2024-03-03")
NEW_B, OLD_A = (2, "new", "2024-03-09"), (1, "old", "2024-01-01")


@pytest.mark.parametrize(
    ("options", "rows", "expected"),
    [
        ("", [C], [C]),
        ("--mode append", [C], [A, B, C]),
        ("--mode upsert --key id --latest-by day", [OLD_A, B, NEW_B, C, C], [A, NEW_B, C]),
        ("--mode window --window-column day --from 2024-03-02 --to 2024-03-04", [C], [A, C]),
    ],
)
def test_each_mode_and_its_retry(load, table, either_path, options, rows, expected):
    load([A, B])
    for _ in range(2):
        outcome = load(rows, *options.split())
        assert outcome.status == 0, outcome.log
        assert table() == expected


def test_text_stays_text(load, sql, either_path):
    names = ["O'Brien", "\\", "\\'); DROP TABLE t; --", "\\N", "\x01\\\x02", "NULL", "100%s", '"a",\n서울', None]
    assert load([(n, name, "") for n, name in enumerate(names)]).status == 0
    assert sql("SELECT name FROM t ORDER BY id") == [(name,) for name in names]


def test_lengths_count_bytes(load, sql, table):
    rows = [(1, "가" * 20, ""), (2, "가" * 21, "")]
    assert "line 3, column name" in load(rows).error
    assert load(rows, "--max-rejects", 1).message["rejected"] == 1
    assert table() == [(1, "가" * 20, None)]
    assert sql("SELECT line, column_name FROM etl.rejects") == [(3, "name")]


def test_inserts_are_batched_by_size(load, redshift, table, monkeypatch):
    monkeypatch.setattr(dialect, "INSERT_BYTES", 10_000)
    rows = [(n, "가" * 20, "2024-03-01") for n in range(1000)]
    load(rows)
    sizes = [len(text.encode()) for text in redshift if text.startswith("INSERT INTO etl_stage")]
    assert (len(sizes), table()) == (9, rows)
    assert max(sizes) < 10_200


def test_copy_reads_a_manifest_and_leaves_no_file(load, redshift, table, staged_files, monkeypatch):
    monkeypatch.setattr(redshift_copy, "ROWS_PER_FILE", 2)
    assert load([A, B, C]).message["rows"] == 3
    (copy,) = (text for text in redshift if text.startswith("COPY"))
    assert f"IAM_ROLE '{ROLE}'" in copy
    assert (table(), staged_files()) == ([A, B, C], [])
    assert load([A, B, C, ("x", "", "")]).status == 65
    assert (table(), staged_files()) == ([A, B, C], [])


@pytest.mark.parametrize(("rows", "options"), [([], ""), ([A, OLD_A], "--mode upsert --key id")])
def test_a_refused_load_changes_nothing(load, table, either_path, rows, options):
    load([B, C])
    assert load(rows, *options.split()).status == 65
    assert table() == [B, C]


def test_a_serialization_conflict_is_rolled_back_for_a_retry(load, sql, table):
    load([A])
    sql(
        "CREATE FUNCTION conflict() RETURNS trigger LANGUAGE plpgsql "
        "AS $$BEGIN RAISE '1023' USING ERRCODE='XX000'; END$$"
    )
    sql("CREATE TRIGGER conflict BEFORE INSERT ON etl.loads EXECUTE FUNCTION conflict()")
    assert (load([B]).status, table()) == (75, [A])


def test_a_second_writer_waits_and_then_sees_the_first(load, sql, table, shared_dsn):
    with closing(psycopg2.extensions.connection(shared_dsn)) as first:
        first.cursor().execute("INSERT INTO t VALUES %s", [B])
        second = threading.Thread(target=load, args=([NEW_B], "--mode", "upsert", "--key", "id"))
        second.start()
        while not sql("SELECT 1 FROM pg_locks WHERE NOT granted"):
            assert second.is_alive()
            time.sleep(0.01)
        first.commit()
        second.join()
    assert table() == [NEW_B]


def test_create_sql_and_export(etl, server, redshift, tmp_path, out):
    assert etl("load", f"{server.url}/name_gender.csv", "--table", "raw.names", "--create").status == 0
    (tmp_path / "keep.sql").write_text("DELETE FROM {table} WHERE name <> %(name)s")
    checks = ("--check", "rows=1", "--check", "unique=name")
    assert etl("sql", tmp_path / "keep.sql", "--table", "raw.names", "--param", "name=O'Brien", *checks).status == 0
    assert etl("export", "--table", "raw.names", "--out", out).rows() == [{"name": "O'Brien", "gender": "Unisex"}]


@pytest.mark.parametrize(
    "statement",
    [
        "COPY t FROM STDIN",
        "COPY t FROM 's3://b/k' IAM_ROLE default",
        "INSERT INTO t SELECT 1 ON CONFLICT DO NOTHING",
        'DELETE FROM "s"."t" AS old USING stage',
        "truncate t",
        "CREATE TABLE t (a text)",
        "CREATE TABLE t (a varchar(70000))",
        "LOCK t IN EXCLUSIVE MODE",
        "SELECT * FROM (VALUES (1)) AS v",
        "SELECT * FROM raw.t",
        'SELECT "Name" FROM t',
        "SELECT 'a\\b'",
    ],
)
def test_the_stand_in_refuses_what_redshift_would(statement):
    assert violations(statement)
