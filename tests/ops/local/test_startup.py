"""When `make up` gives up on one of the platform's pods."""

from unittest.mock import Mock

import pytest

from ops.local import startup
from ops.process import Failure

CRASHED = {"terminated": {"exitCode": 1, "reason": "Error"}}


def news_of(state, monkeypatch):
    monkeypatch.setattr(startup, "PATIENCE_SECONDS", -1)
    container = {"name": "api", "state": state, "lastState": CRASHED, "restartCount": 5}
    pod = {
        "metadata": {"name": "api-1", "namespace": "airflow", "uid": "1", "creationTimestamp": ""},
        "status": {"phase": "Running", "containerStatuses": [container]},
    }
    cluster = Mock(get=lambda *_, **__: {"items": [pod]}, stream=lambda *_, **__: ["no such table"])
    return startup.Startup(cluster, ["airflow"]).news()


def test_a_crash_loop_is_reported_with_its_last_lines(monkeypatch):
    with pytest.raises(Failure, match=r"(?s)api-1 will not start.*status 1.*no such table"):
        news_of({"waiting": {"reason": "CrashLoopBackOff"}}, monkeypatch)


def test_a_pod_that_runs_again_after_old_restarts_is_awaited(monkeypatch):
    assert news_of({"running": {}}, monkeypatch) == "waiting for api-1"
