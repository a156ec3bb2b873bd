"""Saves every row of a Seoul Open Data service, or nothing."""

import json
import logging
import tempfile
from collections.abc import Sequence
from typing import IO
from urllib.parse import quote

from etl_jobs.errors import TemporaryError
from etl_jobs.outcome import Result
from etl_jobs.secrets import read_secret
from etl_jobs.sources.paging import PagesDisagreeError, walk
from etl_jobs.sources.seoul_reply import Page, parse_page
from etl_jobs.sources.service import service_url
from etl_jobs.storage import web
from etl_jobs.storage.csv_file import write_csv
from etl_jobs.storage.local import file_error

MAX_WALKS = 3

log = logging.getLogger(__name__)


class SeoulService:
    def __init__(self, name: str, filters: Sequence[str]) -> None:
        root = service_url("ETL_SEOUL_URL", "seoul-api", "http://openapi.seoul.go.kr:8088")
        self._url = f"{root}/{quote(read_secret('seoul-api', 'key'), safe='')}/json/{name}"
        self._filters = "".join(f"{quote(value or ' ', safe='')}/" for value in filters)
        self.label = f"Seoul service {'/'.join([name, *filters])} at {web.label_of(root)}"
        self.is_sample = False

    def fetch_page(self, first: int, last: int) -> Page:
        def attempt() -> Page:
            reply = web.get(f"{self._url}/{first}/{last}/{self._filters}", self.label)
            if reply.status != 200:
                raise web.refusal(reply.status, self.label)
            self.is_sample = reply.is_sample
            return parse_page(reply.body, self.label)

        return web.retrying(attempt)


def save(service: SeoulService, target: str, concurrency: int) -> Result:
    # The rows wait on disk, because a later page may bring a field that the header must already have.
    try:
        with tempfile.TemporaryFile("w+") as spool:
            fields = _spool_rows(service, spool, concurrency)
            if not fields:
                raise TemporaryError(f"{service.label} has no rows: not published yet, or the filters match nothing")
            spool.seek(0)
            rows = (map(row.get, fields) for page in spool for row in json.loads(page))
            return write_csv(target, fields, rows, is_sample=service.is_sample)
    except OSError as error:
        raise file_error("cannot keep the pages in a temporary file", error) from None


def _spool_rows(service: SeoulService, spool: IO[str], concurrency: int) -> list[str]:
    """Write one JSON line a page, and return every field's name."""
    for attempt in range(1, MAX_WALKS + 1):
        spool.seek(0)
        spool.truncate()
        fields: dict[str, str] = {}
        try:
            for page in walk(service.fetch_page, concurrency):
                print(json.dumps(page), file=spool)
                for row in page:
                    fields |= row
            return list(fields)
        except PagesDisagreeError as error:
            log.warning("walk %d of %d: %s", attempt, MAX_WALKS, problem := str(error))
    raise TemporaryError(f"{service.label} gave no consistent result in {MAX_WALKS} walks: {problem}")
