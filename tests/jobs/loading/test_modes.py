import pytest

from sample_sources.server import running

UPSERT = ("--mode", "upsert", "--key", "id")
WINDOW = ("--mode", "window", "--window-column", "id", "--from", "2", "--to", "4")
MODES = [(), UPSERT, ("--mode", "append"), WINDOW]
OLD = [(1, "a"), (2, "b"), (3, "c"), (4, "d")]


@pytest.fixture(params=["", "PRIMARY KEY"], ids=["keyless", "keyed"])
def table(db, request):
    db(f"CREATE TABLE s.t (id int {request.param}, name text); INSERT INTO s.t VALUES (1,'a'),(2,'b'),(3,'c'),(4,'d')")


def test_replace_leaves_the_files_rows_alone(db, load, table):
    result = load("id,name\n1,a\n2,changed\n9,O'Brien\n").succeeds()
    assert result == {"table": "s.t", "mode": "replace", "rows": 3, "rejected": 0}
    assert db.rows() == [(1, "a"), (2, "changed"), (9, "O'Brien")]


def test_a_view_an_index_and_a_grant_survive_a_reload(db, load, table):
    db("CREATE VIEW s.v AS TABLE s.t; CREATE INDEX by_name ON s.t (name); GRANT SELECT ON s.t TO pg_monitor")
    load("id,name\n7,x\n8,y\n").succeeds()
    assert db.rows("s.v") == [(7, "x"), (8, "y")]
    assert db("SELECT to_regclass('s.by_name')::text, has_table_privilege('pg_monitor', 's.t', 'SELECT')") == [
        ("s.by_name", True)
    ]


@pytest.mark.parametrize("content", ["", "\n\n", "id,name\n", "id,name\n,\n"])
def test_an_empty_source_needs_allow_shrink(db, load, table, content):
    for mode in MODES:
        load(content, *mode).fails(65, "no rows", "--allow-shrink")
    assert db.rows() == OLD
    assert load(content, "--allow-shrink").succeeds()["rows"] == 0
    assert db.rows() == []


def test_under_half_the_rows_needs_allow_shrink(db, load, table):
    load("id,name\n1,a\n").fails(65, "1 rows, under half of the 4")
    assert db.rows() == OLD
    load("id,name\n1,a\n", "--allow-shrink").succeeds()
    assert db.rows() == [(1, "a")]


def test_a_reload_by_key_rewrites_only_what_differs(db, load):
    db("CREATE TABLE s.t (id int PRIMARY KEY, amount numeric, doc json, rank int UNIQUE)")
    load("id,amount,doc,rank\n1,1.0,{},1\n2,1.0,{},2\n3,,,3\n4,1.0,{},4\n").succeeds()
    untouched = db("SELECT xmin FROM s.t WHERE id = 3")
    load("id,amount,doc,rank\n1,1.0,{},2\n2,1.0,{},1\n3,,,3\n4,1.00,{},4\n").succeeds()
    assert db("SELECT id, amount::text, rank FROM s.t ORDER BY id") == [
        (1, "1.0", 2),
        (2, "1.0", 1),
        (3, None, 3),
        (4, "1.00", 4),
    ]
    assert db("SELECT xmin FROM s.t WHERE id = 3") == untouched


@pytest.mark.parametrize("repeat", ["1,a\n1,a", "1,a\n1,x", "1,x\n1,y", "9,x\n9,x"])
def test_a_reload_refuses_a_repeated_primary_key(db, load, repeat):
    db("CREATE TABLE s.t (id int PRIMARY KEY, name text); INSERT INTO s.t VALUES (1, 'a')")
    load(f"id,name\n{repeat}\n").fails(65, "id", repeat[0])
    assert db.rows() == [(1, "a")]


def test_a_reload_never_cascades_into_another_table(db, load):
    db("CREATE TABLE s.t (id int PRIMARY KEY, name text)")
    db("CREATE TABLE s.child (id int REFERENCES s.t ON DELETE CASCADE)")
    db("INSERT INTO s.t VALUES (1, 'a'); INSERT INTO s.child VALUES (1)")
    load("id,name\n1,b\n").fails(78, "s.child", "--mode upsert")
    assert db.rows("s.child") == [(1,)]


def test_a_reload_keeps_a_changed_row_that_is_referenced(db, load):
    db("CREATE TABLE s.t (id int PRIMARY KEY, name text); CREATE TABLE s.child (id int REFERENCES s.t)")
    db("INSERT INTO s.t VALUES (1, 'a'); INSERT INTO s.child VALUES (1)")
    load("id,name\n1,b\n").succeeds()
    load("id,name\n2,b\n").fails(65, "still referenced")
    assert db.rows() == [(1, "b")]


def test_a_cascade_within_the_table_loses_no_row(db, load):
    db("CREATE TABLE s.t (id int PRIMARY KEY, boss int REFERENCES s.t ON DELETE CASCADE, name text)")
    for name in ("Ann", "Anne"):
        load(f"id,boss,name\n2,,{name}\n9,2,Bo\n").succeeds()
    load("id,boss,name\n2,,Annie\n", *WINDOW).fails(78, "ON DELETE")
    assert db.rows() == [(2, None, "Anne"), (9, 2, "Bo")]


