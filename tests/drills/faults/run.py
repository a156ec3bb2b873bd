"""One run of a drill's DAG, whose only task is `step`."""

import html
from datetime import datetime

from ops.local.node import NODE
from ops.process import run as run_program
from tests.cluster import eventually

ENDED = ("success", "failed", "skipped")


class Run:
    def __init__(self, platform, dag_id, run_id):
        self.platform, self.dag_id, self.id = platform, dag_id, run_id

    def task(self):
        return next((task for task in self.platform.tasks() if task["dag_run_id"] == self.id), {})

    def reaches(self, state, try_number=1):
        def arrived():
            task = self.task()
            now = task.get("state"), task.get("try_number")
            assert now == (state, try_number) or now[0] not in ENDED, f"{now}:\n{self.make('why')}"
            return now == (state, try_number) and task

        return eventually(arrived, f"try {try_number} of {self.dag_id} {self.id} to be {state}", timeout=240)

    def log(self, try_number=None):
        return "\n".join(str(record["event"]) for record in self.platform.api.log(self.task(), try_number))

    def seconds_until_logged(self, text):
        task = self.task()
        record = next(record for record in self.platform.api.log(task) if text in record["event"])
        return (
            datetime.fromisoformat(record["timestamp"]) - datetime.fromisoformat(task["start_date"])
        ).total_seconds()

    def make(self, target, **options):
        return self.platform.make(target, DAG=self.dag_id, RUN=self.id, **options)

    def alerts(self):
        return [html.unescape(text) for text in self.platform.alerts() if self.id in text]

    def pod(self, role, phases=("Pending", "Running")):
        return next((pod for pod in self._pods(role) if pod["status"]["phase"] in phases), None)

    def leaves_no_pod(self):
        """A worker pod that has failed is kept as evidence, until the clean-up takes it."""
        eventually(lambda: not (self._pods("job") or self.pod("worker")), f"the pods of {self.id} to go", timeout=90)

    def passes(self, try_number=1):
        self.reaches("success", try_number)
        self.leaves_no_pod()
        assert self.alerts() == []

    def fails_with(self, cause, *words, try_number=1):
        """The same cause must open `make why` once the pods are gone, stand in the log, and be in the one alert."""
        self.reaches("failed", try_number)
        eventually(self.alerts, f"the alert for {self.id}", interval=2)
        self.leaves_no_pod()
        answer = self.make("why")
        first_line = answer.splitlines()[0]
        assert first_line.startswith(cause), answer
        assert all(word in answer for word in words), answer
        assert first_line in self.log()
        [alert] = self.alerts()
        assert alert.startswith(f"{self.dag_id}.step failed. {first_line}\n")
        assert f"/dags/{self.dag_id}/runs/{self.id}/tasks/step?try_number={try_number}" in alert

    def delete(self, role):
        self.platform.cluster.request("DELETE", self.pod_path(role))

    def evict(self, role):
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": self.pod(role)["metadata"]["name"]},
        }
        self.platform.cluster.request("POST", f"{self.pod_path(role)}/eviction", eviction)

    def kill(self, role):
        """SIGKILL with no warning, which the Kubernetes API cannot send."""
        container = self.pod(role)["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
        run_program("docker", "exec", NODE, "ctr", "-n", "k8s.io", "task", "kill", "--all", "-s", "KILL", container)

    def _pods(self, role):
        return [pod for pod in self.platform.task_pods()[role] if pod["metadata"]["labels"].get("run_id") == self.id]

    def pod_path(self, role):
        return "/api/v1/namespaces/{namespace}/pods/{name}".format(**self.pod(role)["metadata"])
