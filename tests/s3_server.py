"""A real S3 server, SeaweedFS, on loopback. For its first 15 s it holds back every write but the first."""

import json
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from ops.embedded_postgres import free_port
from ops.tools import tool

BUCKET = "landing"
KEY_ID, SECRET_KEY = "canary-key-id", "canary-secret-key"


@contextmanager
def s3_server():
    """Yield a boto3 client of a server that has one empty bucket."""
    ports = set()
    while len(ports) < 8:
        ports.add(free_port())
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    options = dict(zip(names, ports, strict=True))
    client = boto3.Session(KEY_ID, SECRET_KEY, region_name="us-east-1").client(
        "s3", endpoint_url=f"http://127.0.0.1:{options['s3.port']}", config=Config(retries={"max_attempts": 0})
    )
    with tempfile.TemporaryDirectory(prefix="etl-s3-") as name, (Path(name) / "log").open("w") as log:
        keys = [{"accessKey": KEY_ID, "secretKey": SECRET_KEY}]
        identity = {"name": "jobs", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (Path(name) / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options |= {
            "dir": name,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 32,
            "filer.localSocket": f"{name}/filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": f"{name}/s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [tool("weed"), "server", *(f"-{option}={value}" for option, value in options.items())]
        with subprocess.Popen(command, cwd=name, stdout=log, stderr=log) as server:
            try:
                _create_bucket(client, server, Path(log.name))
                yield client
            finally:
                server.kill()
                for port in ports:
                    for socket in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                        socket.unlink()


def _create_bucket(client, server, log):
    deadline = time.monotonic() + 120
    while True:
        try:
            return client.create_bucket(Bucket=BUCKET)
        except (BotoCoreError, ClientError):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
