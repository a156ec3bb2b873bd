"""The clean-up CronJobs, each run now as it would be on its schedule."""

import json
import secrets

import pytest

from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE
from tests.cluster import eventually, metadata

pytestmark = pytest.mark.together

PLANT = "mkdir -p drill/{old,new}; touch -d '31 days ago' drill/old/file; touch -d '29 days ago' drill/new/file"


def run_now(platform, namespace, cron_job, script=None, replace=("", "")):
    """Whether a Job made from the CronJob passed, and its log. A `script` borrows its pod for something else."""
    name = f"{cron_job}-drill-{secrets.token_hex(2)}"
    template = platform.kubectl(f"create job {name} --from cronjob/{cron_job} -n {namespace} --dry-run=client -o json")
    job = json.loads(template.replace(*replace))
    job["spec"]["backoffLimit"] = 0
    if script:
        job["spec"]["template"]["spec"]["containers"][0]["command"] = ["bash", "-ec", f"cd /data; {script}"]
        job["spec"]["ttlSecondsAfterFinished"] = 60
        del job["metadata"]["ownerReferences"]
    path = f"/apis/batch/v1/namespaces/{namespace}/jobs"
    platform.cluster.request("POST", path, job)

    def outcome():
        conditions = platform.cluster.get(f"{path}/{name}")["status"].get("conditions", ())
        return {"Complete", "Failed"} & {condition["type"] for condition in conditions}

    passed = eventually(outcome, name, timeout=180) == {"Complete"}
    platform.printed.append(log := platform.kubectl(f"logs job/{name} -n {namespace} --tail -1"))
    return passed, log


@pytest.mark.parametrize(
    ("namespace", "cron_job"), [(AIRFLOW_NAMESPACE, "logs-cleanup"), (JOBS_NAMESPACE, "landing-cleanup")]
)
def test_old_files_go_and_recent_ones_stay(platform, namespace, cron_job):
    assert run_now(platform, namespace, cron_job, PLANT)[0]
    assert run_now(platform, namespace, cron_job)[0]
    assert run_now(platform, namespace, cron_job, "find drill -type f; rm -r drill") == (True, "drill/new/file\n")


def test_old_metadata_goes_recent_stays_and_a_failure_shows(platform):
    def clean():
        passed, log = run_now(platform, AIRFLOW_NAMESPACE, "airflow-database-cleanup")
        [line] = [
            line for line in platform.make("status").splitlines() if line.startswith("  airflow-database-cleanup")
        ]
        assert ("FAILED" not in line) == passed, line
        return passed, log

    old, recent = platform.start("load", platform.table()), platform.start("load", platform.table())
    old.passes()
    recent.passes()
    for table, column in ("dag_run", "start_date"), ("task_instance", "start_date"), ("xcom", "timestamp"):
        metadata(f"UPDATE {table} SET {column} = now() - interval '91 days' WHERE run_id = '{old.id}'")

    metadata(f"""CREATE TABLE drill_blocker (run integer REFERENCES dag_run (id));
                 INSERT INTO drill_blocker SELECT id FROM dag_run WHERE run_id = '{old.id}'""")
    try:
        assert not clean()[0]
    finally:
        metadata("DROP TABLE drill_blocker")
    passed, log = clean()
    assert passed, log
    for table in "dag_run", "task_instance", "xcom":
        assert metadata(f"SELECT DISTINCT run_id FROM {table} WHERE run_id IN ('{old.id}', '{recent.id}')") == [
            [recent.id]
        ]
    assert metadata(r"SELECT tablename FROM pg_tables WHERE tablename LIKE '\_airflow\_deleted%'") == []


def test_finished_pods_go_from_both_namespaces_once_they_are_old_enough(platform):
    # With its worker dead and a retry still far off, nothing but the clean-up will come for either pod.
    run, table = platform.load_under_way("abandoned_load")
    paths = [run.pod_path(role) for role in ("worker", "job")]
    run.kill("worker")
    table.release()
    eventually(lambda: not (run.pod("worker") or run.pod("job")), "both pods to finish")

    assert run_now(platform, AIRFLOW_NAMESPACE, "airflow-cleanup")[0]
    assert all(map(platform.cluster.find, paths))
    assert run_now(
        platform, AIRFLOW_NAMESPACE, "airflow-cleanup", replace=("completed-minutes 60", "completed-minutes 0")
    )[0]
    eventually(lambda: not any(map(platform.cluster.find, paths)), "both pods to go", timeout=30)
    platform.api.patch("dags", run.dag_id, "dagRuns", run.id, state="success")
