import subprocess
import sys

import click

CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"])


@click.command()
def main() -> None:
    """Run ruff on all code and mypy on the source."""
    sys.exit(max(subprocess.run(check).returncode for check in CHECKS))
