from dataclasses import replace

from ops.oncall.status import status
from ops.project import CLUSTER_NAME
from tests.ops.oncall.fakes import FakeCluster, ago
from tests.pod_causes.pods import STEP, ended, running


def words(screen):
    return [" ".join(line.split()) for line in screen.splitlines()]


def table(name, number):
    event = {"id": number, "timestamp": ago(180), "extra": {"rows": 1191}}
    return {"name": name, "last_asset_event": event}


def clean_up_job(name, outcome, minutes_ago):
    metadata = {"name": name, "namespace": "airflow", "ownerReferences": [{"name": "clean-logs"}]}
    return {"metadata": metadata, "status": {"conditions": [{"type": outcome, "lastTransitionTime": ago(minutes_ago)}]}}


def test_the_screen_shows_each_part_of_the_platform(cluster, airflow):
    scheduler = {
        "metadata": {"namespace": "airflow", "labels": {"component": "scheduler"}},
        "status": {"phase": "Running", "containerStatuses": [{"name": "scheduler", "ready": True, "restartCount": 2}]},
    }
    cluster.objects["pods"] = [scheduler, running("worker"), running("job"), ended(1, role="worker")]
    cluster.objects["cronjobs"] = [{"metadata": {"name": "clean-logs", "namespace": "airflow"}, "spec": {}}]
    cluster.objects["jobs"] = [clean_up_job("late", "Failed", 10), clean_up_job("early", "Complete", 70)]
    cluster.alerts = [{"received_at": ago(4), "payload": {"text": "a.b failed. &lt;x&gt;\nLog: ..."}}]
    airflow.add_task("running")
    airflow.add_task("failed", replace(STEP, task_id="extract"))
    airflow.assets = [table("raw_data.sales", 1)]
    airflow.import_errors = [{"filename": "new.py"}]
    assert {
        "scheduler ok 1 of 1 ready; 2 restarts",
        "triggerer DOWN 0 of 0 ready",
        "IMPORT ERROR in new.py",
        f"clean-logs FAILED 10 min ago: kubectl --context kind-{CLUSTER_NAME} -n airflow logs job/late",
        f"sales.load running 5 min {STEP.run_id}",
        f"sales.extract failed 5 min ago {STEP.run_id}",
        "raw_data.sales 3 h ago rows: 1,191",
        "4 min ago a.b failed. <x>",
        "Task pods: 1 worker, 1 job (0 pending); 1 finished",
    } <= set(words(status(cluster, airflow)))


def test_300_dags_fit_one_screen_and_a_few_requests(cluster, airflow):
    for number in range(300):
        airflow.add_task("queued", replace(STEP, dag_id=f"a{number}"))
        airflow.add_task("failed", replace(STEP, dag_id=f"b{number}"))
        airflow.assets.append(table(f"raw_data.t{number}", number))
    screen = words(status(cluster, airflow))
    assert len(screen) <= 50
    assert "and 295 more" in screen
    assert airflow.requests <= 10


def test_the_cluster_still_shows_while_the_api_is_down(airflow):
    airflow.is_down = True
    screen = status(FakeCluster("prod"), airflow)
    assert "unknown: Airflow's API does not answer" in screen
    assert "Task pods: 0 worker" in screen
    assert "alerts" not in screen
