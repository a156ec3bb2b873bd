"""The `etl-jobs` command line. Only the module of the chosen command is imported."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from etl_jobs import logs, outcome, stopping
from etl_jobs.errors import JobError, UsageError

COMMANDS = {
    "load": "load a CSV file into a warehouse table, in one transaction",
    "sql": "run a SQL file in one transaction, and check what it wrote",
    "fetch": "copy a file from HTTP or HTTPS to the landing zone",
    "seoul": "save every row of a Seoul Open Data service as CSV",
    "weather": "save OpenWeather's daily forecast as CSV",
    "export": "save a warehouse table as CSV",
}

log = logging.getLogger(__name__)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Check a command line without running anything. Raises UsageError.

    A command may define `check_arguments(arguments)` for rules that span several options.
    """
    parser = _Parser(prog="etl-jobs", description="Fetch data, land it and load it.", allow_abbrev=False)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            command = import_module(f"etl_jobs.commands.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    if hasattr(command, "check_arguments"):
        command.check_arguments(arguments)
    return arguments


def main(argv: Sequence[str], *, owns_process: bool = False) -> int:
    """Run one command and return its exit status."""
    logs.configure()
    try:
        arguments = parse(argv)
        if owns_process:
            _tune_process(needs_pandas=bool(getattr(arguments, "transform", None)))
        outcome.report_result(arguments.run(arguments))
    except JobError as error:
        outcome.report_error(error)
        return error.exit_status
    except Exception as error:
        # Through the log, which hides secrets; Python's own traceback would not.
        log.exception("this is a bug in etl-jobs")
        outcome.report_error(JobError(f"{type(error).__name__}: {error}"))
        return JobError.exit_status
    return 0


def program() -> NoReturn:
    stopping.exit_on_signal()
    status = main(sys.argv[1:], owns_process=True)
    # Skips the interpreter's teardown, and does not wait for a thread that is stuck on a dead source.
    sys.stdout.flush()
    os._exit(status)


def _tune_process(*, needs_pandas: bool) -> None:
    # The thread that feeds the warehouse needs the GIL briefly but often; by default it would wait 5 ms each time.
    sys.setswitchinterval(0.0002)
    if not needs_pandas:
        # pyarrow imports both if it can, which takes longer than a small load. None makes an import fail.
        sys.modules.update(numpy=None, pandas=None)  # type: ignore[call-overload]
