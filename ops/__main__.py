"""`python -m ops TARGET` runs ops/commands/TARGET.py, and imports no other command."""

import sys
from importlib import import_module

target, *arguments = sys.argv[1:]
command = import_module(f"ops.commands.{target.replace('-', '_')}").main
command(arguments, prog_name=f"make {target}", auto_envvar_prefix="OPS")
