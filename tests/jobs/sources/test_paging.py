import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etl_jobs.errors import BadDataError
from etl_jobs.sources.paging import MAX_ROWS, PagesDisagreeError, walk
from etl_jobs.sources.seoul_reply import Page

ROWS = [{"N": str(n)} for n in range(4200)]
both_kinds_of_total = pytest.mark.parametrize("counts_page", [False, True])


def page_of(rows, first, last, counts_page):
    part = rows[first - 1 : last]
    return Page(part, len(part) if counts_page or not part else len(rows))


def walked(fetch):
    return [row for page in walk(fetch, concurrency=3) for row in page]


@both_kinds_of_total
@pytest.mark.parametrize("size", [0, 1, 999, 1000, 1001, 1998, 1999, 2000, 2998, 4200])
def test_each_row_comes_once_in_order(size, counts_page):
    assert walked(lambda first, last: page_of(ROWS[:size], first, last, counts_page)) == ROWS[:size]


@both_kinds_of_total
@pytest.mark.parametrize("served", [(1, 1000), (1999, 2998), (1000, 1500), (9000, 9999)], ids=str)
def test_a_repeated_skipped_short_or_empty_page_is_noticed(served, counts_page):
    with pytest.raises(PagesDisagreeError):
        walked(lambda first, last: page_of(ROWS, *(served if first == 1000 else (first, last)), counts_page))


@both_kinds_of_total
@settings(max_examples=40)
@given(added=st.integers(0, 1500), dropped=st.integers(0, 1500), changes_at=st.integers(2, 4200))
def test_new_rows_on_top_never_give_a_mixed_result(added, dropped, changes_at, counts_page):
    after = [{"N": f"new {n}"} for n in range(added)] + ROWS[: len(ROWS) - dropped]
    try:
        rows = walked(lambda first, last: page_of(after if first >= changes_at else ROWS, first, last, counts_page))
    except PagesDisagreeError:
        assert added or dropped
    else:
        assert rows in (ROWS, after)


def test_a_result_over_the_limit_is_refused_after_one_page():
    with pytest.raises(BadDataError, match="over the limit"):
        next(walk(lambda first, last: Page(ROWS[:1000], MAX_ROWS + 1), concurrency=1))
