"""When `make up` gives up on one of the platform's pods."""

from unittest.mock import Mock

import pytest

from ops.local import startup
from ops.process import Failure
from pod_causes import explain

CRASHED = {"terminated": {"exitCode": 1, "reason": "Error"}}
BACKING_OFF = {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 40s"}}


@pytest.fixture(autouse=True)
def no_patience(monkeypatch):
    monkeypatch.setattr(startup, "PATIENCE_SECONDS", -1)


def pod(name, state, restarts=5, tier="airflow"):
    metadata = {"name": name, "namespace": "airflow", "uid": name, "creationTimestamp": "", "labels": {"tier": tier}}
    container = {"name": name, "state": state, "lastState": CRASHED, "restartCount": restarts}
    return {"metadata": metadata, "status": {"phase": "Running", "containerStatuses": [container]}}


def news_of(*pods):
    cluster = Mock(get=lambda *_, **__: {"items": pods}, stream=lambda *_, **__: ["no such table"], explain=explain)
    return startup.Startup(cluster, ["airflow"]).news()


def test_a_crash_loop_is_reported_with_its_last_lines():
    with pytest.raises(Failure, match=r"(?s)api will not start.*status 1.*no such table"):
        news_of(pod("api", BACKING_OFF))


def test_a_restart_that_lacks_its_secret_is_reported():
    stuck = {"waiting": {"reason": "CreateContainerConfigError", "message": 'secret "key" not found'}}
    with pytest.raises(Failure, match='secret "key" not found'):
        news_of(pod("api", stuck, restarts=1))


def test_a_pod_that_runs_again_after_old_restarts_is_awaited():
    assert news_of(pod("api", {"running": {}})) == "waiting for api"


def test_airflow_may_crash_until_its_database_is_migrated():
    migration = pod("migration", {"running": {}}, tier="")
    assert news_of(pod("api", BACKING_OFF), migration) == "waiting for api, migration"
