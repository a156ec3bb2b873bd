"""One cluster, through the Kubernetes client: the local one, or a context of the user's own kubeconfig."""

import base64
import json
import shlex
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from urllib3.exceptions import HTTPError

from ops.process import Failure, run
from ops.project import CLUSTER_NAME, KUBECONFIG, ROOT
from ops.tools import tool
from pod_causes import Cause, explain

Json = dict[str, Any]


class ApiError(Failure):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"Kubernetes answered {status}: {message}")
        self.status = status


class Cluster:
    """Answers are the API's plain JSON, since the client's models take longer to import than a command may."""

    def __init__(self, context: str | None = None) -> None:
        self.is_local = not context
        self.context = context or f"kind-{CLUSTER_NAME}"
        # What helm, helmfile and kubectl need in their environment, besides the context's name.
        self.env = {"KUBECONFIG": str(KUBECONFIG)} if self.is_local else {}
        # What a suggested make command needs, or it would aim at kind.
        self.make_option = "" if self.is_local else shlex.quote(f"CONTEXT={context}")

    @cached_property
    def client(self) -> Any:
        from kubernetes import client, config

        if self.is_local and not KUBECONFIG.exists():
            raise Failure("There is no local cluster. Run `make up`, or name a real one with CONTEXT=.")
        settings = client.Configuration()
        settings.retries = False
        settings.connection_pool_maxsize = 32
        try:
            config.load_kube_config(self.env.get("KUBECONFIG"), self.context, settings, persist_config=False)
        except config.ConfigException as error:
            raise Failure(f"Cannot use the context {self.context}: {error}") from None
        return client.ApiClient(settings)

    def get(self, path: str, **query: Any) -> Json:
        return self.request("GET", path, **query)

    def find(self, path: str) -> Json | None:
        try:
            return self.get(path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def request(self, method: str, path: str, body: Json | None = None, **query: Any) -> Json:
        """PATCH is a JSON merge patch."""
        return dict(json.loads(self.send(method, path, body, **query).data))

    def stream(self, path: str, **query: Any) -> Iterator[str]:
        """The lines of a log or a watch, as they come."""
        for line in self.send("GET", path, timeout=None, **query):
            yield line.decode(errors="replace").rstrip("\n")

    def send(self, method: str, path: str, body: Json | None = None, timeout: float | None = 30, **query: Any) -> Any:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = self.client.param_serialize(
            method,
            path,
            query_params=[(name, value) for name, value in query.items() if value is not None],
            header_params={"Content-Type": content_type},
            body=body,
            auth_settings=["BearerToken"],
        )
        try:
            reply = self.client.call_api(*request, _request_timeout=(5, timeout)).response
        except HTTPError as error:
            advice = " Is Docker running? `make up` starts it again." if self.is_local else ""
            raise Failure(f"The cluster {self.context} does not answer ({type(error).__name__}).{advice}") from None
        if reply.status >= 400:
            is_json = "json" in reply.headers.get("Content-Type", "")
            raise ApiError(reply.status, reply.json().get("message") if is_json else reply.reason)
        return reply

    def secret(self, namespace: str, name: str) -> dict[str, str] | None:
        found = self.find(f"/api/v1/namespaces/{namespace}/secrets/{name}")
        return found and {key: base64.b64decode(value).decode() for key, value in found.get("data", {}).items()}

    def explain(self, pod: Json) -> Cause | None:
        namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
        events = self.get(f"/api/v1/namespaces/{namespace}/events", fieldSelector=f"involvedObject.name={name}")
        return explain(pod, events["items"])

    def kubectl_command(self, *arguments: str) -> list[str]:
        kubeconfig = ["--kubeconfig", str(KUBECONFIG)] if self.is_local else []
        return [str(tool("kubectl")), *kubeconfig, "--context", self.context, *arguments]

    def kubectl_to_type(self) -> str:
        return shlex.join(word.removeprefix(f"{ROOT}/") for word in self.kubectl_command())

    def kubectl(self, *arguments: str, stdin: str | None = None) -> str:
        return run(*self.kubectl_command(*arguments), stdin=stdin)
