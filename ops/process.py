"""Running programs, and telling the user what happens."""

import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click

from ops.project import ROOT


class Failure(click.ClickException):
    """Ends the command with this message and no traceback."""


def run(*command: str | Path, stdin: str | None = None, env: Mapping[str, str] | None = None, cwd: Path = ROOT) -> str:
    """Return the program's standard output, or fail with what it printed. `env` adds to the environment."""
    try:
        done = subprocess.run(
            command, input=stdin or "", env={**os.environ, **(env or {})}, cwd=cwd, capture_output=True, text=True
        )
    except FileNotFoundError:
        raise Failure(f"{command[0]} is not installed.") from None
    if done.returncode:
        output = "\n".join((done.stderr.strip() or done.stdout.strip()).splitlines()[-40:])
        raise Failure(f"{Path(command[0]).name} failed:\n{output}")
    return done.stdout


@contextmanager
def step(title: str) -> Iterator[None]:
    """Announce a step on standard error, and its duration if it took long enough to wonder about."""
    click.echo(f"• {title}", err=True)
    started = time.monotonic()
    yield
    if (seconds := time.monotonic() - started) >= 3:
        click.echo(f"  {title}: done in {seconds:.0f} s", err=True)
