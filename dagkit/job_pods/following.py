"""Background streams of one pod's state and of its log. Both reconnect, since neither fault is the job's."""

import threading
from contextlib import suppress
from typing import Self

from kubernetes.client import ApiException
from structlog.typing import FilteringBoundLogger as Logger
from urllib3.exceptions import HTTPError

from dagkit.job_pods.api import Json, PodApi

STREAM_FAULTS = (ApiException, HTTPError, OSError, ValueError)
RECONNECT_SECONDS = 1


class _Stream:
    def __init__(self) -> None:
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_reading, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def _keep_reading(self) -> None:
        while not self._closed.is_set():
            with suppress(*STREAM_FAULTS):
                self._read()
            self._closed.wait(RECONNECT_SECONDS)

    def _read(self) -> None:
        raise NotImplementedError


class PodWatch(_Stream):
    def __init__(self, api: PodApi, pod: Json) -> None:
        super().__init__()
        self._api, self._name, self._uid = api, pod["metadata"]["name"], pod["metadata"]["uid"]
        self._state = (pod, False)
        self._changed = threading.Event()
        self.start()

    def latest(self, timeout: float) -> tuple[Json, bool]:
        """The pod as last seen and whether it is gone, as soon as either changes."""
        self._changed.wait(timeout)
        self._changed.clear()
        return self._state

    def _read(self) -> None:
        changes = self._api.watch(self._name)
        # A watch is silent about a pod that vanished before it began.
        if self._api.read(self._name) is None:
            self._see(self._state[0], gone=True)
        for change in changes:
            if change["type"] != "ERROR":
                is_ours = change["object"]["metadata"]["uid"] == self._uid
                self._see(change["object"] if is_ours else self._state[0], change["type"] == "DELETED" or not is_ours)

    def _see(self, pod: Json, gone: bool) -> None:
        self._state = (pod, gone)
        self._changed.set()


class LogRelay(_Stream):
    """Copies the job's lines into the task's log, each once."""

    def __init__(self, api: PodApi, name: str, log: Logger) -> None:
        super().__init__()
        self._api, self._name, self._log = api, name, log
        self._last_stamp = ""
        self._writing = threading.Lock()

    def finish(self) -> None:
        """Read what is left in one request: a followed log ends up to a second after its container."""
        with self._writing:
            self._closed.set()
        try:
            self._copy(follow=False)
        except STREAM_FAULTS as fault:
            self._log.warning("The end of the job's log could not be read: %s", type(fault).__name__)

    def _read(self) -> None:
        self._copy(follow=True)

    def _copy(self, follow: bool) -> None:
        # sinceTime is precise to the second, so the first lines may have been seen before.
        seen = self._last_stamp
        for line in self._api.log(self._name, follow=str(follow).lower(), **({"sinceTime": seen} if seen else {})):
            stamp, _, text = line.partition(" ")
            with self._writing:
                if follow and self._closed.is_set():
                    return
                if stamp[:1].isdigit() and stamp > seen:
                    self._last_stamp = max(stamp, self._last_stamp)
                    self._log.info("[job] %s", text)
