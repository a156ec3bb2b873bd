"""Start Airflow's components as forks of one process, so that what they share is imported once.

Run as a program, with Airflow's settings in the environment. It ends when one of the components does.
"""

import gc
import os
import sys
from importlib import import_module
from multiprocessing import get_context
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path


def main(home: Path) -> None:
    gc.set_threshold(100_000)  # Starting up makes millions of objects and almost no garbage.
    for module in ("airflow.__main__", "airflow.models.dag", "airflow.api_fastapi.execution_api.routes"):
        import_module(module)
    components = [_fork(home, "api-server")]
    migration = _fork(home, "db", "migrate")
    migration.join()
    if migration.exitcode:
        sys.exit(_last_words(home, migration))

    _register_dags()
    (home / "parsed").touch()
    components += [
        _fork(home, "scheduler", "--skip-serve-logs"),
        _fork(home, "triggerer", "--skip-serve-logs"),
        _fork(home, "dag-processor"),
    ]
    ended = wait([component.sentinel for component in components])
    print(*(_last_words(home, each) for each in components if each.sentinel in ended), sep="\n", flush=True)
    os._exit(1)  # A normal exit would wait for the other components.


def _register_dags() -> None:
    """Parse here, and not in a fork: each task and each later parse then finds the DAG files' imports done."""
    from airflow.cli.cli_parser import get_parser

    arguments = get_parser().parse_args(["dags", "reserialize"])
    arguments.func(arguments)


def _fork(home: Path, *command: str) -> BaseProcess:
    def airflow() -> None:
        with (home / f"{command[0]}.log").open("w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        sys.argv = ["airflow", *command]
        import_module("airflow.__main__").main()

    process = get_context("fork").Process(target=airflow, name=command[0])
    process.start()
    return process


def _last_words(home: Path, process: BaseProcess) -> str:
    lines = (home / f"{process.name}.log").read_text(errors="replace").splitlines()
    return "\n".join([*lines[-20:], f"`airflow {process.name}` ended."])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
