"""The images, each tagged by the content that goes into it. Tags need no Docker; building does."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from ops.process import run, step
from ops.project import ROOT, VERSIONS

# No registry answers there, so a cluster can never pull a stranger's image of the same name.
LOCAL_REGISTRY = "localhost/airflow-etl"
SHARED_INPUTS = ("images/Dockerfile", "requirements/uv.txt")


@dataclass(frozen=True)
class Image:
    target: str
    repository: str
    tag: str
    options: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return f"{self.repository}:{self.tag}"

    def build(self, *options: str) -> None:
        """`options` go to `docker buildx build`: --load, or --push with --platform."""
        with step(f"Building {self}"):
            python = ("--build-arg", f"PYTHON_IMAGE={VERSIONS['images']['python']}")
            what = ("--file", "images/Dockerfile", "--target", self.target, "--tag", str(self))
            run("docker", "buildx", "build", "--provenance=false", *what, *python, *self.options, *options, ".")


def images(registry: str = LOCAL_REGISTRY, extra_dags: Path | None = None) -> dict[str, Image]:
    """Under the keys that helmfile's values use."""
    python = VERSIONS["images"]["python"]
    jobs_tag = _digest(python, *SHARED_INPUTS, "images/etl-jobs", "etl_jobs", "warehouse")
    jobs = Image("etl-jobs", f"{registry}/etl-jobs", jobs_tag)
    runtime = Image(
        "airflow-runtime", f"{registry}/airflow", f"runtime-{_digest(python, *SHARED_INPUTS, 'images/airflow')}"
    )
    extra = [extra_dags.resolve()] if extra_dags else []
    contexts = [f"--build-context=extra-dags={folder}" for folder in extra]
    airflow = Image(
        "airflow",
        runtime.repository,
        _digest(f"{runtime} {jobs}", "pod_causes", "dagkit", "dags", *extra),
        # From its cache, BuildKit can supply an earlier build's extra DAGs, even to a build that has none.
        ("--no-cache-filter", "airflow", "--build-arg", f"JOB_IMAGE={jobs}", *contexts),
    )
    return {"jobs": jobs, "runtime": runtime, "airflow": airflow}


def _digest(seed: str, *inputs: str | Path) -> str:
    digest = hashlib.sha256(seed.encode())
    for top in (ROOT / name for name in inputs):
        for path in sorted([top, *top.rglob("*")]):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(f"{path.relative_to(top.parent)}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    # The letter keeps YAML from reading a tag of digits as a number.
    return f"c{digest.hexdigest()[:12]}"
