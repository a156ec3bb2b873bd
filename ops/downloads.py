"""Third-party files that are never vendored: fetched once into the user's cache, and checked on every use."""

import hashlib
from pathlib import Path

from ops.process import Failure, step
from ops.project import VERSIONS

CACHE = Path.home() / ".cache/airflow-etl-platform"


class Unavailable(Failure):
    """The file is neither cached nor downloadable."""


def chart(version: str | None = None, checked: bool = True) -> Path:
    """The official Airflow chart: the pinned one, or another version, which has no digest to check."""
    pin = VERSIONS["chart"]
    version = version or pin["version"]
    name = f"airflow-{version}.tgz"
    url = f"https://archive.apache.org/dist/airflow/helm-chart/{version}/{name}"
    return download(url, name, pin["sha256"] if checked and version == pin["version"] else None)


def argocd_manifest() -> Path:
    pin = VERSIONS["argocd"]
    url = f"https://raw.githubusercontent.com/argoproj/argo-cd/v{pin['version']}/manifests/core-install.yaml"
    return download(url, f"argocd-{pin['version']}-core-install.yaml", pin["sha256"])


def download(url: str, name: str, sha256: str | None) -> Path:
    path = CACHE / name
    cached = path.exists()
    content = path.read_bytes() if cached else _fetch(url, path)
    if sha256 and (found := hashlib.sha256(content).hexdigest()) != sha256:
        raise Failure(
            f"{path if cached else url} has SHA-256 {found}, not the pinned {sha256}. "
            "After a version bump, put that digest in versions.yaml, as `make lock` does for the chart. "
            "Otherwise delete the cached file."
        )
    if not cached:
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(content)
        partial.replace(path)
    return path


def _fetch(url: str, path: Path) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with step(f"Downloading {path.name}"), urlopen(url, timeout=30) as reply:
            return bytes(reply.read())
    except (OSError, HTTPException) as error:
        raise Unavailable(f"Could not download {url} ({error}). Without a network, put it at {path}.") from error
