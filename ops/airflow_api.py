"""A small client of Airflow's REST API."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import quote, urlencode

import urllib3

from ops.kube import Cluster, Json
from ops.port_forward import PortForward
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE

PAGE_SIZE = 100


class ApiError(Failure):
    """Airflow answered, and refused."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(f"Airflow answered {status}: {detail}")
        self.status = status
        self.detail = detail


class ApiDown(Failure):
    """Airflow did not answer, or failed on its own side. Trying later may help."""


class AirflowApi:
    """Paths are given as their segments under /api/v2, so that each is quoted: `api.get("dags", dag_id)`.

    `url` may be a function, asked before each request, for an address that can change. Threads may share a client.
    """

    def __init__(
        self, url: str | Callable[[], str], password: str, username: str = "admin", timeout: float = 30
    ) -> None:
        self._url = url if callable(url) else lambda: url
        self._credentials = {"username": username, "password": password}
        self._token: str | None = None
        self._logging_in = threading.Lock()
        # One more try covers a kept-alive connection that the server has closed. urllib3 never repeats a sent POST.
        retries = urllib3.Retry(1, redirect=False, allowed_methods={"GET", "PUT", "PATCH", "DELETE"})
        self._http = urllib3.PoolManager(maxsize=8, timeout=timeout, retries=retries)

    def get(self, *path: str | int, **query: object) -> Json:
        return self.request("GET", *path, query=query)

    def find(self, *path: str | int, **query: object) -> Json | None:
        """Like `get`, but None for what does not exist."""
        try:
            return self.get(*path, **query)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def items(self, *path: str | int, **query: object) -> Iterator[Json]:
        """Every entry of a collection, fetched a page at a time as the caller goes on."""
        offset = 0
        while True:
            page = self.get(*path, **query, limit=PAGE_SIZE, offset=offset)
            entries = next(value for value in page.values() if isinstance(value, list))
            yield from entries
            offset += len(entries)
            if not entries or offset >= page["total_entries"]:
                return

    def post(self, *path: str | int, **body: object) -> Json:
        return self.request("POST", *path, body=body)

    def patch(self, *path: str | int, **body: object) -> Json:
        return self.request("PATCH", *path, body=body)

    def task_instances(self, dag_id: str = "~", run_id: str = "~", **query: object) -> list[Json]:
        """`~` stands for every DAG or run."""
        return list(self.items("dags", dag_id, "dagRuns", run_id, "taskInstances", **query))

    def log(self, task: Json, try_number: int | None = None) -> list[Json]:
        """The records of a task instance's log, by default of its latest try. Each has at least an `event`."""
        path = (*task_path(task), "logs", try_number or task["try_number"])
        content = self.get(*path, map_index=task["map_index"], full_content=True)["content"]
        return [{"event": record} if isinstance(record, str) else record for record in content]

    def request(self, method: str, *path: str | int, query: Json | None = None, body: Json | None = None) -> Json:
        """A list in `query` repeats its parameter, and None leaves it out."""
        target = "/api/v2/" + "/".join(quote(str(segment), safe="") for segment in path)
        if given := {name: value for name, value in (query or {}).items() if value is not None}:
            target += "?" + urlencode(given, doseq=True)
        token = self._fresh_token(replacing=None)
        try:
            return self._send(method, target, body, token)
        except ApiError as error:
            if error.status not in (401, 403):
                raise
        # The token expired, or its signing key was rotated.
        return self._send(method, target, body, self._fresh_token(replacing=token))

    def _fresh_token(self, replacing: str | None) -> str:
        with self._logging_in:
            if self._token is None or self._token == replacing:
                try:
                    self._token = str(self._send("POST", "/auth/token", self._credentials, None)["access_token"])
                except ApiError as error:
                    user = self._credentials["username"]
                    raise ApiError(error.status, f"could not log in as {user}: {error.detail}") from None
            return self._token

    def _send(self, method: str, target: str, body: Json | None, token: str | None) -> Json:
        headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        try:
            reply = self._http.request(method, self._url().rstrip("/") + target, json=body, headers=headers)
        except urllib3.exceptions.HTTPError as error:
            raise ApiDown(f"Airflow's API does not answer: {getattr(error, 'reason', error)}") from None
        if reply.status >= 500:
            raise ApiDown(f"Airflow's API answered {reply.status}: {_detail(reply.data)}")
        if reply.status >= 300:
            raise ApiError(reply.status, _detail(reply.data))
        try:
            return dict(json.loads(reply.data or "null") or {})
        except ValueError:
            raise ApiDown(f"Something other than Airflow's API answers at {self._url()}.") from None


def task_path(task: Json) -> tuple[str, ...]:
    return "dags", task["dag_id"], "dagRuns", task["dag_run_id"], "taskInstances", task["task_id"]


def _detail(reply: bytes) -> str:
    try:
        detail = json.loads(reply)["detail"]
    except (ValueError, KeyError, TypeError):
        return " ".join(reply.decode(errors="replace").split())[:200]
    if isinstance(detail, list):
        # A validation error also echoes the input, which may be the password.
        return "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in detail)
    return str(detail.get("reason", detail) if isinstance(detail, dict) else detail)


@contextmanager
def connect(cluster: Cluster, timeout: float = 30) -> Iterator[AirflowApi]:
    """The cluster's Airflow as its admin, through a port-forward, so that it needs no ingress."""
    secret = cluster.secret(AIRFLOW_NAMESPACE, "airflow-admin")
    if not secret or "password" not in secret:
        raise ApiDown("The Secret airflow/airflow-admin has no password. Is Airflow installed? Locally: make up")
    forward = PortForward(cluster, AIRFLOW_NAMESPACE, "service/airflow-api-server", 8080)

    def url() -> str:
        try:
            return f"http://127.0.0.1:{forward.local_port(timeout)}"
        except Failure as failure:
            raise ApiDown(f"Airflow's API server cannot be reached: {failure.message}") from None

    try:
        yield AirflowApi(url, secret["password"], timeout=timeout)
    finally:
        forward.close()
