"""`python -m ops TARGET` runs ops/commands/TARGET.py with make's options, and imports no other command."""

import os
import re
import signal
import sys
from importlib import import_module

import click

target, *arguments = sys.argv[1:]
command = import_module(f"ops.commands.{target.replace('-', '_')}").main
declared = [option.envvar or f"OPS_{option.name.upper()}" for option in command.params]
given = [name for name in os.environ if name.startswith("OPS_")]


def _as_in_make(variables: list[str]) -> str:
    return ", ".join(f"{name.removeprefix('OPS_')}=" for name in variables) or "none"


if unknown := [name for name in given if name not in declared]:
    sys.exit(f"Error: make {target} takes no {_as_in_make(unknown)}. Its options: {_as_in_make(declared)}")
# As Ctrl-C, so that port-forwards end and a restore starts Airflow again. Under nohup, SIGHUP stays ignored.
for number in (signal.SIGTERM, signal.SIGHUP):
    if signal.getsignal(number) is signal.SIG_DFL:
        signal.signal(number, signal.default_int_handler)
try:
    command(arguments, prog_name=f"make {target}", auto_envvar_prefix="OPS", standalone_mode=False)
except click.UsageError as error:
    message = re.sub(r"'--([a-z-]+)'", lambda flag: f"{flag[1].upper().replace('-', '_')}=", error.format_message())
    sys.exit(f"Error: {message}")
except click.ClickException as error:
    error.show()
    sys.exit(error.exit_code)
except click.Abort:
    sys.exit("Stopped.")
except OSError as error:
    sys.exit(f"Error: {error}")
