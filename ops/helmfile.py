"""Calling the pinned helmfile with what it cannot work out itself: the images' tags and the checked chart."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ops import downloads
from ops.images import Image
from ops.process import run
from ops.project import KUBECONFIG, LOCAL, ROOT
from ops.tools import tool

# Helm reads none of the user's own settings, plugins or clusters.
ENV = {
    "KUBECONFIG": str(KUBECONFIG),
    "HELMFILE_UPGRADE_NOTICE_DISABLED": "1",
    **{f"HELM_{kind}_HOME": str(LOCAL / "helm" / kind.lower()) for kind in ("CACHE", "CONFIG", "DATA")},
}


def state_values(images: Mapping[str, Image], chart: Path | None = None) -> dict[str, Any]:
    built = {key: {"repository": image.repository, "tag": image.tag} for key, image in images.items()}
    return {"built": built, "chartArchive": str(chart or downloads.chart())}


@contextmanager
def command(environment: str, values: Mapping[str, Any], *arguments: str) -> Iterator[list[str]]:
    """The command line, to run with ENV. `values` override the environment's own."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as overrides:
        json.dump(values, overrides)
        overrides.flush()
        yield [
            *(str(tool("helmfile")), "--file", str(ROOT / "helmfile.yaml"), "--helm-binary", str(tool("helm"))),
            *("--environment", environment, "--state-values-file", overrides.name, *arguments),
        ]


def helmfile(environment: str, values: Mapping[str, Any], *arguments: str) -> str:
    with command(environment, values, *arguments) as words:
        return run(*words, env=ENV)
