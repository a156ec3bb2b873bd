import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pod_causes import Cause, Kind, explain, explain_exit, explain_gone, explain_refusal, redact
from pod_causes.logs import MEMORY_LIMIT_PREFIX, explain_log
from pod_causes.steps import Step
from tests.pod_causes.pods import STEP, ended, event, pod, raised, records, running, unscheduled, waiting

NO_SECRET = event("FailedMount", 'MountVolume.SetUp failed for volume "s" : secret "seoul-api" not found')
NO_KEY = event("FailedMount", 'MountVolume.SetUp failed for volume "s" : references non-existent secret key: dsn')
SLOW_MOUNT = event("FailedMount", 'MountVolume.SetUp failed for volume "s" : failed to sync secret cache: timed out')
SHORT = "0/1 nodes are available: 1 Insufficient memory. preemption: 0/1 nodes are available: "
FULL = SHORT + "1 No preemption victims found for incoming pod."
TOO_BIG = SHORT + "1 Preemption is not helpful for scheduling."
CORDONED = TOO_BIG.replace("Insufficient memory", "node(s) were unschedulable")
DRAINED = {"type": "DisruptionTarget", "status": "True", "message": "Eviction API: evicting"}
BAD_ROW = json.dumps({"kind": "bad-data", "error": "line 7: not a date"})
SIGTERM = json.dumps({"kind": "temporary", "error": "stopped"})
NO_INIT_IMAGE = {"name": "init", "image": "init:2", "state": {"waiting": {"reason": "ImagePullBackOff"}}}
QUOTA = 'pods "a" is forbidden: exceeded quota: jobs, requested: pods=1, used: pods={}, limited: pods={}'


@pytest.mark.parametrize(
    ("subject", "events", "kind", "words", "fatal"),
    [
        (ended(65, message=BAD_ROW), [], Kind.BAD_DATA, "line 7: not a date", False),
        (ended(78), [], Kind.CONFIGURATION, "status 78", False),
        (ended(1, message='{"kind": "bad-da'), [], Kind.CRASH, "status 1", False),
        (ended(137, "OOMKilled"), [], Kind.OUT_OF_MEMORY, "job pod was OOMKilled at its memory limit of 256Mi", False),
        (ended(0, "OOMKilled", role="worker"), [], Kind.OUT_OF_MEMORY, "worker pod", False),
        (ended(137), [], Kind.KILLED, "SIGKILL", False),
        (ended(75, message=SIGTERM, deleting=True), [], Kind.KILLED, "deleted", False),
        (ended(75, message=SIGTERM, conditions=[DRAINED]), [], Kind.EVICTED, "Eviction API", False),
        (pod(phase="Failed", reason="Evicted", message="low on disk"), [], Kind.EVICTED, "low on disk", False),
        (ended(143), [event("DeadlineExceeded", "active too long")], Kind.DEADLINE, "60 s", False),
        (ended(1, role="worker"), [], Kind.WORKER_FAILED, "status 1", False),
        (waiting("PodInitializing", initContainerStatuses=[NO_INIT_IMAGE]), [], Kind.WRONG_IMAGE, "init:2", True),
        (waiting("ImagePullBackOff"), [], Kind.WRONG_IMAGE, "jobs:1", True),
        (waiting("ImagePullBackOff", phase="Running"), [], Kind.WRONG_IMAGE, "jobs:1", True),
        (waiting("ErrImagePull", "jobs:1: not found"), [], Kind.WRONG_IMAGE, "jobs:1", True),
        (waiting("ErrImagePull", "i/o timeout"), [], Kind.WRONG_IMAGE, "jobs:1", False),
        (waiting("ImagePullBackOff", "pull QPS exceeded"), [], Kind.WRONG_IMAGE, "jobs:1", False),
        (waiting("ContainerCreating"), [SLOW_MOUNT, NO_SECRET], Kind.MISSING_SECRET, '"seoul-api" not found', True),
        (waiting("ContainerCreating"), [NO_KEY], Kind.MISSING_SECRET, "key: dsn", True),
        (waiting("ContainerCreating"), [SLOW_MOUNT], Kind.CANNOT_START, "timed out", False),
        (unscheduled(FULL), [], Kind.WAITING_FOR_ROOM, "Insufficient memory", False),
        (unscheduled(CORDONED), [], Kind.WAITING_FOR_ROOM, "unschedulable", False),
        (unscheduled(TOO_BIG), [], Kind.UNSCHEDULABLE, "Insufficient memory", True),
        (unscheduled(TOO_BIG), [event("TriggeredScaleUp", "")], Kind.WAITING_FOR_ROOM, "Insufficient", False),
    ],
)
def test_a_pod_is_explained(subject, events, kind, words, fatal):
    cause = explain(subject, events)
    assert (cause.kind, cause.fatal) == (kind, fatal)
    assert words in cause.summary
    assert "eyJ" not in "".join(cause.log_lines())


