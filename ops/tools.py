"""Pinned programs from conda-forge, each installed when it is first needed."""

import fcntl
import os
import shutil
from pathlib import Path

from ops.process import Failure, step
from ops.project import LOCAL, VERSIONS

PACKAGES = {
    "actionlint": "actionlint",
    "helm": "kubernetes-helm",
    "helmfile": "helmfile",
    "kind": "kubernetes-kind",
    "kubectl": "kubernetes-client",
    "postgres": "postgresql",
    "weed": "seaweedfs",
}
# PostgreSQL refuses to run as root, and the user that it runs as instead may not be let into root's checkout.
ROOT_POSTGRES_FOLDER = Path("/var/cache/airflow-etl-platform")


def tool(program: str) -> Path:
    """Return the program's path. The other programs of its package lie beside it."""
    package = PACKAGES[program]
    version = VERSIONS["tools"][package]
    folder = ROOT_POSTGRES_FOLDER if program == "postgres" and os.geteuid() == 0 else LOCAL / "tools"
    prefix = folder / f"{package}-{version}"
    stamp = prefix / ".installed"
    if not stamp.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f"{package}.lock").open("w") as guard:
            fcntl.flock(guard, fcntl.LOCK_EX)
            if not stamp.exists():
                with step(f"Installing {program} {version}"):
                    _install(f"{package}=={version}", prefix)
                stamp.touch()
    return prefix / "bin" / program


def _install(spec: str, prefix: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=False)

    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        raise Failure(f"Could not install {spec} from conda-forge: {error}") from error
