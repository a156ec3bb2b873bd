"""The HTTP server: routes each request to a service, and applies injected faults."""

import json
import logging
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

from sample_sources import name_gender, openweather, seoul
from sample_sources.alerts import AlertSink
from sample_sources.faults import Fault, Faults
from sample_sources.reply import Reply, json_reply, text_reply
from sample_sources.seoul_datasets import DATASETS

MAX_REQUEST_BYTES = 256 * 1024

log = logging.getLogger(__name__)


class SampleServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, host: str, port: int, samples: Path | None) -> None:
        super().__init__((host, port), _Handler)
        self.url = f"http://{host}:{self.server_address[1]}"
        self.samples = samples
        self.datasets = dict(DATASETS)
        self.faults = Faults()
        self.alert_sink = AlertSink()

    @property
    def alerts(self) -> list[dict[str, Any]]:
        return list(self.alert_sink.received)

    def inject(self, **fault: Any) -> None:
        self.faults.add(Fault(**fault))

    def answer(self, method: str, target: str, body: bytes) -> Reply:
        path, _, query = target.partition("?")
        segments = [unquote(segment) for segment in path.strip("/").split("/")]
        match method, segments:
            case "GET", ["health"] | [""]:
                return json_reply({"status": "ok", "data": "sample"})
            case "GET", ["name_gender.csv"]:
                return name_gender.answer(self.samples)
            case "GET", ["data", *_]:
                return openweather.answer(path, dict(parse_qsl(query)))
            case "POST", ["alerts", _, *_]:
                return self.alert_sink.receive(body)
            case "GET", ["alerts"]:
                return json_reply(self.alerts)
            case "DELETE", ["alerts"]:
                self.alert_sink.received.clear()
            case "POST", ["faults"]:
                try:
                    self.inject(**json.loads(body))
                except (ValueError, TypeError, RecursionError) as error:
                    return text_reply(f"bad fault: {error}", 400)
            case "DELETE", ["faults"]:
                self.faults.clear()
            case "GET", [_, _, _, *_]:
                return seoul.answer(segments, self.datasets, self.samples)
            case _:
                return text_reply("not found", 404)
        return text_reply("ok")


@contextmanager
def running(samples: Path | None = None, host: str = "127.0.0.1", port: int = 0) -> Iterator[SampleServer]:
    """Serve from a thread, by default on a free loopback port."""
    with SampleServer(host, port, samples) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: SampleServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def _serve(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not (length.isdecimal() and len(length) < 10 and int(length) <= MAX_REQUEST_BYTES):
            self.close_connection = True
            self._send(text_reply(f"a request may hold {MAX_REQUEST_BYTES} bytes", 413))
            return
        body = self.rfile.read(int(length))
        # Faults never hit the endpoint that clears them, nor the pod's probes.
        fault = None if self.path in ("/faults", "/health") else self.server.faults.take(self.path)
        match fault:
            case Fault("status", value=status):
                self._send(json_reply({"cod": status, "message": "injected fault"}, status))
            case Fault("code", value=code):
                self._send(seoul.result_reply(code))
            case Fault("body", value=text):
                self._send(text_reply(text))
            case Fault("drop"):
                self.close_connection = True
            case Fault("truncate"):
                self.close_connection = True
                self._send(self.server.answer(self.command, self.path, body), share=0.5)
            case _:
                time.sleep(fault.value if fault else 0)
                self._send(self.server.answer(self.command, self.path, body))

    do_GET = do_POST = do_DELETE = _serve

    def _send(self, reply: Reply, share: float = 1) -> None:
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        self.send_header("X-Sample-Data", "true")  # Jobs carry this mark to the warehouse.
        self.end_headers()
        self.wfile.write(reply.body[: int(len(reply.body) * share)])
        if self.path != "/health":
            log.info("%s %d, %d bytes", self.command, reply.status, len(reply.body))

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing: the stock lines quote the path, which holds the key."""
