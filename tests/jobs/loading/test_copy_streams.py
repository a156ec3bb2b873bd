"""Several batches share a COPY. No row may be lost or doubled where one ends and the next begins."""

import pytest

from etl_jobs import cli
from etl_jobs.batch import CopyData
from etl_jobs.loading import columnar

ROWS = 20_000


@pytest.fixture(autouse=True)
def many_batches(db, small_blocks, monkeypatch):
    monkeypatch.setattr("etl_jobs.loading.batches.COLUMNAR_FROM_BYTES", 0)
    db("CREATE TABLE s.t (id int, amount int CHECK (amount > 0))")


def content(changes):
    return "id,amount\n" + "".join(changes.get(number, f"{number},1") + "\n" for number in range(ROWS))


def stored_ids(db):
    return [number for number, _ in db.rows()]


def test_every_row_arrives_once_when_the_format_changes_midway(db, load):
    # A blank row sends its batch down the row path, as CSV.
    assert load(content({5_000: "5000,1\n,"})).succeeds()["rows"] == ROWS
    assert stored_ids(db) == list(range(ROWS))


def test_the_batches_around_refused_rows_are_kept(db, load):
    bad = {2_000: "2000,-1", 4_000: "4000,-1", 4_700: "x,1", ROWS - 1: f"{ROWS - 1},-1"}
    assert load(content(bad), "--max-rejects", "4").succeeds()["rows"] == ROWS - 4
    assert stored_ids(db) == [number for number in range(ROWS) if number not in bad]
    assert db("SELECT line FROM etl.rejects ORDER BY 1") == [(number + 2,) for number in bad]


def test_a_fault_in_the_file_during_a_copy_keeps_its_message(db, load):
    load(content({3_000: '3000,"1"x'})).fails(65, "line 3002: a quoted cell goes on")
    assert db.rows() == []


def test_the_earlier_of_two_faults_in_one_copy_is_named(load):
    load(content({1_000: "1000,-1", 3_000: '3000,"1"x'})).fails(65, "line 1002 is refused")


def test_rows_that_the_server_did_not_count_fail_the_load(db, file, monkeypatch, capsys):
    monkeypatch.setattr(columnar, "encode", lambda *_: CopyData("binary", b""))
    assert cli.main(["load", str(file(content({}))), "--table", "s.t"]) == 70
    assert "the warehouse took 0 of" in capsys.readouterr().err
    assert db.rows() == []
