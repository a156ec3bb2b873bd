"""Files as people save them, and how their headers meet the table."""

import gzip

import pytest

from etl_jobs.reading.records import MAX_ROW_BYTES
from sample_sources.server import running

PLAIN = 'order_id,name\n1,"a,;\tb"\n2,한\n'
SAVED = {
    "semicolons": 'order_id;name\n1;"a,;\tb"\n2;한\n',
    "tabs": 'order_id\tname\n1\t"a,;\tb"\n2\t한\n',
    "pipes": "order_id|name\n1|a,;\tb\n2|한\n",
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no final newline": PLAIN.rstrip(),
    "byte-order mark before a quote": '\ufeff"order_id","name"\n"1","a,;\tb"\n"2","한"\n',
    "title": "Orders by name\n\n" + PLAIN,
    "title padded by a spreadsheet": "Orders,\n,\n" + PLAIN,
    "excel's separator line": 'sep=;\norder_id;name\n1;"a,;\tb"\n2;한\n',
    "blank rows": "\n" + PLAIN.replace("\n", "\n\n,\n  \n"),
    "rows of spaces": PLAIN + " , \n",
    "trailing delimiters": PLAIN.replace("\n", ",,\n"),
    "spaces after commas": 'order_id, name\n1, "a,;\tb"\n2, 한\n',
    "other case and order": 'NAME ,Order ID\n"a,;\tb",1\n한,2\n',
    "gzip": gzip.compress(PLAIN.encode()),
}
BROKEN = {
    'order_id,name\n1,a\n2,"cut': "line 3: a quote opens and never closes",
    'order_id,name\n1,"a"b\n': "line 2: a quoted cell goes on",
    "order_id,name\n1,a,b\n": "line 2 has 3 cells",
    "order_id,name\n1,a\norder_id,name\n2,b\n": "line 3 repeats the header",
    "order_id,name,\n1,a,lost\n": "line 2: 'lost' is in column 3, which has no header",
    "order_id,name,Name\n1,a,b\n": "both name the column name",
    "1,a\norder_id,name\n2,b\n": "--skip-lines 1",
    "order_id\n1\norder_id,name\n2,b\n": "line 3 has 2 cells",
    "1,a\n2,b\n": "looks like a rename",
    "<html>\n<body>Sign in</body>\n": "'<html>'",
    PLAIN.encode("cp949"): "line 3 is not utf-8 text",
    PLAIN.encode("utf-16"): "--encoding",
    "order_id,name\n".encode("utf-16-le"): "NUL bytes",
    gzip.compress(PLAIN.encode())[:-6]: "cut short",
}


@pytest.fixture(autouse=True)
def table(db):
    db("CREATE TABLE s.t (order_id int, name text)")


def test_every_usual_form_gives_the_same_rows(db, load, either_path):
    for form, content in SAVED.items():
        load(content).succeeds()
        assert db.rows() == [(1, "a,;\tb"), (2, "한")], form


def test_a_broken_file_is_refused_with_its_cause(db, load, either_path):
    for content, cause in BROKEN.items():
        load(content).fails(65, cause)
    assert db.rows() == []


def test_a_quote_inside_a_bare_cell_is_text(db, load, either_path):
    load('order_id,name\n1,5" disk\n2,"two\nlines"\n').succeeds()
    assert db.rows() == [(1, '5" disk'), (2, "two\nlines")]


def test_korean_headers_in_cp949_are_mapped(db, load):
    content = '"주문 번호","이름(%)"\n"1","똠"\n'.encode("cp949")
    load(content, "--encoding", "cp949", "--map", "주문번호=order_id", "--map", "이름(%)=name").succeeds()
    assert db.rows() == [(1, "똠")]


def test_an_unknown_column_is_refused_by_name_unless_skipped(db, load):
    load("order_id,name,extra\n1,a,x\n").fails(65, "'extra'", "--skip-extra-columns")
    assert "skipping 'extra'" in load("order_id,name,extra\n1,a,x\n", "--skip-extra-columns").log
    assert db.rows() == [(1, "a")]


def test_an_absent_column_takes_its_default(db, load):
    db("ALTER TABLE s.t ALTER name SET DEFAULT 'none', ADD twice int GENERATED ALWAYS AS (order_id * 2) STORED")
    assert "lacks 'name': using the default" in load("order_id\n1\n").log
    assert db.rows() == [(1, "none", 2)]


def test_an_unknown_and_an_absent_column_look_like_a_rename(db, load):
    load("order_id,title\n1,a\n", "--skip-extra-columns").fails(65, "'title'", "'name'", "rename")
    load("order_id,\n1,a\n", "--skip-extra-columns").fails(65, "no header")
    load("order_id,title\n1,a\n", "--map", "title=").succeeds()
    assert db.rows() == [(1, None)]


def test_a_data_row_that_holds_a_columns_name_is_not_the_header(load):
    load("번호,이름\n1,a\n2,name\n3,b\n").fails(65, "'번호'")


def test_limits_are_refused(load):
    load('order_id,name\n1,"' + "x" * MAX_ROW_BYTES + '"\n2,b\n').fails(65, "line 2", "over the limit")
    load("order_id,name\n" + '"two\nlines",' * (MAX_ROW_BYTES // 10)).fails(65, "line 2", "over the limit")
    load(gzip.compress(b"x" * 5_000_000, 1)).fails(65, "first megabyte")
    load("order_id" + ",x" * 1600 + "\n").fails(65, "1,601 columns")


def test_a_row_just_under_the_limit_loads(db, load):
    load("order_id,name\n1," + "x" * (MAX_ROW_BYTES - 3) + "\n2,b\n").succeeds()
    assert db("SELECT length(name) FROM s.t ORDER BY order_id") == [(MAX_ROW_BYTES - 3,), (1,)]


def test_an_empty_or_truncated_download_changes_nothing(db, etl):
    db("CREATE TABLE s.names (name text, gender text)")
    with running() as server:
        command = ("load", f"{server.url}/name_gender.csv", "--table", "s.names")
        rows = etl(*command).succeeds()["rows"]
        server.inject(kind="body", value="", times=1)
        etl(*command).fails(65, "no rows")
        server.inject(kind="truncate")
        etl(*command, "--allow-shrink").fails(75)
    assert len(db.rows("s.names")) == rows > 0
