"""The checks of `make upgrade-check`, in the order in which they are printed."""

import difflib
import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from ops import downloads, helmfile
from ops.kube import Cluster
from ops.process import Failure
from ops.project import KUBECONFIG, VERSIONS
from ops.release import environments
from ops.release.files import Manifest, as_files
from ops.release.render import render, state_values
from ops.upgrade.installation import Installation, Revisions, deployed_revisions, installed
from ops.upgrade.values import Chart, problems


@dataclass(frozen=True)
class Finding:
    title: str
    text: str
    blocks: bool = False


def findings(chart: Chart, airflow: str, environment: str, cluster: Cluster) -> Iterator[Finding]:
    pinned = Chart.read(downloads.chart())
    states = {name: state_values(name, chart.archive) | {"airflow": airflow} for name in environments.NAMES}
    yield _values(states, chart, pinned)
    try:
        renders = {name: render(name, state) for name, state in states.items()}
    except Failure as failure:
        yield Finding("Rendering", failure.message, blocks=True)
    else:
        yield _diff(environment, renders[environment])
        yield _dry_run(cluster, renders[environment])
    try:
        with installed(airflow) as candidate:
            yield _database(candidate, cluster)
            yield _dags(candidate)
    except Failure as failure:
        yield Finding(f"Airflow {airflow}", failure.message, blocks=True)


def our_values(environment: str, state: dict[str, Any]) -> dict[str, Any]:
    """What helmfile hands to the official chart."""
    with tempfile.NamedTemporaryFile() as file:
        output = ("--output-file-template", file.name)
        helmfile.helmfile(environment, state, "--selector", "name=airflow", "write-values", *output)
        return dict(yaml.safe_load(Path(file.name).read_bytes()))


def _values(states: dict[str, dict[str, Any]], chart: Chart, pinned: Chart) -> Finding:
    places: dict[str, list[str]] = {}
    for environment, state in states.items():
        for problem in problems(our_values(environment, state), chart, pinned):
            places.setdefault(problem, []).append(environment)
    lines = [f"[{', '.join(where)}] {problem}" for problem, where in places.items()]
    return Finding("Values", "\n".join(lines) or "None is removed, deprecated or ignored.", blocks=bool(lines))


def _diff(environment: str, manifests: list[Manifest]) -> Finding:
    title, after = f"Rendered diff ({environment})", as_files(manifests)
    try:
        before = as_files(render(environment))
    except Failure:
        return Finding(title, "The values no longer render with the pinned chart. After the bump, see `make diff`.")
    lines = [
        line
        for path in sorted(before | after)
        for line in difflib.unified_diff(_lines(before, path), _lines(after, path), path, path, n=2, lineterm="")
    ]
    return Finding(title, "\n".join(lines) or "No change.")


def _lines(files: dict[str, str], path: str) -> list[str]:
    """Without the label that names the chart's version, which would put every object in the diff."""
    return [line for line in files.get(path, "").splitlines() if not line.lstrip().startswith("chart: airflow-")]


def _dry_run(cluster: Cluster, manifests: list[Manifest]) -> Finding:
    title = "Server-side dry run"
    if cluster.is_local and not KUBECONFIG.exists():
        return Finding(title, "Not run: there is no local cluster, and no CONTEXT was given.")
    try:
        cluster.get("/version")
    except Failure as failure:
        return Finding(title, f"Not run: {failure.message}", blocks=not cluster.is_local)
    done = dry_run(cluster, manifests)
    # A refusal of an immutable field quotes the whole of it.
    lines = [line if len(line) < 400 else f"{line[:200]} … {line[-200:]}" for line in done.stderr.splitlines()]
    if not done.returncode:
        lines.append(f"{cluster.context} accepts all {len(manifests)} objects.")
    return Finding(title, "\n".join(lines), blocks=bool(done.returncode))


def dry_run(cluster: Cluster, manifests: list[Manifest]) -> subprocess.CompletedProcess[str]:
    """Refusals and warnings are on standard error."""
    options = ("--server-side", "--field-manager=upgrade-check", "--force-conflicts", "--dry-run=server")
    command = cluster.kubectl_command("apply", *options, "--filename", "-")
    everything = json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
    return subprocess.run(command, input=everything, capture_output=True, text=True)


def _database(candidate: Installation, cluster: Cluster) -> Finding:
    """Against the deployed Airflow where there is one, since versions.yaml may have been edited already."""
    try:
        baseline, before = f"the Airflow on {cluster.context}", deployed_revisions(cluster)
    except Failure:
        with installed(VERSIONS["airflow"]) as pinned:
            baseline, before = f"the pinned Airflow {pinned.version}, as no deployed one answered", pinned.revisions()
    finding = schema_change(before, candidate.revisions())
    return replace(finding, text=f"{finding.text}\nCompared with {baseline}.")


def schema_change(before: Revisions, candidate: Revisions) -> Finding:
    steps = []
    for table, known in candidate.items():
        if table not in before:
            steps.append(f"{table} is new")
        elif (current := before[table][0]) not in known:
            text = f"This is a downgrade: it does not know revision {current} of {table}."
            return Finding("Database", f"{text} It takes a restore; see docs/upgrading.md.", blocks=True)
        elif count := known.index(current):
            steps.append(f"{table} goes from {current} to {known[0]} in {count} steps")
    if not steps:
        return Finding("Database", "Will not migrate: the schema is the same.")
    return Finding("Database", f"Will migrate, after a backup: {'; '.join(steps)}. Going back then takes a restore.")


def _dags(candidate: Installation) -> Finding:
    dags, errors = candidate.import_dags()
    if errors or not dags:
        lines = [f"{Path(path).name}: {error.strip().splitlines()[-1]}" for path, error in errors.items()]
        return Finding("DAGs", "\n".join(lines) or "No DAG was found.", blocks=True)
    return Finding("DAGs", f"All {len(dags)} import on Airflow {candidate.version}.")
