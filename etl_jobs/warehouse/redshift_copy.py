"""Redshift's bulk path: gzipped files under an S3 prefix, a manifest, and one COPY."""

import gzip
import json
import logging
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

from etl_jobs.errors import ConfigurationError, JobError, TemporaryError
from etl_jobs.secrets import optional_secret
from etl_jobs.storage import atomic_target, s3, scheme_of
from etl_jobs.warehouse.dialect import Dialect
from etl_jobs.warehouse.schema import quote_all

# Redshift loads files in parallel, but never splits a gzipped one.
ROWS_PER_FILE = 250_000

log = logging.getLogger(__name__)


def copy_through_s3(
    warehouse: Dialect, target: str, names: Sequence[str], rows: Iterable[Sequence[str | None]], prefix: str
) -> int:
    if scheme_of(prefix) != "s3":
        raise ConfigurationError("the Secret warehouse/staging-prefix must be an s3:// URL")
    folder = f"{prefix.rstrip('/')}/{uuid.uuid4().hex}"
    # JSON, because CSV has no spelling of NULL that could not also be somebody's text.
    lines = (json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)
    with _temporary_objects() as uploaded:
        sent = 0
        for first in lines:
            part = f"{folder}/{len(uploaded):05d}.json.gz"
            sent += _upload(part, chain([first], islice(lines, ROWS_PER_FILE - 1)))
            uploaded.append(part)
        if not sent:
            return 0
        # Without a manifest COPY takes its path as a prefix, and would not miss a missing file.
        manifest = f"{folder}/manifest"
        with atomic_target(manifest) as file:
            file.write(json.dumps({"entries": [{"url": part, "mandatory": True} for part in uploaded]}).encode())
        uploaded.append(manifest)
        warehouse.execute(_copy_statement(warehouse, target, names, manifest))
    (loaded,) = warehouse.row("SELECT pg_last_copy_count()")
    if loaded != sent:
        raise TemporaryError(f"COPY loaded {loaded} of {sent} rows")
    return sent


def _upload(url: str, lines: Iterable[str]) -> int:
    count = 0
    with atomic_target(url) as file, gzip.open(file, "wt", compresslevel=1, encoding="utf-8") as text:
        for line in lines:
            text.write(line)
            count += 1
    return count


def _copy_statement(warehouse: Dialect, target: str, names: Sequence[str], manifest: str) -> str:
    role = optional_secret("warehouse", "iam-role", sensitive=False)
    region = optional_secret("aws", "region", sensitive=False)
    return (
        f"COPY {target} ({quote_all(names)}) FROM {warehouse.literal(manifest)} "
        f"IAM_ROLE {warehouse.literal(role) if role else 'default'} "
        + (f"REGION {warehouse.literal(region)} " if region else "")
        + "MANIFEST FORMAT JSON 'auto' GZIP DATEFORMAT 'auto' TIMEFORMAT 'auto' COMPUPDATE OFF STATUPDATE OFF"
    )


@contextmanager
def _temporary_objects() -> Iterator[list[str]]:
    urls: list[str] = []
    try:
        yield urls
    finally:
        try:
            s3.delete_objects(urls)
        except JobError as error:
            log.warning("staged files stay behind: %s", error)
