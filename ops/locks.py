"""The hash-locked requirements files: one resolution, cut into a file for each image and for the tooling."""

import tempfile
from pathlib import Path

from ops.bootstrap import LOCKS, UV
from ops.process import run

INPUTS = {
    "ops": ("--group", "ops"),
    "airflow": ("--group", "airflow"),
    "jobs": ("pyproject.toml",),
    "dev": ("--group", "dev"),
}
COMPILE = (UV, "pip", "compile", "--quiet", "--universal", "--python-version", "3.11", "--no-header", "--no-annotate")


def resolve(airflow: str, upgrade: bool = False) -> dict[str, str]:
    """Return each lock's text. Packages keep their locked version where they can, unless `upgrade` is set."""
    with tempfile.TemporaryDirectory() as folder:
        joint = Path(folder, "joint.txt")
        # uv prefers the versions that it finds in its output file.
        joint.write_text("" if upgrade else "".join(path.read_text() for path in LOCKS.values()))
        everything = [word for words in INPUTS.values() for word in words]
        run(*COMPILE, *everything, "--constraint", "-", "--output-file", joint, stdin=f"apache-airflow=={airflow}")
        return {
            name: run(*COMPILE, *words, "--constraint", joint, "--generate-hashes") for name, words in INPUTS.items()
        }
