"""Objects as files: one each, in a stable form that diffs well."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from ops.process import Failure

Manifest = dict[str, Any]
HEADER = "# Written by `make render`. Change the source, not this file.\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def analyze_scalar(self, scalar: str) -> Any:
        """PyYAML would put a text on one line if any of its lines ends in a space, as one in airflow.cfg does."""
        analysis = super().analyze_scalar(scalar)
        trimmed = "\n".join(line.rstrip(" ") for line in scalar.split("\n"))
        analysis.allow_block = super().analyze_scalar(trimmed).allow_block
        return analysis


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    """Embedded files, such as the worker pod template, stay one line a line."""
    if "\n" not in text:
        return dumper.represent_str(text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style="|")


_Dumper.add_representer(str, _text)


def as_files(manifests: Iterable[Manifest]) -> dict[str, str]:
    files = {}
    for manifest in manifests:
        metadata = manifest["metadata"]
        path = f"{metadata.get('namespace', 'cluster')}/{manifest['kind'].lower()}-{metadata['name']}.yaml"
        if path in files:
            raise Failure(f"Two charts render {path}.")
        files[path] = HEADER + yaml.dump(manifest, Dumper=_Dumper, width=1_000_000)
    return dict(sorted(files.items()))


def write(files: Mapping[str, str], folder: Path) -> None:
    """Make the folder hold exactly these files. It must be new, empty or an earlier render."""
    if folder.exists() and not folder.is_dir():
        raise Failure(f"{folder} is not a folder.")
    earlier = [path for path in folder.rglob("*") if not path.is_dir()]
    for path in earlier:
        if path.suffix != ".yaml" or not path.read_bytes().startswith(HEADER.encode()):
            raise Failure(f"{folder} holds {path.relative_to(folder)}, which no render wrote. Name another folder.")
    for path in earlier:
        path.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
