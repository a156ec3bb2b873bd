"""A job as a subprocess, for `make demo`: the same arguments, working files and Secrets as in a pod."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from structlog.typing import FilteringBoundLogger as Logger

from dagkit.job_outcome import Outcome, Stopped
from pod_causes import Cause, Kind, explain_exit

ROOT = Path(__file__).resolve().parent.parent


class ProcessRunner:
    def __init__(
        self, arguments: list[str], secret_names: Sequence[str], run: str, log: Logger, stopping: Callable[[], bool]
    ) -> None:
        self._arguments, self._secret_names, self._run = arguments, secret_names, run
        self._log, self._stopping = log, stopping
        self._process: subprocess.Popen[str] | None = None

    def run(self) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="etl-job-") as folder:
            result, secrets = Path(folder, "result"), Path(folder, "secrets")
            result.touch()
            secrets.mkdir()
            for name in self._secret_names:
                secret = Path(os.environ["ETL_SECRETS_DIR"], name)
                if not secret.is_dir():
                    return Outcome(78, "", Cause(Kind.MISSING_SECRET, f"Secret {name} does not exist"))
                (secrets / name).symlink_to(secret)
            status = self._execute({"ETL_SECRETS_DIR": str(secrets), "ETL_RESULT_FILE": str(result)})
            message = result.read_text()
        return Outcome(status, message, explain_exit(status, message) if status else None)

    def remove(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()

    def _execute(self, files: dict[str, str]) -> int:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
        self._process = process = subprocess.Popen(
            [Path(sys.executable).with_name("etl-jobs"), *self._arguments],
            env={**inherited, **files, "ETL_RUN": self._run},
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        reader = threading.Thread(target=self._relay, args=(process.stdout,), daemon=True)
        reader.start()
        while reader.is_alive():
            if self._stopping():
                raise Stopped
            reader.join(0.2)
        status = process.wait()
        return status if status >= 0 else 128 - status

    def _relay(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._log.info("[job] %s", line.rstrip())
