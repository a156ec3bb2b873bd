import copy
import dataclasses

import pytest
from click.testing import CliRunner

from ops.commands.upgrade_check import main
from ops.upgrade.report import schema_change
from ops.upgrade.values import Chart, problems


@pytest.fixture(scope="module")
def chart(chart_archive):
    return Chart.read(chart_archive)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"exector": "x"}, "exector is unknown, and the chart ignores it. Did you mean executor?"),
        ({"scheduler": {"replica": 2}}, "scheduler.replica is unknown, and the chart refuses it"),
        ({"workers": {"kubernetes": {"resource": {}}}}, "Did you mean workers.kubernetes.resources?"),
        ({"workers": {"resources": {}}}, "workers.resources is deprecated"),
    ],
)
def test_a_wrong_key_is_named(chart, values, message):
    (problem,) = problems(values, chart, chart)
    assert message in problem


def test_free_form_keys_pass(chart):
    values = {"config": {"any": {"thing": 1}}, "labels": {"team": "data"}, "scheduler": {"nodeSelector": {"a": "b"}}}
    assert problems(values, chart, chart) == []


def test_a_removed_key_is_told_from_a_misspelt_one(chart):
    newer = dataclasses.replace(chart, schema=copy.deepcopy(chart.schema))
    del newer.schema["properties"]["executor"]
    (problem,) = problems({"executor": "KubernetesExecutor"}, newer, chart)
    assert problem.startswith("executor was removed")


@pytest.mark.parametrize(
    ("candidate", "message", "blocks"),
    [
        ({"core": ["b", "a"], "fab": ["x"]}, "Will not migrate", False),
        ({"core": ["d", "c", "b", "a"], "fab": ["x"]}, "core goes from b to d in 2 steps", False),
        ({"core": ["b", "a"], "fab": ["y", "x"]}, "fab goes from x to y", False),
        ({"core": ["a"], "fab": ["x"]}, "This is a downgrade", True),
    ],
)
def test_whether_the_database_will_migrate(candidate, message, blocks):
    finding = schema_change({"core": ["b", "a"], "fab": ["x"]}, candidate)
    assert message in finding.text
    assert finding.blocks == blocks


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--chart", "../latest"], "is neither"),
        (["--chart", __file__], "is not an archive of the Airflow chart"),
        (["--airflow", "3.3.2\nrequests"], "AIRFLOW must be a version"),
    ],
)
def test_a_bad_argument_is_refused(arguments, message):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 1
    assert message in result.output
