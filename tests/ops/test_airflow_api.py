import sys
from types import SimpleNamespace

import pytest

from ops.airflow_api import AirflowApi, ApiDown, ApiError, connect
from tests.fake_airflow import PASSWORD, fake_airflow


@pytest.fixture
def airflow():
    with fake_airflow() as server:
        yield server


def test_it_pages_by_what_the_server_gave(airflow):
    names = [f"dag{number}" for number in range(8)]
    for name in names:
        airflow.add_dag(name)
    assert [dag["dag_id"] for dag in AirflowApi(airflow.url, PASSWORD).items("dags")] == names
    assert airflow.logins == 1


def test_an_id_stays_one_segment_of_the_path(airflow):
    run = airflow.add_run("dag", "a+09:00/b?c#d", "success", None)
    api = AirflowApi(airflow.url, PASSWORD)
    assert api.get("dags", "dag", "dagRuns", run["dag_run_id"]) == run
    assert api.find("dags", "dag", "dagRuns", "a+09:00") is None


def test_it_logs_in_again_when_the_token_expires(airflow):
    api = AirflowApi(airflow.url, PASSWORD)
    dag = airflow.add_dag("dag", tasks=[])
    api.get("dags", "dag")
    airflow.token = "second"
    assert api.get("dags", "dag") == dag


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (None, ApiError, "could not log in as admin: Invalid credentials"),
        (
            (422, {"detail": [{"loc": ["body", "password"], "msg": "bad", "input": "canary"}]}),
            ApiError,
            "password: bad",
        ),
        ((502, b"<html>Bad\ngateway</html>"), ApiDown, "502: <html>Bad gateway"),
        ((200, b"<html>"), ApiDown, "Something other than Airflow"),
    ],
)
def test_errors_are_one_clear_line(airflow, reply, error, message):
    airflow.on_request = lambda *request: reply
    with pytest.raises(error, match=message) as raised:
        AirflowApi(airflow.url, "canary").get("version")
    assert "canary" not in raised.value.message


def test_a_server_that_is_gone_is_down():
    with fake_airflow() as airflow:
        pass
    with pytest.raises(ApiDown, match="does not answer"):
        AirflowApi(airflow.url, PASSWORD).get("version")


def cluster_whose_kubectl_runs(script):
    return SimpleNamespace(
        secret=lambda namespace, name: {"password": PASSWORD},
        kubectl_command=lambda *arguments: [sys.executable, "-uc", script],
    )


def test_it_reaches_a_cluster_through_the_port_that_kubectl_names(airflow):
    dag = airflow.add_dag("dag", tasks=[])
    script = f"import time; print('Forwarding from {airflow.url.removeprefix('http://')} -> 8080'); time.sleep(60)"
    with connect(cluster_whose_kubectl_runs(script)) as api:
        assert api.get("dags", "dag") == dag


def test_a_refused_port_forward_says_why():
    cluster = cluster_whose_kubectl_runs("raise SystemExit('error: pod is not running')")
    with connect(cluster) as api, pytest.raises(ApiDown, match="cannot be reached: error: pod is not running"):
        api.get("version")
