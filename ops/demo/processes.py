"""Running a program so that none of its processes outlives us."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ops.project import ROOT

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def process_tree(command: Sequence[str | Path], env: Mapping[str, str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("w") as output:
        leader = subprocess.Popen(
            command, env=env, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield leader
    finally:
        # Airflow would let its tasks finish, but all that they write is about to be deleted.
        while members := _members(leader.pid):
            for member in members:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        leader.wait()


def _members(session: int) -> set[psutil.Process]:
    """The session's live processes, and their descendants: a Bash task starts a session of its own."""
    members = set()
    for process in psutil.process_iter():
        with suppress(psutil.NoSuchProcess, ProcessLookupError, PermissionError):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                process.suspend()  # So that it starts nothing between this look and its end.
                members |= {process, *process.children(recursive=True)}
    return members


def interrupt_once() -> None:
    """Make Ctrl-C, `kill` and a closed terminal all unwind the stack, and let no second signal cut that short."""

    def interrupt(received: int, _: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        raise SystemExit(128 + received)

    for number in STOP_SIGNALS:
        signal.signal(number, interrupt)
