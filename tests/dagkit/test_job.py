"""The operator: its arguments, a real job as a subprocess, and what it does when told to stop."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.sdk.exceptions import AirflowException, AirflowFailException

from dagkit import EtlJob
from dagkit.job_outcome import Outcome, Stopped
from dagkit.job_pods.spec import pod_name
from pod_causes import Cause, Kind
from pod_causes.steps import Step


def task_instance(**changes):
    fields = {"dag_id": "d", "run_id": "r", "task_id": "t", "map_index": -1, "try_number": 1, "max_tries": 2}
    return SimpleNamespace(**(fields | changes))


def execute(job, **changes):
    return job.execute({"ti": task_instance(**changes), "outlets": []})


@pytest.fixture
def people(monkeypatch, tmp_path, warehouse_dsn):
    (tmp_path / "warehouse").mkdir()
    (tmp_path / "warehouse/dsn").write_text(warehouse_dsn)
    monkeypatch.setenv("ETL_SECRETS_DIR", str(tmp_path))
    monkeypatch.setenv("ETL_JOB_RUNNER", "subprocess")
    (tmp_path / "people.csv").write_text("name\nO'Brien\n")
    return ["load", tmp_path / "people.csv", "--table", "public.people", "--create"]


def test_the_result_is_returned_and_each_key_becomes_an_xcom(people):
    job = EtlJob("t", people, secrets=["warehouse"])
    assert isinstance(job, KubernetesPodOperator)
    assert execute(job)["rows"] == 1
    assert job.do_xcom_push and job.multiple_outputs


def test_a_job_sees_only_the_secrets_that_it_names(people):
    with pytest.raises(AirflowFailException, match="warehouse"):
        execute(EtlJob("t", people))


@pytest.mark.parametrize(
    ("arguments", "options", "complaint"),
    [
        ("load x", {}, "are lists"),
        (["load"], {"secrets": "warehouse"}, "are lists"),
        (["load"], {"size": "huge"}, "small, medium, large"),
        (["load"], {"deferrable": True}, "cannot be deferred"),
        (["load"], {"pod_template_dict": {"spec": {}}}, "full_pod_spec"),
    ],
)
def test_a_mistake_fails_when_the_dag_is_read(arguments, options, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        EtlJob("t", arguments, **options)


def test_an_unknown_runner_is_refused(monkeypatch):
    monkeypatch.setenv("ETL_JOB_RUNNER", "docker")
    with pytest.raises(AirflowFailException, match="pod or subprocess"):
        execute(EtlJob("t", ["load"]))


@pytest.mark.parametrize(
    ("state", "try_number", "removed", "cause"),
    [
        ("running", 1, False, "reattaches"),
        ("up_for_retry", 1, False, "reattaches"),
        ("running", 3, True, "its job was stopped"),
        ("failed", 1, True, "Stopped by a person"),
        ("restarting", 1, True, "Stopped by a person"),
    ],
)
def test_the_job_outlives_its_worker_only_if_a_try_will_come_for_it(monkeypatch, state, try_number, removed, cause):
    runner = Mock(**{"run.side_effect": Stopped})
    monkeypatch.setattr(EtlJob, "_runner", lambda *_: runner)
    with pytest.raises(AirflowException, match=cause):
        execute(EtlJob("t", ["load"]), try_number=try_number, get_task_states=lambda *_, **__: {"r": {"t": state}})
    assert runner.remove.called is removed


@pytest.mark.parametrize(("state", "words"), [("skipped", "Stopped.*set to skipped"), ("running", "Killed: gone")])
def test_a_pod_deleted_because_its_task_was_ended_is_no_fault_of_its_own(monkeypatch, state, words):
    monkeypatch.setattr(EtlJob, "_runner", lambda *_: Mock(run=lambda: Outcome(None, "", Cause(Kind.KILLED, "gone"))))
    with pytest.raises(AirflowException, match=words):
        execute(EtlJob("t", ["load"]), get_task_states=lambda *_, **__: {"r": {"t": state}})


def test_every_try_of_a_step_has_one_pod_name_and_no_other_step_has_it():
    def name(**change):
        return pod_name(Step.of_task(task_instance(**change)))

    names = [name(), name(run_id="s"), name(map_index=0), name(task_id="T")]
    assert len(set(names)) == 4
    assert name(try_number=2) == names[0]
    assert len(name(dag_id="_" + "긴_x" * 80)) <= 63
