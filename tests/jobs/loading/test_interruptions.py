"""Real processes, held mid-load by a pipe that the test has not finished writing."""

import json
import signal

import pytest

OLD = [(0, "old")]
MODES = [
    (),
    ("--mode", "upsert", "--key", "id"),
    ("--mode", "append"),
    ("--mode", "window", "--window-column", "id", "--from", "0", "--to", "9999"),
]
ROWS = 3000
CONTENT = ("id,name\n" + "".join(f"{number},{'x' * 1000}\n" for number in range(1, ROWS + 1))).encode()
HAS_COPIED = "SELECT pid FROM pg_stat_activity WHERE query LIKE 'COPY%' AND datname = current_database()"
IS_WAITING = "SELECT 1 FROM pg_locks WHERE NOT granted"


@pytest.fixture
def half_way(db, start):
    db("CREATE TABLE s.t (id int, name text); INSERT INTO s.t VALUES (0, 'old')")

    def begin(*options):
        process = start("load", "/dev/stdin", "--table", "s.t", *options)
        process.stdin.write(CONTENT[:-100])
        process.stdin.flush()
        db.wait_for(HAS_COPIED)
        return process

    return begin


def finish(process):
    process.communicate(CONTENT[-100:], timeout=60)
    return process.returncode


@pytest.mark.parametrize("mode", MODES)
def test_sigkill_changes_nothing_and_the_retry_loads_once(db, load, half_way, mode):
    process = half_way(*mode)
    process.kill()
    process.wait()
    assert db.rows() == OLD
    for _ in range(2):
        load(CONTENT, *mode).succeeds()
        assert db("SELECT count(*), count(DISTINCT id) FROM s.t WHERE id > 0") == [(ROWS, ROWS)]


def test_a_dropped_connection_is_temporary_and_changes_nothing(db, half_way, tmp_path):
    process = half_way()
    db(f"SELECT pg_terminate_backend(pid, 60000) FROM ({HAS_COPIED}) AS loader")
    assert finish(process) == 75
    assert json.loads((tmp_path / "result.json").read_bytes())["kind"] == "warehouse-down"
    assert db.rows() == OLD


def test_a_reader_is_not_blocked_and_sees_all_the_old_rows_or_all_the_new(db, half_way, file):
    ddl = file("ALTER TABLE {table} ADD COLUMN IF NOT EXISTS name text", "t.sql")
    process = half_way("--ddl", ddl)
    db("SET lock_timeout = '1s'")
    seen = {db("SELECT count(*) FROM s.t")[0][0]}
    process.stdin.write(CONTENT[-100:])
    process.stdin.close()
    while process.poll() is None:
        seen.add(db("SELECT count(*) FROM s.t")[0][0])
    seen.add(db("SELECT count(*) FROM s.t")[0][0])
    assert seen == {1, ROWS}


def test_a_reader_with_an_older_snapshot_still_sees_the_old_rows(db, load):
    db("CREATE TABLE s.t (id int, name text); INSERT INTO s.t VALUES (0, 'old')")
    db("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    load("id,name\n1,new\n").succeeds()
    assert db.rows() == OLD


@pytest.mark.parametrize("mode", MODES[:3])
def test_a_second_writer_waits_and_nothing_is_doubled(db, start, half_way, file, mode):
    first = half_way(*mode)
    second = start("load", file(CONTENT), "--table", "s.t", *mode)
    db.wait_for(IS_WAITING)
    assert (finish(first), second.wait(60)) == (0, 0)
    assert db("SELECT count(*), count(DISTINCT id) FROM s.t WHERE id > 0") == [(ROWS, ROWS)]


def test_first_loads_can_race_to_create_schemas_and_tables(db, start, file):
    ddl, source = file("CREATE TABLE IF NOT EXISTS {table} (id int)", "t.sql"), file("id\n1\n")
    processes = [start("load", source, "--table", f"fresh.{name}", "--ddl", ddl) for name in "aabb"]
    assert [process.wait(60) for process in processes] == [0] * 4
    assert db.rows("fresh.a") == db.rows("fresh.b") == [(1,)]


def test_sigterm_ends_a_long_statement_and_frees_its_locks(db, start, file, tmp_path):
    db("CREATE TABLE s.t (id int, name text); INSERT INTO s.t VALUES (0, 'old')")
    process = start("sql", file("DELETE FROM s.t; SELECT pg_sleep(600)", "slow.sql"), "--table", "s.t")
    db.wait_for("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 143
    assert "SIGTERM" in json.loads((tmp_path / "result.json").read_bytes())["error"]
    db("SET lock_timeout = '60s'; BEGIN; LOCK s.t; COMMIT")
    assert db.rows() == OLD
