"""Log lines go to standard error with secrets hidden. Modules log through `logging.getLogger(__name__)`."""

import logging
import sys

from etl_jobs.secrets import redact


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure() -> None:
    handler = logging.StreamHandler(sys.stderr)
    # No time stamp: Kubernetes and Airflow each add one.
    handler.setFormatter(_RedactingFormatter("%(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("etl_jobs").setLevel(logging.INFO)
