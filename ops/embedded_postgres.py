"""A throwaway PostgreSQL server on loopback, for the demo, the tests and the benchmarks."""

import os
import pwd
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ops.process import Failure, run
from ops.tools import tool


@dataclass(frozen=True)
class Postgres:
    port: int
    password: str

    def dsn(self, database: str = "postgres") -> str:
        return f"postgresql://postgres:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self, name: str) -> str:
        """Create the database and return its DSN."""
        address = ("-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres")
        run(tool("postgres").with_name("createdb"), *address, name, env={"PGPASSWORD": self.password})
        return self.dsn(name)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def embedded_postgres(durable: bool = False) -> Iterator[Postgres]:
    """`durable` keeps fsync on, as a benchmark needs."""
    postgres = tool("postgres")
    server = Postgres(free_port(), secrets.token_hex(16))
    with tempfile.TemporaryDirectory(prefix="etl-postgres-") as name:
        folder = Path(name)
        log = folder / "log"
        (folder / "password").write_text(server.password)
        with log.open("w") as output:
            options: dict[str, Any] = {"cwd": folder, "stdout": output, "stderr": output, **_owner(folder)}
            initdb = "-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync".split()  # noqa: SIM905
            if subprocess.run([postgres.with_name("initdb"), *initdb], **options).returncode:
                raise Failure(f"initdb failed:\n{log.read_text()}")
            settings = ["-D", "data", "-h", "127.0.0.1", "-p", str(server.port), "-k", "", f"--fsync={durable}"]
            # A group of its own, so that Ctrl-C stops its clients first.
            process = subprocess.Popen([postgres, *settings], process_group=0, **options)
        try:
            while "ready to accept connections" not in log.read_text():
                if process.poll() is not None:
                    raise Failure(f"PostgreSQL did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield server
        finally:
            process.send_signal(signal.SIGQUIT)
            process.wait()


def _owner(folder: Path) -> dict[str, Any]:
    """PostgreSQL refuses to run as root: give the folder to `nobody`, and return how to become that user."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    for path in (folder, *folder.iterdir()):
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
