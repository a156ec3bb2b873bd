"""One module a command, with `add_arguments(parser)` and `run(arguments) -> Result`.

A module imports heavy libraries inside `run`, so that checking a command line costs nothing.
"""