def test_a_cascade_from_a_partition_is_refused(db, load):
    db("CREATE TABLE s.t (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE s.part PARTITION OF s.t DEFAULT")
    db("CREATE TABLE s.child (id int REFERENCES s.part ON DELETE CASCADE); INSERT INTO s.t VALUES (1)")
    load("id\n1\n").fails(78, "s.child")


@pytest.mark.parametrize("event", ["DELETE", "INSERT"])
def test_a_trigger_that_swallows_writes_fails_a_reload(db, load, event):
    db("CREATE TABLE s.t (id int); INSERT INTO s.t VALUES (1)")
    db("CREATE FUNCTION s.skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
    db(f"CREATE TRIGGER skip BEFORE {event} ON s.t FOR EACH ROW EXECUTE FUNCTION s.skip()")
    load("id\n2\n").fails(78, "a trigger")
    assert db.rows() == [(1,)]


def test_append_and_window_keep_a_key_unique_against_the_table(db, load):
    db("CREATE TABLE s.t (id int, name text); INSERT INTO s.t VALUES (1, 'a')")
    for mode in (("--mode", "append"), WINDOW):
        load("id,name\n2,a\n", *mode, "--key", "name").fails(65, "would hold the key name=a")


def test_text_is_not_put_in_order(load, table):
    load("id,name\n1,9\n1,10\n", *UPSERT, "--latest-by", "name").fails(2, "name is text")


def test_a_retried_append_from_a_url_that_has_grown_adds_nothing(db, etl, monkeypatch):
    monkeypatch.setenv("ETL_RUN", "dag/run/task")
    with running() as server:
        for body in ("id\n1\n", "id\n1\n2\n"):
            server.inject(kind="body", value=body, times=1)
            etl("load", f"{server.url}/ids.csv", "--table", "s.t", "--create", "--mode", "append").succeeds()
    assert db.rows() == [("1",)]


def test_partitioned_tables_load(db, load):
    db("CREATE TABLE s.t (id int PRIMARY KEY, name text) PARTITION BY LIST (id)")
    db("CREATE TABLE s.one PARTITION OF s.t FOR VALUES IN (1); CREATE TABLE s.rest PARTITION OF s.t DEFAULT")
    load("id,name\n1,a\n2,b\n").succeeds()
    load("id,name\n1,a\n2,c\n").succeeds()
    load("id,name\n3,d\n", *UPSERT).succeeds()
    assert db.rows() == [(1, "a"), (2, "c"), (3, "d")]


def test_upsert_updates_and_inserts_and_can_be_repeated(db, load, table):
    for _ in range(2):
        load("id,name\n2,new\n5,e\n", *UPSERT).succeeds()
        assert db.rows() == [(1, "a"), (2, "new"), (3, "c"), (4, "d"), (5, "e")]


def test_upsert_refuses_a_repeated_or_empty_key(db, load, table):
    load("id,name\n7,x\n7,y\n", *UPSERT).fails(65, "id=7", "--latest-by")
    load("id,name\n7,x\n,y\n", *UPSERT).fails(65, "line 3, column id", "is empty")
    load("name\nx\n", *UPSERT).fails(65, "lacks 'id'")
    assert db.rows() == OLD


def test_upsert_refuses_a_key_that_the_table_already_repeats(db, load):
    db("CREATE TABLE s.t (id int, name text); INSERT INTO s.t VALUES (1, 'a'), (1, 'b')")
    load("id,name\n1,c\n", *UPSERT).fails(65, "would hold the key id=1")


def test_latest_by_picks_the_newest_in_the_batch_and_against_the_table(db, load):
    db("CREATE TABLE s.t (id int, version int, doc json)")
    db("INSERT INTO s.t VALUES (1, 5, '0'), (2, 5, '0'), (3, NULL, '0')")
    content = "id,version,doc\n1,4,1\n2,7,2\n2,6,3\n2,7,2\n3,1,4\n4,1,5\n4,2,6\n"
    assert load(content, *UPSERT, "--latest-by", "version").succeeds()["rows"] == 4
    assert db.rows() == [(1, 5, 0), (2, 7, 2), (3, 1, 4), (4, 2, 6)]
    load("id,version,doc\n1,9,1\n1,9,2\n", *UPSERT, "--latest-by", "version").fails(65, "id=1", "same version")


def test_upsert_leaves_an_absent_column_alone(db, load):
    db("CREATE TABLE s.t (id int PRIMARY KEY, name text, note text DEFAULT 'new')")
    db("INSERT INTO s.t VALUES (1,'a','kept')")
    outcome = load("id,name\n1,b\n2,c\n", *UPSERT)
    assert "lacks 'note'" in outcome.log
    assert db.rows() == [(1, "b", "kept"), (2, "c", "new")]


def test_a_composite_key_with_nothing_to_update(db, load):
    db("CREATE TABLE s.t (a int, b text); INSERT INTO s.t VALUES (1, 'x')")
    load("a,b\n1,x\n1,y\n", "--mode", "upsert", "--key", "A, B").succeeds()
    assert sorted(db.rows()) == [(1, "x"), (1, "y")]


def test_append_adds_a_batch_once_for_each_run(db, load, monkeypatch):
    db("CREATE TABLE s.t (id int)")
    added = []
    for run, content in [("a", "id\n1\n"), ("a", "id\n1\n"), ("b", "id\n1\n"), ("a", "id\n1\n"), ("a", "id\n2\n")]:
        monkeypatch.setenv("ETL_RUN", f"dag/{run}/task")
        added.append(load(content, "--mode", "append").succeeds()["rows"])
    assert added == [1, 0, 1, 0, 1]
    assert db.rows() == [(1,), (1,), (2,)]


def test_a_retried_append_does_not_trip_the_primary_key(db, load, table):
    for _ in range(2):
        load("id,name\n5,e\n", "--mode", "append").succeeds()
    assert db.rows() == [*OLD, (5, "e")]


def test_append_starts_over_once_the_table_was_emptied(db, load):
    db("CREATE TABLE s.t (id int)")
    load("id\n1\n", "--mode", "append").succeeds()
    db("TRUNCATE s.t")
    load("id\n2\n", "--mode", "append").succeeds()
    load("id\n1\n", "--mode", "append").succeeds()
    assert db.rows() == [(1,), (2,)]


def test_an_upsert_into_a_large_table_changes_only_its_own_rows(db, load):
    db("CREATE TABLE s.t (id int PRIMARY KEY, name text)")
    db("INSERT INTO s.t SELECT generate_series(1, 110000); ANALYZE s.t")
    load("id,name\n110001,new\n7,changed\n", *UPSERT).succeeds()
    assert db("SELECT * FROM s.t WHERE name IS NOT NULL ORDER BY id") == [(7, "changed"), (110001, "new")]
    assert db("SELECT count(*) FROM s.t") == [(110001,)]


def test_window_replaces_its_own_rows_only(db, load, table):
    for _ in range(2):
        load("id,name\n2,new\n", *WINDOW).succeeds()
        assert db.rows() == [(1, "a"), (2, "new"), (4, "d")]
    load("id,name\n2,x\n4,x\n", *WINDOW).fails(65, "id 4, outside the window")
    load("id,name\n2,x\n", *WINDOW[:-1], "4'; --").fails(2, "--to", "is not a number")


@pytest.mark.parametrize(
    ("kind", "earlier", "later"),
    [
        ("int", "9", "10"),
        ("date", "2024/3/9", "2024.03.10"),
        ("timestamptz", "2024-03-01 08:00+09", "2024-03-01 00:00Z"),
    ],
)
def test_a_window_must_start_before_it_ends(db, load, kind, earlier, later):
    db(f"CREATE TABLE s.t (id {kind})")
    load(f"id\n{earlier}\n", *WINDOW[:4], "--from", earlier, "--to", later).succeeds()
    for start in (earlier, later):
        load("id\n", *WINDOW[:4], "--from", start, "--to", earlier, "--allow-shrink").fails(2, "is not before --to")


def test_each_load_is_audited_in_its_own_transaction(db, load, table, monkeypatch, tmp_path):
    monkeypatch.setenv("ETL_RUN", "dag/it's 100%/task")
    load("id,name\n1,a\n2,b\nx,c\n", "--max-rejects", "1").succeeds()
    load("id,name\nx,c\n").fails(65)
    assert db("SELECT table_name, mode, source, run, rows, rejected, finished_at >= started_at FROM etl.loads") == [
        ("s.t", "replace", str(tmp_path / "input.csv"), "dag/it's 100%/task", 2, 1, True)
    ]


@pytest.mark.parametrize("mode", MODES)
def test_the_first_real_load_removes_sample_rows(db, load, file, mode):
    db("CREATE TABLE s.t (id int PRIMARY KEY, name text)")
    marker = file("", "input.csv.sample")
    load("id,name\n1,sample\n2,sample\n8,sample\n9,sample\n").succeeds()
    marker.unlink()
    load("id,name\n2,real\n", *mode).succeeds()
    assert db.rows() == [(2, "real")]
    marker.touch()
    load("id,name\n3,sample\n", *mode).fails(78, "holds real rows")
    assert db.rows() == [(2, "real")]


def test_rows_that_no_load_wrote_are_never_taken_for_samples(db, load, file):
    db("CREATE TABLE s.t (id int, name text)")
    marker = file("", "input.csv.sample")
    load("id,name\n1,sample\n").succeeds()
    db("INSERT INTO s.t VALUES (2, 'real')")
    marker.unlink()
    load("id,name\n3,real\n", *UPSERT).fails(78, "has changed since")
    assert len(db.rows()) == 2
