"""Airflow's and Kubernetes' APIs in memory, as far as the on-call commands use them. The drills use the real ones."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from ops.airflow_api import AirflowApi, ApiDown, ApiError
from ops.kube import Cluster
from ops.process import Failure
from tests.pod_causes.pods import STEP


def ago(minutes):
    return (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()


class FakeAirflow(AirflowApi):
    def __init__(self):
        self.is_down = False
        self.requests = 0
        self.dags, self.logs, self.health = {}, {}, {"scheduler": {"status": "healthy"}}
        self.runs, self.tasks, self.import_errors, self.audit, self.assets = [], [], [], [], []

    def add_dag(self, dag_id=STEP.dag_id, paused=False):
        self.dags[dag_id] = {"dag_id": dag_id, "is_paused": paused, "relative_fileloc": f"{dag_id}.py"}

    def add_run(self, state, step=STEP, minutes_ago=5):
        times = dict.fromkeys(["run_after", "queued_at", "end_date"], ago(minutes_ago))
        self.runs.insert(0, {"dag_id": step.dag_id, "dag_run_id": step.run_id, "state": state, **times})
        if step.dag_id not in self.dags:
            self.add_dag(step.dag_id)

    def add_task(self, state, step=STEP, log=(), minutes_ago=5):
        times = dict.fromkeys(
            ["run_after", "scheduled_when", "queued_when", "start_date", "end_date"], ago(minutes_ago)
        )
        task = {**vars(step), "dag_run_id": step.run_id, "state": state, "pool": "default_pool", **times}
        self.tasks = sorted([*self.tasks, task], key=lambda task: task["end_date"], reverse=True)
        self.logs[step.dag_id, step.task_id, step.try_number] = list(log)
        if not any((run["dag_id"], run["dag_run_id"]) == (step.dag_id, step.run_id) for run in self.runs):
            self.add_run(state if state in ("failed", "success") else "running", step, minutes_ago)

    def request(self, method, *path, query=None, body=None):
        self.requests += 1
        if self.is_down:
            raise ApiDown("Airflow's API does not answer")

        def page(name, entries, **wanted):
            for field, value in wanted.items():
                if value and value != "~":
                    entries = [e for e in entries if e[field] in ([value] if isinstance(value, str) else value)]
            return {name: entries[query.get("offset", 0) :][: query["limit"]], "total_entries": len(entries)}

        def one(entries):
            for entry in entries:
                return entry
            raise ApiError(404, "not found")

        match path:
            case ["dags"]:
                return page("dags", [dag for dag in self.dags.values() if dag["is_paused"]])
            case "dags", dag_id:
                return one(dag for dag in self.dags.values() if dag["dag_id"] == dag_id)
            case "dags", dag_id, "dagRuns":
                return page("dag_runs", self.runs, dag_id=dag_id, state=query["state"])
            case "dags", _, "dagRuns", run_id:
                return one(run for run in self.runs if run["dag_run_id"] == run_id)
            case "dags", dag_id, "dagRuns", run_id, "taskInstances":
                filters = {"task_id": query["task_id"], "state": query.get("state")}
                return page("task_instances", self.tasks, dag_id=dag_id, dag_run_id=run_id, **filters)
            case "dags", dag_id, *_, task_id, "logs", try_number:
                header = [{"event": "::group::Log message source details"}, "/a/path", {"event": "::endgroup::"}]
                return {"content": header + self.logs.get((dag_id, task_id, try_number), [])}
            case *_, "dependencies":
                return {"dependencies": [{"reason": "there are 0 open slots in pool default_pool"}]}
            case ["importErrors"]:
                return page("import_errors", self.import_errors, filename=query.get("filename"))
            case ["eventLogs"]:
                return page("event_logs", self.audit, event=query.get("event"))
            case "monitor", "health":
                return self.health
            case ["assets"]:
                return page("assets", self.assets)
            case "assets", "events":
                return page("asset_events", [asset["last_asset_event"] for asset in self.assets])
        raise AssertionError(f"unexpected request {path}")


class FakeCluster(Cluster):
    def __init__(self, context=None):
        super().__init__(context)
        self.objects = {"pods": [], "events": [], "jobs": [], "cronjobs": []}
        self.pod_logs, self.files, self.alerts = {}, {}, []

    def get(self, path, labelSelector="", **query):
        *_, namespace, kind = path.split("/")
        label = labelSelector.replace("=", " ").partition(" ")[0]
        found = [item for item in self.objects[kind] if kind == "events" or item["metadata"]["namespace"] == namespace]
        return {"items": [item for item in found if not label or label in item["metadata"]["labels"]]}

    def stream(self, path, **query):
        return [
            json.dumps(line) if isinstance(line, dict) else line for line in self.pod_logs.get(path.split("/")[-2], [])
        ]

    def send(self, method, path):
        return SimpleNamespace(json=lambda: self.alerts)

    def kubectl_command(self):
        return ["kubectl", "--context", self.context]

    def kubectl(self, *arguments):
        if not self.files:
            raise Failure("no scheduler pod")
        if "find" in arguments:
            return "".join(f"{datetime.now().timestamp()} {path}\n" for path in self.files)
        return "\n".join("\n".join([f"==> {path} <==", *map(json.dumps, log), ""]) for path, log in self.files.items())
