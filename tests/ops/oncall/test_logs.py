from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.oncall import log_lines, logs
from ops.oncall.selection import Selection
from ops.process import Failure
from tests.pod_causes.pods import STEP, ended, records, running, waiting


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setattr(logs, "POLL_SECONDS", 0)
    return lambda: [line.partition(" ")[2] for line in capsys.readouterr().out.splitlines()]


def test_every_try_of_a_finished_task_is_printed_from_the_stored_log(cluster, airflow, printed):
    airflow.add_task("success", replace(STEP, try_number=2), records("[job] 5 rows", level="info"))
    airflow.logs["sales", "load", 1] = records("two\nlines")
    logs.show_logs(cluster, airflow, Selection("sales"))
    assert printed() == [
        "sales.load#1 worker | ERROR two",
        "sales.load#1 worker | lines",
        "sales.load#2 job    | 5 rows",
    ]


@pytest.mark.parametrize("names", [("nope",), ("sales", "nope"), ("sales", None, "nope")])
def test_a_wrong_name_is_an_error_and_never_an_endless_wait(cluster, airflow, names):
    airflow.add_task("success")
    with pytest.raises(Failure, match="nope"):
        logs.show_logs(cluster, airflow, Selection(*names))


def follow(cluster, *looks):
    """Each look finds the next list of pods."""
    cluster.objects["pods"], *later = looks

    def advance():
        cluster.objects["pods"] = later.pop(0) if later else None
        return cluster.objects["pods"] is None

    logs.follow(cluster, Selection(), set(), until=advance)


def test_later_pods_are_picked_up_and_each_line_is_printed_once(cluster, printed):
    old = ended(1, role="worker", step=replace(STEP, task_id="old"))
    cluster.pod_logs = {
        "old-worker": ["history"],
        "load-worker": [
            {"event": "Executing workload", "level": "info", "logger": "__main__", "workload": "token=eyJabcdefghij"},
            *records("Started job pod", "[job] 5 rows", level="info"),
        ],
        "load-job": ["5 rows"],
    }
    follow(cluster, [old], [old, running("worker")], [old, running("worker"), running("job")])
    assert printed() == ["sales.load#1 worker | Started job pod", "sales.load#1 job    | 5 rows"]


def test_a_job_that_lost_its_worker_is_read_directly(cluster, printed):
    cluster.pod_logs["load-job"] = ["still loading"]
    follow(cluster, [running("job")])
    assert printed() == ["sales.load#1 job    | still loading"]


def test_a_pod_that_cannot_start_says_why_once(cluster, printed):
    follow(cluster, *3 * [[waiting("ImagePullBackOff")]])
    assert printed() == ["sales.load#1 job    | Wrong image: the job pod cannot pull jobs:1"]


@given(st.text())
def test_no_line_can_drive_the_terminal_or_show_a_token(text):
    line = log_lines.readable(log_lines.parse(f"{text}\x1b[2J eyJhbGciOiJIUzUxMiJ9.claims.signature")) or ""
    assert "\x1b" not in line
    assert "signature" not in line
