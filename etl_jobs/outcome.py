"""How a job reports: a JSON line on standard output, and the same in the pod's termination message."""

import json
import logging
import os
from collections.abc import Mapping

from etl_jobs.errors import JobError, UsageError
from etl_jobs.secrets import redact

Result = Mapping[str, object]

# Kubernetes cuts a termination message at this size, which would leave broken JSON.
MAX_MESSAGE_BYTES = 4096

log = logging.getLogger(__name__)


def report_result(result: Result) -> None:
    line = _to_json(result)
    if len(line.encode()) >= MAX_MESSAGE_BYTES:
        raise UsageError(f"the job finished, but its result is over {MAX_MESSAGE_BYTES} bytes: use shorter paths")
    _write_termination_message(line)
    print(line, flush=True)


def report_error(error: JobError) -> None:
    message = redact(str(error))
    log.error("%s", message)
    while len((line := _to_json({"error": message, "kind": error.kind})).encode()) >= MAX_MESSAGE_BYTES:
        message = message[: len(message) * 3 // 4] + "…"
    _write_termination_message(line)


def _to_json(fields: Result) -> str:
    return json.dumps(fields, ensure_ascii=False, default=str).encode(errors="replace").decode()


def _write_termination_message(line: str) -> None:
    if path := os.environ.get("ETL_RESULT_FILE"):
        try:
            with open(path, "w", encoding="utf-8") as file:
                file.write(line)
        except OSError as error:
            log.warning("cannot write ETL_RESULT_FILE: %s", error)
