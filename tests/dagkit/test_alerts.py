import asyncio
import socket
import socketserver
import threading
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
from airflow.sdk._shared.secrets_masker import mask_secret

from dagkit import alerts
from dagkit.alerts import channels, dead_worker, log_volume
from pod_causes import Kind
from pod_causes.logs import MEMORY_LIMIT_PREFIX, explain_log
from sample_sources.server import running
from tests.pod_causes.pods import STEP, ended

STARTED = datetime(2027, 1, 2, tzinfo=UTC)
BAD_DATA = RuntimeError("Bad data: line 7: <!channel> is not a date")


@pytest.fixture
def secret(tmp_path, monkeypatch):
    monkeypatch.setenv("ETL_SECRETS_DIR", str(tmp_path))
    monkeypatch.setenv("AIRFLOW__LOGGING__BASE_LOG_FOLDER", str(tmp_path / "logs"))
    monkeypatch.setenv("AIRFLOW__API__BASE_URL", "https://airflow.example/")
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setattr(channels, "RETRY_PAUSES", (0, 0))
    (tmp_path / "alerts").mkdir()
    return lambda key, value: (tmp_path / "alerts" / key).write_text(f"{value}\n")


@pytest.fixture
def slack(secret):
    with running() as server:
        secret("slack-webhook", f"{server.url}/alerts/hunter2")
        yield server


def texts(slack):
    return [alert["payload"]["text"] for alert in slack.alerts]


def context(started=STARTED, **more):
    ti = SimpleNamespace(**vars(STEP), hostname="load-worker")
    return {"ti": ti, "dag": ti, "run_id": STEP.run_id, "dag_run": SimpleNamespace(start_date=started), **more}


def cause_in_the_log():
    return explain_log(log_volume.read_records(log_volume.log_file(STEP, ".cause")))


def test_a_failure_sends_one_message_however_many_callbacks_run(slack):
    alerts.alert_on_failure(context(exception=BAD_DATA))
    alerts.alert_on_failure(context())
    alerts.alert_on_run_failure(context(reason="task_failure"))
    [text] = texts(slack)
    assert text.startswith("sales.load failed. Bad data: line 7: &lt;!channel&gt; is not a date\n")
    assert "https://airflow.example/dags/sales/runs/manual__2027-01-02T03%3A04%3A05%2B00%3A00/tasks/load?try" in text
    assert f"make why DAG=sales RUN={STEP.run_id} TASK=load" in text


def test_a_run_made_anew_under_its_old_id_alerts_again(slack):
    alerts.alert_on_failure(context(exception=BAD_DATA))
    alerts.alert_on_failure(context(STARTED + timedelta(hours=1), exception=BAD_DATA))
    assert len(texts(slack)) == 2


def test_a_secret_in_an_exception_is_masked(slack):
    mask_secret("connection-password")
    alerts.alert_on_failure(context(exception=ValueError("cannot log in with connection-password")))
    assert "Task error: ValueError: cannot log in with ***" in texts(slack)[0]
    assert str(cause_in_the_log()) == "Task error: ValueError: cannot log in with ***"


def test_a_persons_stop_alerts_nobody(slack):
    alerts.alert_on_failure(context(exception=RuntimeError(f"{Kind.STOPPED}: marked failed")))
    alerts.alert_on_run_failure(context(reason="task_failure"))
    assert texts(slack) == []


@pytest.fixture
def kubernetes(monkeypatch, tmp_path):
    objects = {"pod": [], "event": []}
    (tmp_path / "namespace").write_text("airflow")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "unused")
    monkeypatch.setattr(dead_worker, "NAMESPACE_FILE", tmp_path / "namespace")
    api = SimpleNamespace(find=lambda **selectors: objects["pod"], events=lambda name: objects["event"])
    monkeypatch.setattr("dagkit.job_pods.api.PodApi", lambda namespace: api)
    return objects


def test_a_dead_workers_cause_is_in_the_alert_and_stays_in_the_log(slack, kubernetes):
    kubernetes["pod"].append(ended(137, "OOMKilled", role="worker"))
    alerts.alert_on_failure(context())
    kubernetes["pod"].clear()
    alerts.alert_on_failure(context())
    [text] = texts(slack)
    assert cause_in_the_log().kind is Kind.OUT_OF_MEMORY
    assert str(cause_in_the_log()) in text


def test_a_try_that_will_be_retried_gets_a_cause_and_no_alert(slack, kubernetes):
    alerts.log_cause(context())
    assert "deleted" in cause_in_the_log().summary
    assert texts(slack) == []


