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


def main(home: Path, task_port: str) -> None:
    gc.set_threshold(100_000)  # Starting up makes millions of objects and almost no garbage.
    for module in ("airflow.__main__", "airflow.models.dag", "airflow.api_fastapi.execution_api.routes"):
        import_module(module)
    # Each half of the API takes seconds to build, so they do it side by side.
    components = [
        _fork(home / "api-server.log", "api-server", "--apps", "core"),
        _fork(home / "task-api.log", "api-server", "--apps", "execution", "--port", task_port),
    ]
    migration = _fork(home / "migration.log", "db", "migrate")
    migration.join()
    if migration.exitcode:
        sys.exit(_last_words(migration))

    _register_dags()
    (home / "parsed").touch()
    components += [
        _fork(home / "scheduler.log", "scheduler", "--skip-serve-logs"),
        _fork(home / "triggerer.log", "triggerer", "--skip-serve-logs"),
        _fork(home / "dag-processor.log", "dag-processor"),
    ]
    ended = wait([component.sentinel for component in components])
    print(*(_last_words(each) for each in components if each.sentinel in ended), sep="\n", flush=True)
    os._exit(1)  # A normal exit would wait for the other components.


def _register_dags() -> None:
    """Parse here, and not in a fork: each task and each later parse then finds the DAG files' imports done."""
    from airflow.cli.cli_parser import get_parser

    arguments = get_parser().parse_args(["dags", "reserialize"])
    arguments.func(arguments)


def _fork(log: Path, *command: str) -> BaseProcess:
    def airflow() -> None:
        with log.open("w") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        sys.argv = ["airflow", *command]
        import_module("airflow.__main__").main()

    process = get_context("fork").Process(target=airflow, name=str(log))
    process.start()
    return process


def _last_words(process: BaseProcess) -> str:
    log = Path(process.name)
    return "\n".join([*log.read_text(errors="replace").splitlines()[-20:], f"The {log.stem} ended."])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
