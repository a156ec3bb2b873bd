"""The few routes of Airflow's REST API that sensors and run commands use, served from lists that a test fills."""

import json
import operator
import re
import threading
from contextlib import contextmanager
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

PASSWORD = "correct horse"
MAXIMUM_PAGE = 3  # Smaller than what clients ask for, so that every test pages.
BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lte": operator.le}


class FakeAirflow:
    def __init__(self):
        self.url = ""
        self.dags, self.runs, self.tasks, self.xcoms, self.import_errors, self.backfills = [], [], [], [], [], []
        self.logins = 0
        self.token = "first"
        self.writes = []  # (method, path, body)
        self.on_request = lambda method, path, body: None  # May return a (status, reply) in place of the usual one.

    def add_dag(self, dag_id, tasks=("work",), tag="owns-interval", **fields):
        """The tasks form a chain."""
        flags = {"is_paused": False, "is_stale": False, "has_import_errors": False, "is_backfillable": True}
        details = {"params": {}, "timezone": "UTC", "max_active_runs": 1, "next_dagrun_logical_date": None}
        names = {"dag_id": dag_id, "fileloc": f"/dags/{dag_id}.py", "timetable_summary": None}
        tags = [{"name": tag}, {"name": "timezone:Asia/Seoul"}]
        self.dags.append({"tasks": tasks, "tags": tags, **names, **flags, **details, **fields})
        return self.dags[-1]

    def add_run(self, dag_id, run_id, state, logical_date, run_after=None, **task_states):
        run = {"dag_id": dag_id, "dag_run_id": run_id, "run_after": run_after or logical_date}
        run["logical_date"] = logical_date
        self.runs.append({**run, "state": state, "queued_at": None})
        for task_id, states in task_states.items():
            for index, task_state in enumerate(states) if isinstance(states, list) else [(-1, states)]:
                tries = {"try_number": 1, "max_tries": 2, "duration": 1, "end_date": None, "log": []}
                self.tasks.append({**run, **tries, "task_id": task_id, "map_index": index, "state": task_state})
        return self.runs[-1]

    def add_xcom(self, dag_id, run_id, task_id, key, value):
        self.xcoms.append(
            {"dag_id": dag_id, "run_id": run_id, "task_id": task_id, "map_index": -1, "key": key, "value": value}
        )

    def answer(self, method, path, query, body, token):
        if special := self.on_request(method, path, body):
            return special
        if path == ["auth", "token"]:
            self.logins += 1
            accepted = body["password"] == PASSWORD
            return (201, {"access_token": self.token}) if accepted else (401, {"detail": "Invalid credentials"})
        if token != f"Bearer {self.token}":
            return 401, {"detail": "Token Expired"}
        if method == "GET":
            reply = self._read(path[2:], query)
        else:
            self.writes.append((method, path[2:], body))
            reply = self._write(path[2:], body)
        return (404, {"detail": "Not found"}) if reply is None else (200, reply)

    def _read(self, path, query):
        match path:
            case ["dags"]:
                return _page("dags", _where(self.dags, is_stale=False), query)
            case ["importErrors"]:
                return _page("import_errors", self.import_errors, query)
            case ["backfills"]:
                return _page("backfills", self.backfills, query)
            case ["dags", dag_id] | ["dags", dag_id, "details"]:
                return _one(self.dags, dag_id=dag_id)
            case ["dags", dag_id, "tasks", *task_id]:
                tasks = [{"task_id": name} for name in _one(self.dags, dag_id=dag_id)["tasks"]]
                return _one(tasks, task_id=task_id[0]) if task_id else {"tasks": tasks}
            case ["dags", dag_id, "dagRuns"]:
                return _page("dag_runs", _where(self.runs, dag_id=dag_id), query)
            case ["dags", dag_id, "dagRuns", run_id]:
                return _one(self.runs, dag_id=dag_id, dag_run_id=run_id)
            case ["dags", dag_id, "dagRuns", run_id, "taskInstances"]:
                return _page("task_instances", _where(self.tasks, dag_id=dag_id, dag_run_id=run_id), query)
            case ["dags", "~", "dagRuns", "~", "taskInstances", "~", "xcomEntries"]:
                return _page("xcom_entries", _where(self.xcoms, key=query["xcom_key"][0]), query)
            case ["dags", dag_id, "dagRuns", run_id, "taskInstances", task_id, "xcomEntries", key]:
                return _one(self.xcoms, dag_id=dag_id, run_id=run_id, task_id=task_id, key=key)
            case ["dags", dag_id, "dagRuns", run_id, "taskInstances", task_id, *rest]:
                task = _one(self.tasks, dag_id=dag_id, dag_run_id=run_id, task_id=task_id)
                return {"content": task["log"]} if rest[0] == "logs" else task
        return None

    def _write(self, path, body):
        match path:
            case ["dags", dag_id]:
                _one(self.dags, dag_id=dag_id).update(body)
                return {}
            case ["dags", dag_id, "dagRuns"]:
                return self.add_run(dag_id, "manual", "success", None, "2030-01-01T00:00Z", work="success")
            case ["dags", dag_id, "clearTaskInstances"]:
                chain = _one(self.dags, dag_id=dag_id)["tasks"]
                downstream = chain[min(map(chain.index, body["task_ids"])) :]
                run = {"dag_id": dag_id, "dag_run_id": body["dag_run_id"]}
                tasks = [task for task in _where(self.tasks, **run) if task["task_id"] in downstream]
                if not body["dry_run"]:
                    for record in [*tasks, _one(self.runs, **run)]:
                        record["state"] = "success"
                return {"task_instances": tasks}
            case ["backfills", *_]:
                return {"total_entries": 3}
        return None


def _where(records, **fields):
    return [record for record in records if all(value in ("~", record[name]) for name, value in fields.items())]


def _one(records, **fields):
    return next(iter(_where(records, **fields)), None)


def _page(name, records, query):
    for parameter, values in query.items():
        if parameter in ("state", "task_id"):
            records = [record for record in records if record[parameter] in values]
        elif bound := re.fullmatch(r"(\w+)_(gt|gte|lte)", parameter):
            field, holds, limit = bound[1], BOUNDS[bound[2]], datetime.fromisoformat(values[0])
            records = [r for r in records if r[field] and holds(datetime.fromisoformat(r[field]), limit)]
    if (order := query.get("order_by", [""])[0]).startswith("-"):
        records = sorted(records, key=lambda record: datetime.fromisoformat(record[order[1:]]), reverse=True)
    offset, limit = int(query.get("offset", [0])[0]), min(int(query["limit"][0]), MAXIMUM_PAGE)
    return {name: records[offset : offset + limit], "total_entries": len(records)}


@contextmanager
def fake_airflow():
    airflow = FakeAirflow()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url = urlsplit(self.path)
            path = [unquote(segment) for segment in url.path.split("/")[1:]]
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            status, reply = airflow.answer(self.command, path, parse_qs(url.query), body, self.headers["Authorization"])
            self.send_response(status)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        airflow.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield airflow
        finally:
            server.shutdown()
