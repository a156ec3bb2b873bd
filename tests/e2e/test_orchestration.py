"""Backfills, waiting and repairing on kind. The chain_* DAGs are in dags/waiting_chain.py."""

from datetime import datetime

import pytest

from tests.cluster import eventually, job_pods, make, warehouse, worker_pods

HOURS = {"chain_parent": 5, "chain_child": 7, "chain_grandchild": 9}
RIDERSHIP = """
SELECT use_ymd, count(*), md5(string_agg(rides::text, '' ORDER BY rides::text))
FROM raw_data.subway_ridership AS rides
WHERE use_ymd BETWEEN '2024-02-28' AND '2024-03-04'
GROUP BY 1 ORDER BY 1
"""
LOADS = "SELECT count(*) FROM etl.loads WHERE table_name = 'raw_data.subway_ridership'"


class Chain:
    """Each run is named after its day of March 2024."""

    def __init__(self, api):
        self.api = api
        for dag_id in HOURS:
            eventually(lambda dag_id=dag_id: api.find("dags", dag_id), f"{dag_id} to be parsed")
            api.patch("dags", dag_id, is_paused=False)
            for run in list(api.items("dags", dag_id, "dagRuns")):
                if run["state"] == "running":
                    api.patch("dags", dag_id, "dagRuns", run["dag_run_id"], state="success")
                api.request("DELETE", "dags", dag_id, "dagRuns", run["dag_run_id"])

    def start(self, dag_id, day, **conf):
        logical_date = f"2024-03-{day:02}T{HOURS[dag_id]:02}:00:00+09:00"
        self.api.post("dags", dag_id, "dagRuns", dag_run_id=f"day{day}", logical_date=logical_date, conf=conf)

    def task(self, dag_id, day):
        task_id = "work" if dag_id == "chain_parent" else "wait"
        return self.api.get("dags", dag_id, "dagRuns", f"day{day}", "taskInstances", task_id)

    def run(self, dag_id, day):
        return self.api.get("dags", dag_id, "dagRuns", f"day{day}")

    def log(self, dag_id, day):
        return str(self.api.log(self.task(dag_id, day)))

    def await_task(self, dag_id, day, state):
        eventually(lambda: self.task(dag_id, day)["state"] == state, f"{dag_id} of day {day} to be {state}")

    def await_run(self, dag_id, day, state):
        eventually(lambda: self.run(dag_id, day)["state"] == state, f"{dag_id} of day {day} to be {state}")


@pytest.fixture
def chain(api):
    return Chain(api)


def live_task_pods():
    """Failed pods of earlier tests are kept for a while, and hold nothing."""
    return [pod for pod in worker_pods() + job_pods() if pod["status"]["phase"] not in ("Succeeded", "Failed")]


def test_a_backfill_run_twice_leaves_the_same_table():
    days = {"DAG": "seoul_subway", "FROM": "2024-03-01", "TO": "2024-03-03"}
    assert "(3 of 3 runs)" in make("backfill", **days).stdout
    first, [[loads]] = warehouse(RIDERSHIP), warehouse(LOADS)
    assert [row[0] for row in first] == ["2024-03-01", "2024-03-02", "2024-03-03"]

    make("backfill", **days)
    assert warehouse(RIDERSHIP) == first
    assert warehouse(LOADS) == [[str(int(loads) + 3)]]


def test_a_pipeline_that_fetches_the_present_is_not_backfilled():
    refusal = make("backfill", DAG="weather_forecast", FROM="2024-03-01", TO="2024-03-03", check=False)
    assert refusal.returncode != 0
    assert "fetches the present" in refusal.stdout


def test_the_sensor_waits_with_no_pod_and_then_passes(chain):
    chain.start("chain_child", 10)
    chain.await_task("chain_child", 10, "deferred")
    eventually(lambda: not live_task_pods(), "the task pods to end", timeout=60)
    eventually(lambda: "Still waiting: chain_parent.work has no run" in chain.log("chain_child", 10), "the log")
    assert chain.task("chain_child", 10)["state"] == "deferred"
    assert not live_task_pods()

    chain.start("chain_parent", 10)
    chain.await_run("chain_child", 10, "success")


def test_a_failure_spreads_at_once_and_rerun_repairs_only_that_day(chain):
    waiters = [("chain_child", 1), ("chain_child", 2), ("chain_grandchild", 1)]
    for waiter in waiters:
        chain.start(*waiter)
    for waiter in waiters:
        chain.await_task(*waiter, "deferred")
    for day in (1, 2):
        chain.start("chain_parent", day, fail_once=True)
    for waiter in waiters:
        chain.await_run(*waiter, "failed")
    for day in (1, 2):
        failed, noticed = (chain.task(dag_id, day)["end_date"] for dag_id in ("chain_parent", "chain_child"))
        assert 0 < (datetime.fromisoformat(noticed) - datetime.fromisoformat(failed)).total_seconds() < 30
        assert f"chain_parent.work has state failed in run day{day}" in chain.log("chain_child", day)

    assert make("rerun", DAG="chain_parent", RUN="day1", DRY_RUN=1).stdout.splitlines()[-4:] == [
        "Would clear:",
        "  chain_parent day1: work",
        "  chain_child day1: use, wait",
        "  chain_grandchild day1: use, wait",
    ]
    assert chain.task("chain_parent", 1)["state"] == "failed"

    other_day = [chain.run(dag_id, 2) for dag_id in ("chain_parent", "chain_child")]
    make("rerun", DAG="chain_parent", RUN="day1")
    assert [chain.run(dag_id, 1)["state"] for dag_id in HOURS] == ["success"] * 3
    assert [chain.run(dag_id, 2) for dag_id in ("chain_parent", "chain_child")] == other_day


def test_the_daily_report_is_built_and_published(api):
    make("run", DAG="daily_report")
    [summary] = warehouse(
        "SELECT report_date, total_cases, max_temp FROM analytics.daily_summary ORDER BY report_date DESC LIMIT 1"
    )
    assert all(summary)

    [report] = api.get("dags", "daily_report", "dagRuns", order_by="-run_after", limit=1)["dag_runs"]
    export = ("dags", "publish_report", "dagRuns", f"daily_report__{report['dag_run_id']}", "taskInstances", "export")
    [[days]] = warehouse("SELECT count(*) FROM analytics.daily_summary")
    assert api.get(*export, "xcomEntries", "rows", deserialize=True)["value"] == int(days)
