"""A job that stays in its transaction until the test lets it commit, and counts its starts and its commits."""

from contextlib import suppress

from ops.airflow_api import ApiDown
from tests.cluster import eventually, job_pods, warehouse

DAG = '''"""Runs until a drill lets it finish. Fetches the present: to repair, start a new run."""

from dagkit import EtlJob, pipeline

with pipeline("held", owner="drills", description="first"):
    EtlJob("work", ["sql", "warehouse/queries/held.sql"], secrets=["warehouse"])
'''
# Sequences are seen across transactions, and survive a rollback.
SQL = """
DO $$ BEGIN
    INSERT INTO held.commits VALUES (nextval('held.starts'));
    WHILE NOT (SELECT is_called FROM held.gate) LOOP PERFORM pg_sleep(0.5); END LOOP;
END $$;
"""


def add_to(checkout):
    checkout.write("dags/held.py", DAG)
    checkout.write("warehouse/queries/held.sql", SQL)


def await_dag(api, description="first"):
    def parsed():
        with suppress(ApiDown):
            return (api.find("dags", "held") or {}).get("description") == description

    eventually(parsed, f"the DAG described as {description}", timeout=180)


def start(api, run_id):
    """Return the uid of the job's pod, once it is in its transaction."""
    warehouse("DROP SCHEMA IF EXISTS held CASCADE; CREATE SCHEMA held")
    warehouse("CREATE SEQUENCE held.starts; CREATE SEQUENCE held.gate; CREATE TABLE held.commits (start int)")
    await_dag(api)
    api.post("dags", "held", "dagRuns", dag_run_id=run_id, logical_date=None)
    eventually(lambda: warehouse("SELECT is_called FROM held.starts") == [["t"]], "the job to start")
    return pod_uid()


def pod_uid():
    (pod,) = (pod for pod in job_pods() if pod["metadata"]["labels"]["dag_id"] == "held")
    return pod["metadata"]["uid"]


def finishes_once(api, run_id):
    warehouse("SELECT nextval('held.gate')")

    def final_state():
        with suppress(ApiDown):
            state = api.get("dags", "held", "dagRuns", run_id)["state"]
            return state in ("success", "failed") and state

    assert eventually(final_state, "the run to end", timeout=400, interval=2) == "success"
    assert warehouse("SELECT start, last_value FROM held.commits, held.starts") == [["1", "1"]]
