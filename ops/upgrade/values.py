"""Our values, held against what a chart declares. Helm accepts many unknown keys in silence."""

import json
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from ops.process import Failure

Tree = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    archive: Path
    version: str
    schema: Tree

    @classmethod
    def read(cls, archive: Path) -> "Chart":
        try:
            with tarfile.open(archive) as files:
                about, schema = (files.extractfile(f"airflow/{name}") for name in ("Chart.yaml", "values.schema.json"))
                assert about and schema
                return cls(archive.resolve(), yaml.safe_load(about)["version"], json.load(schema))
        except (OSError, EOFError, KeyError, ValueError, tarfile.TarError) as error:
            reason = str(error).splitlines()[0].rstrip(":")
            raise Failure(f"{archive} is not an archive of the Airflow chart: {reason}") from error


def problems(values: Tree, chart: Chart, pinned: Chart) -> list[str]:
    return list(_problems(values, chart.schema, pinned.schema, ""))


def _problems(values: Tree, schema: Tree, pinned: Tree, prefix: str) -> Iterator[str]:
    declared = schema.get("properties", {})
    # Free-form maps declare no keys. Helm itself checks the Kubernetes types that the schema refers to.
    if not declared or isinstance(schema.get("additionalProperties"), dict):
        return
    for key, value in values.items():
        before = pinned.get("properties", {}).get(key)
        if key not in declared:
            effect = "refuses" if schema.get("additionalProperties") is False else "ignores"
            if before is not None:
                yield f"{prefix}{key} was removed, and the chart {effect} it. It was: {before.get('description', '')}"
            else:
                hint = "".join(f" Did you mean {prefix}{near}?" for near in get_close_matches(str(key), declared, 1))
                yield f"{prefix}{key} is unknown, and the chart {effect} it.{hint}"
        elif "deprecated" in (description := declared[key].get("description", "")).lower():
            yield f"{prefix}{key} is deprecated: {description}"
        elif isinstance(value, dict):
            yield from _problems(value, declared[key], before or {}, f"{prefix}{key}.")
