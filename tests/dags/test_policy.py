import pytest

from ops.project import ROOT
from tests.dags.policy import violations

HEADER = """
import random
from datetime import date, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

from dagkit import EtlJob, landing, pipeline
"""
STEP = 'BashOperator(task_id="step", bash_command="true")'
LOAD = '"load", "names.csv", "--table", "raw_data.names"'


def source(body=STEP, options='owner="data"', note="To repair, start a new run.", make="pipeline"):
    return f'"""{note}"""\n{HEADER}\nwith {make}("NAME", {options}):\n    {body}\n'


def bash(command):
    return source(f'BashOperator(task_id="step", bash_command={command})')


def job(arguments, secrets='"warehouse"'):
    return source(f'EtlJob("step", [{arguments}], secrets=[{secrets}])')


BAD = {
    "syntax": (source("if"), "does not import (SyntaxError"),
    "missing_module": (source("import no_such_module"), "No module named 'no_such_module'"),
    "no_dag": (HEADER, "defines no DAG"),
    "no_task": (source("pass"), "has no task"),
    "starts_now": (source(options='owner="data", start_date=datetime.now()'), "moving start date"),
    "starts_this_year": (source(options='owner="x", start_date=datetime(date.today().year, 1, 1)'), "moving start"),
    "task_starts_now": (bash('"true", start_date=datetime.now() - timedelta(days=1)'), "moving start date"),
    "default_owner": (source(options="doc_md=__doc__", make="DAG"), "has no owner"),
    "blank_owner": (source(options='owner=" "'), "has no owner"),
    "no_note": (source(note="Loads names."), "has no triage note"),
    "variable": (source(f"from airflow.sdk import Variable as V; {STEP}"), "uses an Airflow Variable"),
    "variable_in_template": (bash('"echo {{ var.value.key }}"'), "uses an Airflow Variable"),
    "random_value": (bash('f"echo {random.random()}"'), "serialises differently twice"),
    "todays_date": (bash('f"echo {date.today()}"'), "serialises differently twice"),
    "set_order": (bash('" ".join(set("abcdefghijklmnopqrstuvwxyz"))'), "serialises differently twice"),
    "unknown_option": (job(f'{LOAD}, "--mod", "append"'), "unrecognized arguments: --mod"),
    "upsert_without_key": (job(f'{LOAD}, "--mode", "upsert"'), "--key"),
    "mapped_job": (source('EtlJob.partial(task_id="step").expand(arguments=[["laod"]])'), "etl-jobs rejects"),
    "needs_logical_date": (job('"load", "{{ ds }}.csv", "--table", "a.b"'), "'ds' is undefined"),
    "needs_interval": (job('"load", "{{ interval().start }}", "--table", "a.b"'), "has no data interval"),
    "missing_file": (job(f'{LOAD}, "--ddl", "warehouse/tables/absent.sql"'), "absent.sql, which does not exist"),
    "unknown_secret": (job(LOAD, '"no-such-secret"'), "the Secret no-such-secret"),
    "control_plane_secret": (job(LOAD, '"airflow-metadata"'), "the Secret airflow-metadata"),
    "shares_a_file": (
        source('[EtlJob(step, ["seoul", "X", "--out", landing("x.csv")]) for step in ("one", "two")]'),
        "overwrites x.csv",
    ),
}


def test_every_dag_file_keeps_the_rules():
    if found := violations(ROOT / "dags"):
        pytest.fail("\n".join(found), pytrace=False)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy") / "dags"
    folder.mkdir()
    for name, (text, _) in (BAD | {"good": (job(LOAD), None)}).items():
        (folder / f"{name}.py").write_text(text.replace("NAME", name))
    return violations(folder)


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_one_message_with_its_name_and_the_fix(found, name):
    [message] = [line for line in found if line.startswith(f"dags/{name}.py: ")]
    assert BAD[name][1] in message
    assert ". Fix: " in message


def test_a_good_file_among_bad_ones_gets_none(found):
    assert not [line for line in found if line.startswith("dags/good.py")]
