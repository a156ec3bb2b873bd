"""Walks a result that has no snapshot, several pages at a time, and proves that no row was skipped or repeated.

Each page starts on the last row of the page before. If those two copies differ, rows moved during the walk or the
service sent the wrong page. That holds even where the reported total does not change, or means nothing.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import count, islice

from etl_jobs.errors import BadDataError, TemporaryError
from etl_jobs.sources.seoul_reply import Page, Row

PAGE_ROWS = 1000
MAX_ROWS = 10_000_000
_STRIDE = PAGE_ROWS - 1

FetchPage = Callable[[int, int], Page]  # The first and last row wanted, counted from 1.


class PagesDisagreeError(TemporaryError):
    pass


def walk(fetch: FetchPage, concurrency: int) -> Iterator[list[Row]]:
    """Yield every row once, in order, a page at a time. What was yielded counts only if the walk ends cleanly."""
    first = fetch(1, PAGE_ROWS)
    # A full page that counts only itself says nothing about the rest.
    total = None if first.total == len(first.rows) == PAGE_ROWS else first.total
    _check_size(first.total)
    yield first.rows
    seen, previous = len(first.rows), first
    if seen == PAGE_ROWS:
        starts = count(PAGE_ROWS, _STRIDE) if total is None else range(PAGE_ROWS, total, _STRIDE)
        with closing(_in_order(fetch, starts, concurrency)) as pages:
            for page in pages:
                if total is None and not page.rows and len(previous.rows) < PAGE_ROWS:
                    break
                if len(previous.rows) != PAGE_ROWS or page.rows[:1] != previous.rows[-1:]:
                    raise PagesDisagreeError(f"the page after row {seen} does not continue from it")
                if total is not None and page.total != total:
                    raise PagesDisagreeError(f"the total went from {total} to {page.total} rows")
                seen, previous = seen + len(page.rows) - 1, page
                _check_size(seen)
                yield page.rows[1:]
    if total is not None and seen != total:
        raise PagesDisagreeError(f"{total} rows were announced, but {seen} arrived")


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise BadDataError(f"the result is over the limit of {MAX_ROWS:,} rows: narrow it with --filter")


def _in_order(fetch: FetchPage, starts: Iterable[int], concurrency: int) -> Generator[Page, None, None]:
    """Keep `concurrency` requests in flight, and no more pages than that in memory."""
    pool = ThreadPoolExecutor(concurrency)
    requests = (pool.submit(fetch, start, start + _STRIDE) for start in starts)
    try:
        in_flight: deque[Future[Page]] = deque(islice(requests, concurrency))
        while in_flight:
            page = in_flight.popleft().result()
            in_flight.extend(islice(requests, 1))
            yield page
    finally:
        pool.shutdown(cancel_futures=True)
