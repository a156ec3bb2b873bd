"""The tools under comparison, and how one run of each is measured."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.loads.orders import TABLE
from ops.bootstrap import UV
from ops.process import Failure, run
from ops.project import LOCAL

_PEERS = Path(__file__).parent / "peers"
_ARROW = ("pyarrow==27.0.0", "adbc-driver-postgresql==1.13.0")
_PACKAGES = {
    "pandas": ("pandas==3.1.2", *_ARROW),
    "dlt": ("dlt[postgres,parquet]==1.31.0", *_ARROW),
    "ingestr": ("ingestr==1.1.22",),
}
_NO_TELEMETRY = {
    "INGESTR_DISABLE_TELEMETRY": "true",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
}
_INGESTR_TYPES = (
    "id:bigint,customer:text,city:text,quantity:bigint,amount:double,paid:boolean,ordered_on:date,updated_at:timestamp"
)


class Load(NamedTuple):
    file: Path
    dsn: str
    mode: str
    keyed: bool


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float


Tool = Callable[[Load], list[str | Path]]


def etl_jobs(load: Load) -> list[str | Path]:
    key = ["--key", "id"] if load.mode == "upsert" else []
    return [sys.executable, "-m", "etl_jobs", "load", load.file, "--table", TABLE, "--mode", load.mode, *key]


def pandas(load: Load) -> list[str | Path]:
    return [_program("pandas", "python"), _PEERS / "with_pandas.py", load.file, load.dsn, load.mode]


def dlt(load: Load) -> list[str | Path]:
    return [_program("dlt", "python"), _PEERS / "with_dlt.py", load.file, load.dsn, load.mode]


def ingestr(load: Load) -> list[str | Path]:
    return [
        _program("ingestr", "ingestr"),
        *("ingest", "--yes", "--progress", "log", "--no-load-timestamp", "--no-inference", "--columns", _INGESTR_TYPES),
        *("--source-uri", f"csv://{load.file}", "--source-table", "orders"),
        *("--dest-uri", f"{load.dsn}?sslmode=disable", "--dest-table", TABLE),
        *("--incremental-strategy", "merge" if load.mode == "upsert" else "replace"),
        *(("--primary-key", "id") if load.keyed else ()),
    ]


TOOLS: dict[str, Tool] = {"etl-jobs": etl_jobs, "pandas + ADBC": pandas, "dlt": dlt, "ingestr": ingestr}


def install_peers() -> None:
    """Each in an environment of its own. Every tool runs from compiled bytecode, as it would in an image."""
    for name, packages in _PACKAGES.items():
        environment = LOCAL / "bench" / name
        run(UV, "venv", "--allow-existing", "--python", sys.executable, environment)
        run(UV, "pip", "install", "--compile-bytecode", "--python", environment, *packages)
    run(sys.executable, "-m", "compileall", "-q", "etl_jobs")


def measure(tool: Tool, load: Load, home: Path) -> Measurement:
    """The whole process, from its start to its exit. `home` holds whatever state the tool keeps."""
    (home / "warehouse").mkdir(parents=True, exist_ok=True)
    (home / "warehouse" / "dsn").write_text(load.dsn)
    environment = {**os.environ, **_NO_TELEMETRY, "HOME": str(home), "ETL_SECRETS_DIR": str(home)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with (home / "output").open("w") as output:
        started = time.perf_counter()
        process = subprocess.Popen(tool(load), cwd=home, env=environment, stdout=output, stderr=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if process.returncode:
        raise Failure(f"{tool.__name__} failed:\n{(home / 'output').read_text()[-3000:]}")
    return Measurement(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def _program(peer: str, name: str) -> Path:
    return LOCAL / "bench" / peer / "bin" / name
