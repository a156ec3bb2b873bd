"""Which answers of Kubernetes are tried again."""

from unittest.mock import Mock

import pytest
from kubernetes.client import ApiClient, ApiException
from urllib3 import HTTPResponse

from dagkit.job_pods.api import PodApi


@pytest.fixture
def answers(monkeypatch):
    """The statuses that Kubernetes has yet to give."""
    statuses = []
    monkeypatch.setattr("dagkit.job_pods.api.load_incluster_config", lambda settings: None)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr(
        ApiClient, "call_api", lambda *_, **__: Mock(response=HTTPResponse(b"{}", status=statuses.pop(0)))
    )
    return statuses


def test_an_existing_pod_is_reported_at_once(answers):
    answers += [409, 201]
    with pytest.raises(ApiException) as raised:
        PodApi().create({})
    assert (raised.value.status, answers) == (409, [201])


def test_a_busy_server_is_asked_again(answers):
    answers += [503, 429, 201]
    assert PodApi().create({}) == {}
    assert answers == []
