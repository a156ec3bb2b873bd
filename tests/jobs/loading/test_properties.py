"""The chunked reader against the csv module, and the fast path against the row-by-row one."""

import csv
import io
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from etl_jobs.batch import Row
from etl_jobs.errors import BadDataError
from etl_jobs.loading import columnar
from etl_jobs.loading.layout import Field, Layout
from etl_jobs.loading.rows import clean_rows
from etl_jobs.reading.csv_file import open_csv
from etl_jobs.reading.header import Header
from etl_jobs.reading.records import Chunk, Syntax, parse_records, split_chunks
from etl_jobs.values.cleaners import cleaner_for
from etl_jobs.values.spelling import Spelling
from etl_jobs.warehouse.connection import connect
from etl_jobs.warehouse.schema import TableName

CSV_NOISE = st.lists(st.sampled_from(["a", ",", ",", '"', '""', '"x"', "\n", "\r\n", "\r", " ", "\ufeff", "한"])).map(
    "".join
)


@settings(max_examples=500)
@given(CSV_NOISE, st.integers(1, 9), st.booleans())
def test_any_cut_into_blocks_reads_as_the_csv_module_does(text, size, padded):
    syntax, content = Syntax(",", padded), text.encode()
    chunks = split_chunks((content[start : start + size] for start in range(0, len(content), size)), syntax, 1)
    try:
        list(csv.reader(io.StringIO(text, newline=""), strict=True, skipinitialspace=padded))
    except csv.Error:
        with pytest.raises(BadDataError):
            list(chunks)
    else:
        records = [record for chunk in chunks for record in parse_records(chunk, syntax)]
        assert records == list(parse_records(Chunk(1, content), syntax))


@given(
    st.lists(st.tuples(CSV_NOISE, CSV_NOISE), min_size=1),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "\n", "\r\n"]),
)
def test_arrow_reads_what_was_written_or_stands_aside(rows, quoting, ending):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    columns = columnar.parse(
        text.getvalue().removesuffix(ending).encode(), Header(["one", "two"], Syntax(","), 0, 1), ()
    )
    if all("".join(row).strip() for row in rows) and not text.getvalue().startswith("\ufeff"):
        assert [column.to_pylist() for column in columns] == [[row[side] or None for row in rows] for side in (0, 1)]
    else:
        assert columns is None


@given(st.binary(max_size=200) | CSV_NOISE.map(str.encode))
def test_any_bytes_open_or_are_refused(content):
    try:
        if file := open_csv(iter([content]), ["a"], None, None):
            assert all(record.line > 1 for chunk in file.chunks for record in parse_records(chunk, file.header.syntax))
    except BadDataError as error:
        assert str(error)


NUMBERS = st.one_of(
    st.integers(-(2**65), 2**65).map(str),
    st.integers(-40000, 40000).map(str),
    st.floats().map(repr),
    st.builds(lambda digits, places: f"{Decimal(f'{digits}e-{places}'):f}", st.integers(), st.integers(0, 12)),
    st.text("019-+.,ex ", min_size=1, max_size=8),
)
MOMENTS = st.builds(
    lambda moment, length, suffix: moment.isoformat(" ", "microseconds")[:length] + suffix,
    st.datetimes() | st.datetimes().map(lambda moment: moment.replace(year=1960 + moment.year % 25 * 4)),
    st.sampled_from([10, 13, 16, 19, 20, 21, 23, 26]),
    st.sampled_from(["", "", "", "Z", "+09", "-03:30", "+0545", "+23:00", "+09:60", "0", " "]),
)
STRATEGIES = {
    **dict.fromkeys(("int2", "int8", "real", "float8", "numeric", "numeric(9,3)", "numeric(28,10)"), NUMBERS),
    **dict.fromkeys(("date", "timestamp", "timestamptz", "timestamptz(1)", "timestamp(4)"), MOMENTS),
    "bool": st.sampled_from(["1", "0", "True", "FALSE", "t", "no", "2", " true"]),
    "varchar(3)": st.text('a한😀 "\\.\n,', min_size=1, max_size=4),
}
SPELLINGS = [Spelling(), Spelling(timezone=ZoneInfo("America/New_York"), decimal_mark="."), Spelling(semicolons=True)]


@pytest.mark.parametrize("kind", STRATEGIES)
def test_both_paths_store_the_same_values_and_refuse_the_same(db, kind):
    db(f"CREATE TABLE s.t (v {kind})")
    with connect() as warehouse:
        (column,) = warehouse.open_table(TableName("s", "t"), [])

        def stored(batch):
            warehouse.write("s.t", [column], [batch], pytest.fail, may_reject=False)
            warehouse.execute("DELETE FROM s.t RETURNING v::text")
            return warehouse.cursor.fetchall()

        @settings(suppress_health_check=[HealthCheck.too_slow])
        @given(st.lists(STRATEGIES[kind] | st.none(), min_size=1, max_size=2), st.sampled_from(SPELLINGS))
        def check(cells, spelling):
            layout = Layout(["v"], [Field(0, column, spelling, cleaner_for(column, spelling))], [])
            by_row = clean_rows([Row(1, [cell]) for cell in cells], layout, [])
            data = columnar.encode([pa.array(cells, pa.string())], layout)
            assert (data is None) == bool(by_row.rejects)
            if data:
                assert stored(by_row._replace(copy_data=data)) == stored(by_row)

        check()
