"""What each type takes and refuses, on both paths, read back from PostgreSQL as text."""

import csv
import io

import pytest

pytestmark = pytest.mark.usefixtures("either_path")

TYPES = """
    CREATE TYPE s.mood AS ENUM ('calm'); CREATE TYPE s.pair AS (a int, b text);
    CREATE DOMAIN s.price AS numeric(5, 2) CHECK (VALUE > 0); CREATE DOMAIN s.cheap AS s.price;
"""
LOADS = [
    *[("text", text, text) for text in ("00123", "NA", "None", "null", r"\N", r"\.", " a ", 'O\'B "x",\r\ny', "한😀")],
    ("varchar(2)", "한글", "한글"),
    ("char(3)", "a", "a"),
    ("bigint", "9007199254740993", "9007199254740993"),
    ("bigint", "-9223372036854775808", "-9223372036854775808"),
    *[("int", text, "12945") for text in ("12945.0", "12,945", " 12945\n", "+012945", "12 945")],
    ("numeric", "25120.465", "25120.465"),
    ("numeric", "1.50", "1.50"),
    ("numeric", "1,234.5", "1234.5"),
    ("numeric", "1e-3", "0.001"),
    ("numeric", "9" * 60, "9" * 60),
    ("numeric(5,2)", "-1.230", "-1.23"),
    ("numeric(5,2)", "NaN", "NaN"),
    ("numeric(2,-3)", "12000", "12000"),
    ("s.cheap", "1.5", "1.50"),
    ("float8", "0.1", "0.1"),
    ("float8", "1e300", "1e+300"),
    ("real", "-inf", "-Infinity"),
    ("real", "3.4028235e38", "3.4028235e+38"),
    ("bool", "Yes", "true"),
    ("bool", "FALSE", "false"),
    *[("date", text, "2024-03-01") for text in ("2024-03-01", "2024.03.01", "2024/3/1", "2024. 3. 1.", "20240301")],
    ("date", "2024-03-01 00:00:00", "2024-03-01"),
    ("date", "infinity", "infinity"),
    ("timestamp", "2024-03-01T09:30:00.123456000", "2024-03-01 09:30:00.123456"),
    ("timestamptz", "2024-03-01 09:00:00+09", "2024-03-01 00:00:00+00"),
    ("timestamptz(0)", "2024-03-01T09:00:00.000Z", "2024-03-01 09:00:00+00"),
    ("time", "9:05", "09:05:00"),
    ("timetz", "09:05:00+09:00", "09:05:00+09"),
    ("interval", "1 day 02:00:00", "1 day 02:00:00"),
    ("uuid", "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("jsonb", '{"n": 9007199254740993}', '{"n": 9007199254740993}'),
    ("bytea", r"\x00ff", r"\x00ff"),
    ("inet", "10.0.0.1/8", "10.0.0.1/8"),
    ("bit(3)", "101", "101"),
    ("money", "12.50", "$12.50"),
    ("money", "-$1,012.50", "-$1,012.50"),
    ("int[]", "[0:1]={1,2}", "[0:1]={1,2}"),
    ("point", "(1,2)", "(1,2)"),
    ("s.mood", "calm", "calm"),
    ("s.pair", "(1,x)", "(1,x)"),
    ("text[]", '{a,"b c",NULL}', '{a,"b c",NULL}'),
    ("int[]", "{{1, 2},{NULL,4}}", "{{1,2},{NULL,4}}"),
    ("daterange", "[2024-01-01,)", "[2024-01-01,)"),
    ("int4range", "empty", "empty"),
    ("int4multirange", "{[1,3),[5,7)}", "{[1,3),[5,7)}"),
]
REFUSED = [
    ("int", "25120.465", "not a whole number"),
    ("int", "abc", "not a number"),
    ("int", "1,23", "--decimal-mark ,"),
    ("int", "1.000", "thousands or decimals"),
    ("smallint", "0xFFFF", "not a number"),
    ("smallint", "32768", "outside the column's range"),
    ("bigint", "1.23457E+11", "scientific notation"),
    ("numeric", "1,234", "thousands or decimals"),
    ("numeric(5,2)", "1.005", "rounded"),
    ("numeric(5,2)", "1000", "too large"),
    ("numeric(2,-3)", "12500", "rounded"),
    ("s.cheap", "1.005", "rounded"),
    ("s.cheap", "-1", "violates check"),
    ("float8", "9007199254740993", "rounded"),
    ("float8", "1e999", "range"),
    ("money", "12,50", "--decimal-mark"),
    ("daterange[]", '{"[03/04/2024,)"}', "out of range"),
    ("float8", "9007199254740993.0", "rounded"),
    ("real", "16777217", "rounded"),
    ("real", "1e-60", "range"),
    ("bool", "2", "not true or false"),
    ("varchar(2)", "ab ", "3 characters"),
    ("name", "x" * 64, "64 bytes"),
    ("text", "a\0b", "NUL"),
    ("date", "03/04/2024", "--date-format"),
    ("date", "today", "--date-format"),
    ("date", "2023-02-29", "calendar"),
    ("date", "0000-01-01", "calendar"),
    ("date", "2024-03-01 12:00", "time of day"),
    ("timestamptz", "2024-03-01 09:00:00", "--timezone"),
    ("timestamp", "2024-03-01 09:00:00+09", "--timezone"),
    ("timestamp(0)", "2024-03-01 09:00:00.5", "rounded"),
    ("timestamp", "2024-03-01 09:00:00.1234567", "rounded"),
    ("time", "09:00+09", "offset"),
    ("interval(0)", "1.5 seconds", "rounded"),
    ("money", "1.005", "rounded"),
    ("numeric(3,1)[]", "{1.25}", "rounded"),
    ("date[]", "{03/04/2024}", "--date-format"),
    ("tstzrange", "[2024-01-01 09:00,)", "--timezone"),
    ("uuid", "nope", "invalid input syntax"),
    ("jsonb", "{", "invalid input syntax"),
    ("tsvector", "'open", "syntax error"),
    ("s.mood", "wild", "invalid input value"),
]


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def test_values_load_exactly_beside_an_empty_cell(db, load):
    db(TYPES)
    for kind, text, expected in LOADS:
        db(f"DROP TABLE IF EXISTS s.t; CREATE TABLE s.t (id int, v {kind})")
        load(as_csv(("id", "v"), (1, text), (2, ""))).succeeds()
        assert db("SELECT v::text FROM s.t ORDER BY id") == [(expected,), (None,)], (kind, text)


def test_bad_values_are_refused_by_line_column_and_value(db, load):
    db(TYPES)
    for kind, text, reason in REFUSED:
        db(f"DROP TABLE IF EXISTS s.t; CREATE TABLE s.t (note text, v {kind})")
        load(as_csv(("note", "v"), ("two\nlines", ""), ("", text))).fails(65, f"line 4, column v: {text!r}", reason)


@pytest.mark.parametrize(
    ("kind", "text", "options", "expected"),
    [
        ("timestamptz", "2024-03-01 09:00", ["--timezone", "Asia/Seoul"], "2024-03-01 00:00:00+00"),
        ("timestamptz", "2045-07-01 00:00", ["--timezone", "America/New_York"], "2045-07-01 04:00:00+00"),
        ("timestamp", "2024-03-01T00:00Z", ["--timezone", "Asia/Seoul"], "2024-03-01 09:00:00"),
        ("date", "03/04/2024", ["--date-format", "%d/%m/%Y"], "2024-04-03"),
        ("date", "2024-03-04", ["--date-format", "%d/%m/%Y", "--date-format", "V=%Y-%d-%m"], "2024-04-03"),
        ("numeric(9,3)", "1.234", ["--decimal-mark", ","], "1234.000"),
        ("float8", "1.234,5", ["--decimal-mark", ","], "1234.5"),
        ("numeric", "1,234", ["--decimal-mark", "."], "1234"),
        ("int", "NA", ["--null", "NA"], None),
    ],
)
def test_declared_spellings(db, load, kind, text, options, expected):
    db(f"CREATE TABLE s.t (v {kind})")
    load(as_csv(["v"], [text]), *options).succeeds()
    assert db("SELECT v::text FROM s.t") == [(expected,)]


@pytest.mark.parametrize("text", ["2024-03-10 02:30", "2024-11-03 01:30"])
def test_a_local_time_at_a_clock_change_is_refused(db, load, text):
    db("CREATE TABLE s.t (v timestamptz)")
    load(f"v\n{text}\n", "--timezone", "America/New_York").fails(65, "line 2", "clocks change")


def test_beside_semicolons_a_dot_may_mark_thousands(db, load):
    db("CREATE TABLE s.t (id int, v float8)")
    load("id;v\n1;1.234\n").fails(65, "'1.234'", "--decimal-mark")
    load("id;v\n1,500;1\n").fails(65, "'1,500'", "--decimal-mark")


def test_a_format_without_separators_needs_every_digit(db, load):
    db("CREATE TABLE s.t (v date)")
    load("v\n1112024\n", "--date-format", "%d%m%Y").fails(65, "too few digits")
