"""The rules that every DAG file must keep. Each violation names the file and the fix."""

import ast
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from jinja2 import TemplateError

from dagkit import EtlJob
from etl_jobs import cli
from etl_jobs.errors import UsageError
from ops.project import ROOT, SECRETS
from tests.dags.parsing import fingerprint, parse
from tests.dags.rendering import render

# What another task returns is not known here, so a command line passes if it does with any one of these.
STAND_INS = ("/landing/file.csv", "https://example.com/file.csv", "some.table", "2024-01-01", "1")
VARIABLE_IN_TEMPLATE = re.compile(r"\{[{%][^}]*\bvar\s*[.\[]")


def violations(folder):
    with tempfile.NamedTemporaryFile() as output:
        # As the DAG processor will: in another process, on another day.
        command = [sys.executable, "-m", "tests.dags.parsing", folder, output.name]
        with subprocess.Popen(command, cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": "random"}):
            bag = parse(folder)
        later = json.loads(Path(output.name).read_text())

    found = [*_file_problems(folder, bag), *_landing_problems(bag)]
    for dag in bag.dags.values():
        problems = [*_stability_problems(dag, later.get(dag.dag_id)), *_triage_problems(dag), *_job_problems(dag)]
        found += [(dag.fileloc, f"{dag.dag_id} {problem}", fix) for problem, fix in problems]
    return sorted(f"{Path(file).relative_to(folder.parent)}: {problem}. Fix: {fix}." for file, problem, fix in found)


def _file_problems(folder, bag):
    for file, error in bag.import_errors.items():
        yield file, f"does not import ({error.strip().splitlines()[-1]})", "correct that error"
    accounted_for = {*bag.import_errors, *(dag.fileloc for dag in bag.dags.values())}
    for file in folder.rglob("*.py"):
        if str(file) not in accounted_for:
            yield file, "defines no DAG", "write `with pipeline(...):`, or move shared code to dagkit/"
        if _uses_a_variable(file):
            yield file, "uses an Airflow Variable", "use a constant or a param for a setting, a Secret for a credential"


def _uses_a_variable(file):
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:
        return False  # Reported as an import error.
    for node in ast.walk(tree):
        match node:
            case ast.alias(name="Variable") | ast.Attribute(attr="Variable") | ast.Name(id="Variable"):
                return True
            case ast.Subscript(value=ast.Name(id="context" | "kwargs"), slice=ast.Constant(value="var")):
                return True
            case ast.Constant(value=str(text)) if VARIABLE_IN_TEMPLATE.search(text):
                return True
    return False


def _stability_problems(dag, later):
    try:
        now = fingerprint(dag)
    except Exception as error:
        yield f"cannot be serialised ({error})", "give DAG and operators plain values"
        return
    if later and later["start_dates"] != now["start_dates"]:
        yield "has a moving start date", "leave start_date out, or give a fixed one such as datetime(2024, 1, 1)"
    elif later != now:
        fix = "keep the clock, random values and the order of sets out of top-level code; use templates for dates"
        yield "serialises differently twice, so every parse would store a new version", fix


def _triage_problems(dag):
    if not dag.tasks:
        yield "has no task", "create its tasks inside the `with` block"
    if any((task.owner or "").strip() in ("", "airflow") for task in dag.tasks):
        yield "has no owner", 'name the team that answers for it: pipeline(..., owner="data")'
    if "to repair" not in " ".join((dag.doc_md or "").lower().split()):
        yield "has no triage note", 'tell on-call what to do in the file\'s docstring: "To repair, start a new run."'


def _jobs(dag):
    """Each job's task, Secrets and arguments. A mapped job counts once for each command line written in the file."""
    for task in dag.tasks:
        if isinstance(task, EtlJob):
            yield task, task.secret_names, task.arguments
        elif task.is_mapped and isinstance(task.operator_class, type) and issubclass(task.operator_class, EtlJob):
            expanded = task.expand_input.value
            each = expanded.get("arguments") if isinstance(expanded, dict) else None
            for arguments in each if isinstance(each, list) else [task.partial_kwargs.get("arguments")]:
                yield task, task.partial_kwargs.get("secrets", ()), arguments


def _job_problems(dag):
    for task, secrets, arguments in _jobs(dag):
        for name in secrets:
            if name not in SECRETS["jobs"]:
                fix = "list it and its keys under `jobs` in secrets.yaml, from which every environment is built"
                yield f"gives {task.task_id} the Secret {name}, which no environment provides to jobs", fix
        if isinstance(arguments, list | tuple):
            for problem, fix in _command_line_problems(task, arguments):
                yield f"gives {task.task_id} {problem}", fix


def _command_line_problems(task, arguments):
    refusals = []
    for stand_in in STAND_INS:
        try:
            words = render(task, arguments, stand_in)
        except (TemplateError, ValueError) as error:
            fix = "check the names; for dates use run_time() or interval(), as a manual run has no ds or logical_date"
            yield f"a template that does not render ({error})", fix
            return
        try:
            cli.parse(words)
            break
        except UsageError as error:
            refusals.append(error)
    else:
        yield f"arguments that etl-jobs rejects: {refusals[0]}", "correct them; docs/jobs.md lists the options"
    for file in (word.partition(":")[0] for word in words if word.startswith("warehouse/")):
        if not (ROOT / file).is_file():
            yield f"the file {file}, which does not exist", "create it, or correct the path"


def _landing_problems(bag):
    writers = {}
    for _, dag in sorted(bag.dags.items()):
        for task, _, arguments in _jobs(dag):
            command_line = " ".join(map(str, arguments)) if isinstance(arguments, list | tuple) else ""
            for name in re.findall(r"--out \{\{ landing\('([^']+)'", command_line):
                writer = f"{dag.dag_id}.{task.task_id}"
                if name in writers:
                    yield dag.fileloc, f"{writer} overwrites {name} of {writers[name]}", "give landing() another name"
                writers.setdefault(name, writer)
