"""SIGTERM and Ctrl-C end a job at once. Its connection closes with it, so the warehouse rolls back."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from etl_jobs.errors import TemporaryError
from etl_jobs.outcome import report_error

_SIGNALS = {signal.SIGTERM, signal.SIGINT}
_cleanups: list[Callable[[], object]] = []


def exit_on_signal() -> None:
    """Call before any other thread starts.

    A thread waits for the signal, because a Python handler would not run while the main thread is inside libpq.
    """
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    threading.Thread(target=_wait_and_exit, name="signals", daemon=True).start()


@contextmanager
def on_stop(cleanup: Callable[[], object]) -> Iterator[None]:
    """Run a quick clean-up, such as removing a partial file, if a signal ends the job inside this block."""
    _cleanups.append(cleanup)
    try:
        yield
    finally:
        _cleanups.remove(cleanup)


def _wait_and_exit() -> None:
    received = signal.Signals(signal.sigwait(_SIGNALS))
    try:
        report_error(TemporaryError(f"stopped by {received.name}; unfinished work is rolled back"))
        for cleanup in _cleanups[::-1]:
            with suppress(Exception):
                cleanup()
    finally:
        os._exit(128 + received)
