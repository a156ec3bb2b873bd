import pytest

pytestmark = pytest.mark.usefixtures("either_path", "small_blocks")

MODES = [(), ("--mode", "upsert", "--key", "id")]
BAD = {
    "oops,1,{}": "line 1501, column id: 'oops' is not a number",
    "1500,1": "line 1501 has 2 cells, but the header has 3",
    "1500,1,{": "line 1501, column doc: '{' is refused by the warehouse",
    "1500,-1,{}": 'line 1501 is refused by the warehouse: new row for relation "',
}


def rows_with(bad):
    return "id,amount,doc\n" + "".join(bad.get(number, f"{number},1,{{}}") + "\n" for number in range(1, 2001))


@pytest.fixture(autouse=True)
def table(db):
    db("CREATE TABLE s.t (id int, amount int CHECK (amount > 0), doc jsonb); INSERT INTO s.t VALUES (0, 1, '0')")


@pytest.mark.parametrize("mode", MODES)
def test_a_bad_row_late_in_the_file_leaves_the_old_rows(db, load, mode):
    for row, message in BAD.items():
        load(rows_with({1500: row}), *mode).fails(65, message)
        assert db.rows() == [(0, 1, 0)]


@pytest.mark.parametrize("mode", MODES)
def test_bad_rows_go_to_the_rejects_table_up_to_the_limit(db, load, mode):
    content = rows_with(dict(zip((1, 700, 701, 2000), BAD, strict=True)))
    load(content, *mode, "--max-rejects", "3").fails(65, "line 2001", "past --max-rejects 3")
    assert db("TABLE etl.rejects") == []

    result = load(content, *mode, "--max-rejects", "4").succeeds()
    assert (result["rows"], result["rejected"]) == (1996, 4)
    assert db("SELECT count(*), count(DISTINCT id) FROM s.t WHERE id > 0") == [(1996, 1996)]
    assert db(
        "SELECT line, column_name, value, cells FROM etl.rejects JOIN etl.loads USING (load_number) ORDER BY 1"
    ) == [
        (2, "id", "oops", '["oops", "1", "{}"]'),
        (701, None, None, '["1500", "1"]'),
        (702, "doc", "{", '["1500", "1", "{"]'),
        (2001, None, None, '["1500", "-1", "{}"]'),
    ]


def test_many_rejects_are_all_kept(db, load):
    bad = {number: "x\0,1,{}" if number % 2 else "1,1,{" for number in range(1, 260)}
    load(rows_with(bad), "--max-rejects", "259").succeeds()
    assert db("SELECT count(DISTINCT line), (SELECT count(*) FROM s.t) FROM etl.rejects") == [(259, 1741)]


def test_a_long_reject_is_still_json(db, load):
    load(rows_with({5: "x" * 50_000 + ",1,{}"}), "--max-rejects", "1").succeeds()
    assert db("SELECT cells::json ->> 2 FROM etl.rejects") == [("{}",)]


def test_a_file_of_nothing_but_rejects_is_an_empty_source(load):
    load("id,amount,doc\nx,1,{}\n", "--max-rejects", "5").fails(65, "no rows")
