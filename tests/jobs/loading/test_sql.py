import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl_jobs.warehouse.sql_file import split_statements


@pytest.fixture
def sql(db, etl, file):
    db("CREATE TABLE s.t (id int, note text, at timestamptz); INSERT INTO s.t VALUES (1, 'old', now() - interval '3h')")
    return lambda text, *options: etl("sql", file(text, "query.sql"), *options)


def test_parameters_stay_text(db, sql):
    value = "'); DROP TABLE s.t; -- \\' %(id)s {table}"
    text = "UPDATE {table} SET note = %(note)s || ' %(id)s;' WHERE id % 2 = %(id)s AND note LIKE 'o%' -- %(other)s"
    result = sql(text, "--table", "s.t", "--param", f"note={value}", "--param", "id=1").succeeds()
    assert result == {"table": "s.t", "rows": 1}
    assert db("SELECT note FROM s.t") == [(f"{value} %(id)s;",)]
    assert db("SELECT mode, rows FROM etl.loads") == [("sql", 1)]


def test_a_failing_statement_rolls_back_those_before_it(db, sql):
    sql("DELETE FROM s.t; SELECT 1 / 0").fails(65, "query.sql, statement 2: division by zero")
    sql("DELETE FROM s.t; SELECT absent").fails(78, "absent")
    assert len(db.rows()) == 1


@pytest.mark.parametrize(
    ("passing", "failing", "message"),
    [
        ("rows>=2", "rows = 1", "has 2 rows, not = 1"),
        ("unique=id,note", "unique=id", "id=1 occurs more than once"),
        ("fresh=at:4h", "fresh=at:2h", "the newest at is"),
    ],
)
def test_a_failed_check_rolls_back(db, sql, passing, failing, message):
    insert = "INSERT INTO s.t VALUES (1, 'new')"
    sql(insert, "--table", "s.t", "--check", passing, "--check", failing).fails(65, message)
    assert len(db.rows()) == 1
    sql(insert, "--table", "s.t", "--check", passing).succeeds()
    assert len(db.rows()) == 2


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("DELETE FROM s.t; /* done */ commit;", [], "holds COMMIT"),
        ("SELECT %(day)s", [], "--param day=VALUE"),
        ("SELECT '%(day)s'", ["--param", "day=1"], "does not use the parameter day"),
        ("TABLE {table}", [], "pass --table"),
        ("SELECT 1;\nSELECT $x$ never", [], "line 2"),
        ("-- nothing", [], "no statement"),
    ],
)
def test_a_faulty_file_runs_nothing(db, sql, text, options, message):
    sql(text, *options).fails(2, message)
    assert len(db.rows()) == 1


def test_blocks_and_savepoints_are_allowed(db, sql):
    sql("SAVEPOINT a; DELETE FROM s.t; ROLLBACK TO a; DO $$ BEGIN UPDATE s.t SET id = 2; END; $$").succeeds()
    assert db("SELECT id FROM s.t") == [(2,)]


@pytest.fixture
def fill(etl, file):
    """Load one cell into a table, from a file that is marked if the cell says so."""

    def fill(table, cell):
        path = file(f"cell\n{cell}\n", f"{cell}.csv")
        if cell == "sample":
            file("", "sample.csv.sample")
        etl("load", path, "--table", table, "--create").succeeds()

    return fill


def test_rows_made_from_samples_go_as_each_source_turns_real(db, sql, fill):
    def report(day):
        text = "CREATE TABLE IF NOT EXISTS {table} (day int, a text, b text);"
        text += f"INSERT INTO {{table}} SELECT {day}, * FROM s.a, s.b"
        sql(text, "--table", "s.report", "--reads", "s.a", "--reads", "s.b").succeeds()
        sql("SELECT 1", "--table", "s.report").succeeds()

    for a, b in [("sample", "sample"), ("real", "sample"), ("real", "real")]:
        for day in (1, 2):
            fill("s.a", a)
            fill("s.b", b)
            report(day)
        assert db.rows("s.report") == [(1, a, b), (2, a, b)]


def test_the_sample_mark_follows_a_chain_and_a_failed_run_deletes_nothing(db, sql, fill):
    def copy(source, target, *options):
        return sql(f"INSERT INTO {target} TABLE {source}", "--table", target, "--reads", source, *options)

    db("CREATE TABLE s.b (cell text); CREATE TABLE s.c (cell text)")
    for cell in ("sample", "real"):
        fill("s.a", cell)
        before = db.rows("s.b")
        copy("s.a", "s.b", "--check", "rows>5").fails(65)
        assert db.rows("s.b") == before
        copy("s.a", "s.b").succeeds()
        copy("s.b", "s.c").succeeds()
        assert db.rows("s.c") == [(cell,)]


def test_rows_made_from_samples_never_join_real_ones(db, sql, fill):
    fill("s.a", "sample")
    sql("INSERT INTO s.t VALUES (2)", "--table", "s.t", "--reads", "s.a").fails(78, "holds real rows")
    sql("INSERT INTO s.t VALUES (2)", "--table", "s.t", "--reads", "s.typo").fails(78, "s.typo")
    assert len(db.rows()) == 1


QUOTINGS = [
    lambda text: "'" + text.replace("'", "''") + "'",
    lambda text: "E'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
    lambda text: '"' + text.replace('"', '""') + '"',
    lambda text: f"$q${text}$q$",
]
NOISE = st.lists(st.sampled_from([*";'\"\\\n$e ", "--", "/*", "*/", "%(a)s", "{table}", "commit"])).map("".join)


@given(st.lists(st.tuples(st.sampled_from(QUOTINGS), NOISE), min_size=1))
def test_nothing_inside_quotes_is_touched(parts):
    statements = [f"SELECT {quote(text)}" for quote, text in parts]
    assert split_statements("; /* a /* nested; */ ' */ ".join(statements), None, {}) == statements
