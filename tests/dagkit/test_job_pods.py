"""Starting, following and reattaching, against a scripted Kubernetes. The drills do the same on a real one."""

import copy
import json
import queue
from unittest.mock import Mock

import pytest
from kubernetes.client import ApiException
from urllib3.exceptions import ProtocolError

from dagkit.job_outcome import Stopped
from dagkit.job_pods import runner
from dagkit.job_pods.following import LogRelay
from dagkit.job_pods.runner import PodRunner
from pod_causes import Kind

RUNNING = {"running": {"startedAt": "2024-01-01T00:00:00Z"}}


def exited(status, message="", reason="Error"):
    return {"terminated": {"exitCode": status, "message": message, "reason": reason}}


def pod(state=None, uid="new", try_number=1, max_tries=2, **metadata):
    annotations = {"try_number": str(try_number), "max_tries": str(max_tries), "try_id": f"{try_number}/{max_tries}"}
    labels = {"app.kubernetes.io/name": "etl-job"}
    return {
        "metadata": {"name": "step", "uid": uid, "annotations": annotations, "labels": labels, **metadata},
        "spec": {"containers": [{"name": "base", "resources": {"limits": {"memory": "512Mi"}}}]},
        "status": {"phase": "Pending", "containerStatuses": [{"name": "base", "state": state or {}}]},
    }


class Kubernetes:
    """Holds at most one pod, which goes through `states` once it is watched. None deletes it."""

    def __init__(self, *states, existing=None, refusals=()):
        self.pod, self.states, self.refusals = existing, list(states), list(refusals)
        self.created, self.deleted, self.found_events = 0, [], []

    def create(self, wanted):
        if self.refusals:
            raise ApiException(403, body=json.dumps({"message": self.refusals.pop(0)}))
        if self.pod:
            raise ApiException(409)
        self.pod, self.created = wanted, self.created + 1
        return wanted

    def read(self, name):
        return self.pod

    def delete(self, pod, **options):
        self.deleted.append((pod["metadata"]["uid"], options))
        self.pod = None

    def events(self, name):
        return self.found_events

    def log(self, name, **query):
        return ["2024-01-01T00:00:01.000000000Z hello"]

    def watch(self, name):
        while self.states:
            state, changed = self.states.pop(0), copy.deepcopy(self.pod)
            if isinstance(state, Exception):
                raise state
            changed["status"]["containerStatuses"][0]["state"] = state or RUNNING
            yield {"type": "MODIFIED" if state else "DELETED", "object": changed}
        queue.Queue().get()


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(runner, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(runner, "RECHECK_SECONDS", 0.02)
    monkeypatch.setattr(runner.PodRunner, "_pause", lambda *_: None)
    monkeypatch.setattr("dagkit.job_pods.following.RECONNECT_SECONDS", 0.01)


def run(kubernetes, wanted=None, stopping=False):
    log = Mock()
    job = PodRunner(kubernetes, wanted or pod(), log, lambda: stopping)
    outcome = job.run()
    job.remove()
    return outcome, [call.args[0] % call.args[1:] for call in log.method_calls]


def test_exit_zero_gives_the_result_and_the_lines_and_frees_the_name():
    kubernetes = Kubernetes(RUNNING, exited(0, '{"rows": 3}'))
    outcome, lines = run(kubernetes)
    assert (outcome.cause, outcome.message) == (None, '{"rows": 3}')
    assert lines.count("[job] hello") == 1
    assert kubernetes.deleted == [("new", {"gracePeriodSeconds": 0})]


def test_a_finished_job_keeps_its_result_when_its_pod_cannot_be_deleted():
    kubernetes = Kubernetes(RUNNING, exited(0, '{"rows": 3}'))
    kubernetes.delete = Mock(side_effect=ApiException(503))
    outcome, lines = run(kubernetes)
    assert (outcome.cause, outcome.message) == (None, '{"rows": 3}')
    assert "Job pod step was not removed: ApiException" in lines


@pytest.mark.parametrize(("status", "retried"), [(2, False), (65, False), (78, False), (75, True), (1, True)])
def test_only_a_failure_that_may_pass_is_retried(status, retried):
    outcome, _ = run(Kubernetes(exited(status)))
    assert outcome.cause
    assert outcome.worth_retrying is retried


def test_a_pod_that_vanishes_is_never_a_success():
    outcome, _ = run(Kubernetes(RUNNING, None))
    assert (outcome.cause.kind, outcome.worth_retrying) == (Kind.KILLED, True)


def test_out_of_memory_names_the_limit():
    outcome, _ = run(Kubernetes(exited(137, reason="OOMKilled")))
    assert outcome.cause.kind == Kind.OUT_OF_MEMORY
    assert "512Mi" in str(outcome.cause)


def test_a_broken_watch_is_opened_again():
    outcome, _ = run(Kubernetes(RUNNING, ProtocolError("reset"), exited(0)))
    assert outcome.cause is None


def test_a_wrong_image_fails_without_waiting_for_the_timeout():
    kubernetes = Kubernetes({"waiting": {"reason": "InvalidImageName", "message": "no such name"}})
    outcome, _ = run(kubernetes)
    assert outcome.cause.kind == Kind.WRONG_IMAGE
    assert kubernetes.deleted == [("new", {})]


def test_a_full_quota_is_waited_out_and_said_once():
    full = "exceeded quota: etl-jobs, requested: pods=1, used: pods=4, limited: pods=4"
    outcome, lines = run(Kubernetes(exited(0), refusals=[full, full]))
    assert outcome.cause is None
    assert sum(line.startswith(f"Cause: {Kind.QUOTA}") for line in lines) == 1


def test_a_refused_pod_fails_with_the_refusal():
    outcome, _ = run(Kubernetes(refusals=["A job pod may not mount the Secret x"]))
    assert "may not mount the Secret x" in str(outcome.cause)


@pytest.mark.parametrize("state", [RUNNING, exited(0)])
def test_a_retry_reattaches_to_a_job_that_runs_or_has_succeeded(state):
    kubernetes = Kubernetes(exited(0), existing=pod(state, uid="old"))
    outcome, _ = run(kubernetes, pod(try_number=2))
    assert (outcome.cause, kubernetes.created) == (None, 0)


@pytest.mark.parametrize(
    "left",
    [
        pytest.param(pod(exited(1), uid="old", max_tries=3), id="failed"),
        pytest.param(pod(exited(0), uid="old", max_tries=2), id="succeeded before the task was cleared"),
        pytest.param(pod(RUNNING, uid="old", max_tries=2), id="running since before the task was cleared"),
    ],
)
def test_any_other_pod_is_removed_before_the_job_runs_again(left):
    kubernetes = Kubernetes(exited(0), existing=left)
    outcome, _ = run(kubernetes, pod(try_number=2, max_tries=3))
    assert (outcome.cause, kubernetes.created) == (None, 1)
    assert [uid for uid, _ in kubernetes.deleted] == ["old", "new"]


def test_a_stop_leaves_the_pod_for_the_operator_to_decide_on():
    kubernetes = Kubernetes(RUNNING)
    with pytest.raises(Stopped):
        run(kubernetes, stopping=True)
    assert not kubernetes.deleted


def test_lines_that_a_reconnect_repeats_are_written_once():
    first, second, third = (f"2024-01-01T00:00:01.00000000{n}Z line {n}" for n in (1, 2, 3))
    api, log = Mock(), Mock()
    api.log.side_effect = [[first, second], [first, second, third]]
    relay = LogRelay(api, "step", log)
    relay.finish()
    relay.finish()
    assert [call.args[1] for call in log.info.call_args_list] == ["line 1", "line 2", "line 3"]