def test_an_autoscaler_gets_time_to_add_a_bigger_node():
    assert not explain(unscheduled(TOO_BIG, since=datetime.now(UTC).isoformat())).fatal


@pytest.mark.parametrize(
    ("subject", "events"),
    [
        (pod(), []),
        (running(), [NO_SECRET]),
        (waiting("CrashLoopBackOff", "back-off 10s", phase="Running"), []),
        (ended(0, "Completed", deleting=True), []),
        (waiting("ContainerCreating"), [NO_SECRET | {"involvedObject": {"uid": "an-earlier-pod"}}]),
        (waiting("ContainerCreating", conditions=[{"type": "PodReadyToStartContainers", "status": "True"}]), [NO_KEY]),
    ],
)
def test_a_healthy_pod_has_no_cause(subject, events):
    assert explain(subject, events) is None


def test_events_explain_a_pod_that_is_gone():
    assert explain_gone(running(), [event("Preempted", "Preempted by pod x")]).kind is Kind.EVICTED
    assert explain_gone(running()).kind is Kind.KILLED


@pytest.mark.parametrize(
    ("message", "kind", "fatal"),
    [
        (QUOTA.format(8, 8), Kind.QUOTA, False),
        (QUOTA.format(0, 0), Kind.QUOTA, False),
        (QUOTA.format(0, "1Gi").replace("pods=", "memory="), Kind.QUOTA, True),
        ("ValidatingAdmissionPolicy 'x' denied request: no hostPath", Kind.REFUSED, True),
    ],
)
def test_a_refusal_is_fatal_only_if_waiting_cannot_help(message, kind, fatal):
    cause = explain_refusal(message)
    assert (cause.kind, cause.fatal) == (kind, fatal)


def test_a_logged_wait_does_not_hide_the_error_after_it():
    wait = explain_refusal(QUOTA.format(8, 8))
    log = records(*wait.log_lines(), level="warning")
    assert explain_log([*log, raised("KeyError", "'x'")]) == Cause(Kind.TASK_ERROR, "KeyError: 'x'")
    assert explain_log(log) is None


def test_a_log_shows_a_timeout_and_an_oom_kill():
    assert explain_log([raised("AirflowTaskTimeout", "Timeout")]).kind is Kind.DEADLINE
    killed = explain_log([*records(f"{MEMORY_LIMIT_PREFIX}512Mi"), {"event": "ended", "signal_name": "SIGKILL"}])
    assert killed.kind is Kind.OUT_OF_MEMORY
    assert "512Mi" in killed.summary
    assert explain_log(records("Cause: unknown", "all well")) is None


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://etl:hunter2@db/warehouse",
        "postgresql://etl:a@hunter2@db/warehouse",
        "GET /onecall?lat=1&appid=hunter2",
        "https://hooks.slack.com/services/T0/B0/hunter2",
        "token eyJhbGciOiJIUzUxMiJ9.hunter2.hunter2",
        "access_token=hunter2 PGPASSWORD=hunter2 client_secret=hunter2",
    ],
)
def test_credentials_are_masked(text):
    assert "hunter2" not in redact(text)


@given(st.sampled_from(Kind), st.text(), st.lists(st.text(), max_size=3))
def test_any_cause_is_one_plain_line_and_survives_the_log(kind, summary, evidence):
    cause = Cause(kind, summary, tuple(evidence))
    assert len(str(cause).splitlines()) == 1
    assert "\x1b" not in str(cause)
    assert explain_log(records(*cause.log_lines())) == cause


@given(st.text() | st.recursive(st.none() | st.integers(), st.lists).map(json.dumps))
def test_any_termination_message_gives_a_cause(message):
    assert explain_exit(65, message).kind is Kind.BAD_DATA


@pytest.mark.parametrize("step", [STEP, Step("a.b", "run=1", "group.task", 3, 12)])
def test_a_step_is_read_back_from_its_log_and_its_pod(step):
    assert Step.of_log(f"/opt/airflow/logs/{step.log_path}.cause") == step
    assert Step.of_pod(pod(step=step)) == step
