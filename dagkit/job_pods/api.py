"""The few Kubernetes calls that job pods need, as plain JSON: the client's models are slow to build."""

import json
from collections.abc import Iterator
from typing import Any

from airflow.providers.cncf.kubernetes.kubernetes_helper_functions import generic_api_retry
from kubernetes.client import ApiClient, ApiException, Configuration
from kubernetes.config import load_incluster_config

Json = dict[str, Any]
NAMESPACE = "etl-jobs"
STREAM_SECONDS = 60
CONFLICT = 409


class PodApi:
    def __init__(self, namespace: str = NAMESPACE) -> None:
        # Not the provider's hook, which first spends a quarter of a second looking for a Connection.
        settings = Configuration()
        load_incluster_config(settings)
        self._client, self._namespace = ApiClient(settings), namespace

    def create(self, pod: Json) -> Json:
        return self._json("POST", "pods", pod)

    def read(self, name: str) -> Json | None:
        return next(iter(self.find(fieldSelector=f"metadata.name={name}")), None)

    def find(self, **selectors: str) -> list[Json]:
        return list(self._json("GET", "pods", None, **selectors)["items"])

    def events(self, name: str) -> list[Json]:
        return list(self._json("GET", "events", fieldSelector=f"involvedObject.name={name}")["items"])

    def delete(self, pod: Json, **options: Any) -> None:
        """Delete this very pod, never a later one of the same name."""
        metadata = pod["metadata"]
        try:
            self._json("DELETE", f"pods/{metadata['name']}", {"preconditions": {"uid": metadata["uid"]}, **options})
        except ApiException as error:
            if error.status not in (404, CONFLICT):
                raise

    def watch(self, name: str) -> Iterator[Json]:
        query = {"fieldSelector": f"metadata.name={name}", "watch": "true", "timeoutSeconds": str(STREAM_SECONDS // 2)}
        return map(json.loads, self._send("GET", "pods", None, query))

    def log(self, name: str, **query: str) -> Iterator[str]:
        reply = self._send("GET", f"pods/{name}/log", None, {"timestamps": "true", **query})
        return (line.decode(errors="replace").rstrip("\n") for line in reply)

    def _json(self, method: str, path: str, body: Json | None = None, **query: str) -> Json:
        reply = generic_api_retry(self._send)(method, path, body, query)
        # Raised out here: the provider would retry a conflict for 15 s, but for us it is an answer.
        if reply.status == CONFLICT:
            raise ApiException(http_resp=reply)
        return dict(json.loads(reply.data))

    def _send(self, method: str, path: str, body: Json | None, query: dict[str, str]) -> Any:
        request = self._client.param_serialize(
            method,
            f"/api/v1/namespaces/{self._namespace}/{path}",
            query_params=list(query.items()),
            header_params={"Content-Type": "application/json"},
            body=body,
            auth_settings=["BearerToken"],
        )
        reply = self._client.call_api(*request, _request_timeout=(10, STREAM_SECONDS)).response
        if reply.status >= 400 and reply.status != CONFLICT:
            raise ApiException(http_resp=reply)
        return reply
