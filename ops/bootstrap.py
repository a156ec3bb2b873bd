"""Install the named locks into .local/venv if they have changed, then become that venv's Python.

Runs on the machine's own Python, so it uses the standard library alone.
Usage: bootstrap.py LOCK[,LOCK...]|all PYTHON_ARGUMENT...
"""

import fcntl
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".local/venv"
UV = ROOT / ".local/uv/bin/uv"
LOCKS = {
    "ops": ROOT / "requirements/ops.txt",
    "airflow": ROOT / "images/airflow/requirements.txt",
    "jobs": ROOT / "images/etl-jobs/requirements.txt",
    "dev": ROOT / "requirements/dev.txt",
}


def _run(*command: object) -> None:
    import subprocess

    if subprocess.run([str(word) for word in command], stdout=sys.stderr).returncode:
        sys.exit(f"Setting up {VENV} failed; the cause is above. Run the same command to try again.")


def _stamp(name: str) -> Path:
    return VENV / f"{name}.installed"


def _is_installed(name: str) -> bool:
    return _stamp(name).exists() and _stamp(name).read_bytes() == LOCKS[name].read_bytes()


def _install(names: list[str]) -> None:
    print(f"Installing the Python packages for {', '.join(names)}", file=sys.stderr)
    if not UV.exists():
        _run(sys.executable, "-m", "venv", UV.parent.parent)
    _run(UV.with_name("pip"), "install", "--quiet", "--require-hashes", "-r", ROOT / "requirements/uv.txt")
    if not (VENV / "bin/python").exists():
        _run(UV, "venv", "--quiet", "--clear", "--python", sys.executable, VENV)
    install = (UV, "pip", "install", "--quiet", "--python", VENV)
    for name in names:
        _run(*install, "--require-hashes", "-r", LOCKS[name])
        if name == "jobs":
            _run(*install, "--no-deps", "--editable", ROOT)
        _stamp(name).write_bytes(LOCKS[name].read_bytes())


def main(names: str, *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Python 3.11 or later is needed, not {sys.version.split()[0]}. Name one: make PYTHON=python3.13 ...")
    VENV.parent.mkdir(mode=0o700, exist_ok=True)
    with (VENV.parent / "venv.lock").open("w") as guard:
        fcntl.flock(guard, fcntl.LOCK_EX)
        if missing := [name for name in (LOCKS if names == "all" else names.split(",")) if not _is_installed(name)]:
            _install(missing)
    os.environ["PATH"] = f"{VENV / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.execv(VENV / "bin/python", [str(VENV / "bin/python"), *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
