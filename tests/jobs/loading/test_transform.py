import pytest


@pytest.fixture
def transform(file):
    def options(body):
        return "--transform", f"{file(f'import pandas as pd{chr(10)}def clean(frame): {body}', 'clean.py')}:clean"

    return options


def test_the_function_gets_text_and_may_return_any_types(db, load, transform):
    db("CREATE TABLE s.t (id bigint, code text, day date, share numeric, big bool)")
    body = """return pd.DataFrame({
        "id": frame["ID"].astype("int64[pyarrow]"), "code": frame["code"].astype("category"),
        "day": pd.to_datetime(frame["day"], format="%d/%m/%Y"), "share": [1.234, None], "big": frame["ID"].notna()})"""
    content = "ID;code;day\n9007199254740993;00123;03/04/2024\n;NA;04/04/2024\n"
    load(content, *transform(body), "--decimal-mark", ",").succeeds()
    assert db("SELECT id, code, day::text, share::text, big FROM s.t ORDER BY day") == [
        (9007199254740993, "00123", "2024-04-03", "1.234", True),
        (None, "NA", "2024-04-04", None, False),
    ]


def test_lines_are_still_named_after_filtering_many_batches(db, load, transform, small_blocks):
    db("CREATE TABLE s.t (id int)")
    content = "id\n" + "skip\n" * 2000 + "1\nbad\n"
    options = transform("return frame[frame['id'] != 'skip']")
    load(content, *options).fails(65, "line 2003, column id: 'bad'")
    assert load(content, *options, "--max-rejects", "1").succeeds()["rows"] == 1


def test_an_empty_string_from_the_function_is_null(db, load, transform):
    db("CREATE TABLE s.t (id int, name text)")
    load("id,name\n1, \n", *transform("return frame.assign(name=frame['name'].str.strip())")).succeeds()
    assert db.rows() == [(1, None)]


def test_floats_load_as_integers_only_while_they_are_exact(db, load, transform):
    db("CREATE TABLE s.t (id bigint)")
    load("id\n9007199254740993\n", *transform("return frame.astype(float)")).fails(65, "lost its last digits")
    load("id\n10000000000\n", *transform("return frame.astype(float)")).succeeds()
    assert db.rows() == [(10_000_000_000,)]


def test_a_named_index_is_a_column(db, load, transform):
    db("CREATE TABLE s.t (id int, name text)")
    load("id,name\n1,a\n", *transform("return frame.set_index('id')")).succeeds()
    assert db.rows() == [(1, "a")]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("return frame['absent']", 65, "KeyError: 'absent'"),
        ("frame.dropna()", 78, "returned NoneType"),
        ("return frame.assign(id=[1, 'a'])", 65, "mixed values in 'id'"),
        ("return frame.assign(id=pd.Timedelta(1))", 78, "return it as text"),
        ("return pd.DataFrame({'id': ['x']})", 65, "a transformed row, column id"),
        ("raise SystemExit(0)", 65, "SystemExit"),
        ("return (", 78, "SyntaxError"),
    ],
)
def test_a_faulty_function_is_explained(db, load, transform, body, status, message):
    db("CREATE TABLE s.t (id int)")
    load("id\n1\n2\n", *transform(body)).fails(status, message)
