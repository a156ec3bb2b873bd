"""Prepare the next batches on another thread while the warehouse takes the current one."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from etl_jobs.batch import Batch

BATCHES_AHEAD = 2


@contextmanager
def read_ahead(batches: Iterator[Batch]) -> Iterator[Iterator[Batch]]:
    ready: queue.Queue[Batch | BaseException | None] = queue.Queue(BATCHES_AHEAD)
    abandoned = threading.Event()

    def produce() -> None:
        try:
            for batch in batches:
                ready.put(batch)
                if abandoned.is_set():
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    def consume() -> Iterator[Batch]:
        while (item := ready.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item

    # Not an executor: leaving one waits for its thread, which may be blocked on a stalled download.
    threading.Thread(target=produce, name="reader", daemon=True).start()
    try:
        yield consume()
    finally:
        abandoned.set()
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