def test_the_alert_goes_when_kubernetes_cannot_be_asked(slack, kubernetes):
    kubernetes.clear()
    alerts.alert_on_failure(context())
    assert "stopped reporting" in texts(slack)[0]


def test_an_oom_kill_that_reached_no_task_callback_alerts_when_the_run_fails(slack):
    log_volume.write_records(log_volume.log_file(STEP), [f"{MEMORY_LIMIT_PREFIX}512Mi"], "info")
    with log_volume.log_file(STEP).open("a") as log:
        log.write('{"event": "Process terminated by signal.", "signal_name": "SIGKILL"}\n{"event": "cut sho')
    alerts.alert_on_run_failure(context(reason="task_failure"))
    alerts.alert_on_run_failure(context(reason="task_failure"))
    [text] = texts(slack)
    assert text.startswith("sales.load failed. Out of memory")


def test_a_run_that_timed_out_alerts(slack):
    alerts.alert_on_run_failure(context(reason="timed_out"))
    assert texts(slack)[0].startswith("sales ran past its dagrun_timeout")


@pytest.mark.parametrize(
    ("run_type", "state", "count"),
    [("manual", "running", 1), ("scheduled", "queued", 1), ("manual", "failed", 0), ("backfill", "queued", 0)],
)
def test_a_deadline_alerts_only_for_a_run_that_is_late(slack, run_type, state, count):
    run = {"dag_id": "sales", "dag_run_id": "r", "run_type": run_type, "state": state}
    options = alerts.deadline_alert(timedelta(hours=2)).callback.kwargs
    for _ in range(2):
        asyncio.run(alerts.alert_on_deadline(**options, context={"dag_run": run, "deadline": {"id": "1"}}))
    assert [text.splitlines()[0] for text in texts(slack)] == count * [
        f"sales missed its deadline: still {state} 2:00:00 after it was queued"
    ]


def test_a_busy_slack_is_tried_again(slack):
    slack.inject(match="/alerts", kind="status", value=429, times=2)
    alerts.alert_on_failure(context(exception=BAD_DATA))
    assert len(texts(slack)) == 1


@pytest.mark.parametrize("webhook", ["{url}/missing/hunter2", "{url}/alerts/hunter2 x", "hunter2"])
def test_a_broken_webhook_raises_nothing_leaks_nothing_and_leaves_the_alert_owed(slack, secret, webhook, caplog):
    secret("slack-webhook", webhook.format(url=slack.url))
    alerts.alert_on_failure(context(exception=BAD_DATA))
    assert "not sent by Slack" in caplog.text
    assert "hunter2" not in caplog.text

    secret("slack-webhook", f"{slack.url}/alerts/hunter2")
    alerts.alert_on_failure(context(exception=BAD_DATA))
    assert len(texts(slack)) == 1


def test_the_alert_goes_when_the_log_volume_is_broken(slack, tmp_path):
    (tmp_path / "logs").touch()
    alerts.alert_on_failure(context(exception=BAD_DATA))
    assert len(texts(slack)) == 1


class PlainSmtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            self.server.commands.append(line.upper())
            if line.upper() == b"DATA\r\n":
                self.wfile.write(b"354 go on\r\n")
                mail = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(message_from_bytes(mail, policy=policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper() == b"QUIT\r\n" else b"250-ok\r\n250 AUTH PLAIN\r\n")


@pytest.fixture
def smtp(secret, monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda: "worker")
    with socketserver.TCPServer(("127.0.0.1", 0), PlainSmtp) as server:
        server.commands, server.mails = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        secret("smtp-host", "127.0.0.1")
        secret("smtp-port", server.server_address[1])
        secret("email-from", "airflow@example.org")
        secret("email-to", "a@example.org, b@example.org")
        yield server
        server.shutdown()


def test_email_goes_even_when_slack_is_down(slack, smtp):
    slack.inject(match="/alerts", kind="status", value=500)
    alerts.alert_on_failure(context(exception=BAD_DATA))
    [mail] = smtp.mails
    assert mail["Subject"] == f"sales.load failed. {BAD_DATA}"
    assert "Log: https://airflow.example/" in mail.get_content()
    assert sum(command.startswith(b"RCPT") for command in smtp.commands) == 2


def test_a_password_never_goes_to_a_server_without_tls(smtp, secret, caplog):
    secret("smtp-user", "airflow")
    secret("smtp-password", "hunter2")
    alerts.alert_on_failure(context(exception=BAD_DATA))
    assert not any(command.startswith((b"AUTH", b"MAIL")) for command in smtp.commands)
    assert "STARTTLS" in caplog.text
