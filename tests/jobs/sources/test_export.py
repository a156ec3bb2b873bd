import pytest

from etl_jobs.sources.table import defused


def test_values_stay_as_the_warehouse_holds_them(etl, sql, out):
    sql("""CREATE TABLE t (n int, amount numeric, day date, tags int[], doc jsonb, "=name" text)""")
    sql("INSERT INTO t (n) SELECT generate_series(2500, 2, -1)")
    sql("""INSERT INTO t VALUES (1, -0.000000100, 'infinity', '{1,2}', '{"a": 1.10}', %s)""", '=1+1,"서울"\n')
    rows = etl("export", "--table", "public.t", "--order-by", "n", "--out", out).rows()
    assert [row["n"] for row in rows] == [str(n) for n in range(1, 2501)]
    assert rows[0] == {
        "n": "1",
        "amount": "-0.000000100",
        "day": "infinity",
        "tags": "{1,2}",
        "doc": '{"a": 1.10}',
        "'=name": '\'=1+1,"서울"\n',
    }
    assert rows[1]["amount"] == ""
    assert out.read_bytes().startswith(b'\xef\xbb\xbf"n","amount"')


@pytest.mark.parametrize("cell", ["=A1", "+1", "-1+2", "@SUM(A1)", "\tx", "\rx", "  =A1", "\uff1dA1", "-1\n=A1"])
def test_formulas_are_defused(cell):
    assert defused(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["", "-3.5", "-1e-07", "a=b", "O'Brien", "2024-03-01"])
def test_other_cells_are_left_alone(cell):
    assert defused(cell) == cell


@pytest.mark.parametrize("options", [["public.missing"], ["public.t", "--order-by", 'n"; DROP TABLE t; --']])
def test_a_wrong_name_lands_no_file(etl, sql, out, options):
    sql("CREATE TABLE t (n int)")
    outcome = etl("export", "--table", *options, "--out", out)
    assert (outcome.status, out.exists()) == (78, False)
    assert "does not exist" in outcome.error
    assert sql("SELECT * FROM t") == []
