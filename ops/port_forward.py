"""`kubectl port-forward`, started on first use and again whenever its pod has gone."""

import queue
import re
import subprocess
import threading
from collections.abc import Iterable

from ops.kube import Cluster
from ops.process import Failure


class PortForward:
    def __init__(self, cluster: Cluster, namespace: str, target: str, port: int) -> None:
        self._cluster = cluster
        self._arguments = ["port-forward", "--namespace", namespace, "--address", "127.0.0.1", target, f":{port}"]
        self._process: subprocess.Popen[str] | None = None
        self._port = 0
        self._starting = threading.Lock()

    def local_port(self, timeout: float) -> int:
        with self._starting:
            if self._process is None or self._process.poll() is not None:
                self._start(timeout)
            return self._port

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def _start(self, timeout: float) -> None:
        self._process = subprocess.Popen(
            self._cluster.kubectl_command(*self._arguments),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        outcome: queue.SimpleQueue[int | str] = queue.SimpleQueue()
        threading.Thread(target=_read_output, args=(self._process.stdout, outcome), daemon=True).start()
        try:
            port_or_error = outcome.get(timeout=timeout)
        except queue.Empty:
            port_or_error = f"kubectl port-forward was not ready in {timeout:.0f} s"
        if isinstance(port_or_error, str):
            self.close()
            raise Failure(port_or_error)
        self._port = port_or_error


def _read_output(lines: Iterable[str], outcome: "queue.SimpleQueue[int | str]") -> None:
    """Reads to the end, because kubectl prints a line for each connection and would block on a full pipe."""
    line = "kubectl port-forward ended"
    for line in lines:
        if listening := re.match(r"Forwarding from 127\.0\.0\.1:(\d+)", line):
            outcome.put(int(listening[1]))
    outcome.put(line.strip())
