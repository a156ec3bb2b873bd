"""docs/upgrading.md, from the release before a schema change to the pinned one and back. The tests run in order."""

import re

import pytest

from ops.project import VERSIONS
from tests.cluster import metadata
from tests.drills.gitops import held_job

pytestmark = pytest.mark.usefixtures("cluster")

OLD_CHART, OLD_AIRFLOW = "1.21.0", "3.2.2"
CHART, AIRFLOW = VERSIONS["chart"]["version"], VERSIONS["airflow"]


@pytest.fixture(scope="module")
def before_deploying(checkout):
    checkout.set_value("versions.yaml", "airflow", OLD_AIRFLOW)
    checkout.set_value("versions.yaml", "chart.version", OLD_CHART)
    checkout.make("lock")
    checkout.commit("Go back to the older versions")


def backups(checkout, kind):
    return re.findall(rf"{kind}-\w+\.tar", checkout.make("restore").stdout)


def release_a_revert(checkout, **options):
    checkout.git("revert", "--no-edit", "HEAD")
    return checkout.make("release", ENV="local", timeout=1800, **options)


def history(api):
    tasks = api.task_instances("name_gender", order_by="start_date")
    return [
        (task["id"], task["state"], [line["event"] for line in api.log(task) if "[job]" in line["event"]])
        for task in tasks
    ]


def test_the_check_foresees_the_migration(checkout):
    report = checkout.make("upgrade-check", CHART=CHART, AIRFLOW=AIRFLOW, check=False).stdout
    assert "Will migrate, after a backup" in report
    assert f"import on Airflow {AIRFLOW}" in report
    assert "accepts all" in report
    assert checkout.git("status", "--porcelain") == ""


def test_an_upgrade_keeps_history_and_logs_and_a_job_in_flight_commits_once(checkout, api):
    held_job.await_dag(api)
    assert api.get("version")["version"] == OLD_AIRFLOW
    checkout.make("run", DAG="name_gender")
    before, schema = history(api), metadata("TABLE alembic_version")
    assert before and all(state == "success" and lines for _, state, lines in before)
    job = held_job.start(api, "during-an-upgrade")

    release_a_revert(checkout)

    assert held_job.pod_uid() == job
    held_job.finishes_once(api, "during-an-upgrade")
    assert api.get("version")["version"] == AIRFLOW
    assert metadata("TABLE alembic_version") != schema
    assert history(api) == before
    checkout.make("run", DAG="hello_world")


def test_a_downgrade_without_a_restore_is_refused_with_the_steps(checkout, api):
    refused = release_a_revert(checkout, check=False)
    assert refused.returncode
    assert f"Refusing to deploy Airflow {OLD_AIRFLOW}" in refused.stdout
    assert "make restore FILE=" in refused.stdout
    assert api.get("version")["version"] == AIRFLOW


def test_after_the_restore_a_pipeline_runs_on_the_old_version(checkout, api):
    before = history(api)
    (backup,) = backups(checkout, "before-migration")
    checkout.make("restore", FILE=backup, YES=1)
    checkout.make("release", ENV="local")

    held_job.await_dag(api)
    assert api.get("version")["version"] == OLD_AIRFLOW
    assert history(api) == before
    assert metadata("SELECT count(*) FROM dag_run WHERE dag_id = 'hello_world'") == [["0"]]
    checkout.make("run", DAG="name_gender")


def test_restoring_first_and_reverting_second_works_too(checkout, api):
    """Here it undoes the rollback, with the backup that the restore took."""
    (backup,) = backups(checkout, "before-restore")
    assert "revert the upgrade in git" in checkout.make("restore", FILE=backup, YES=1).stdout
    release_a_revert(checkout)

    held_job.await_dag(api)
    assert api.get("version")["version"] == AIRFLOW
    assert metadata("SELECT state FROM dag_run WHERE dag_id = 'hello_world'") == [["success"]]
