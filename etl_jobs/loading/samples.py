"""Keep generated sample rows and real rows out of the same table."""

import logging
from collections.abc import Sequence

from etl_jobs.errors import ConfigurationError
from etl_jobs.warehouse.audit import Audit
from etl_jobs.warehouse.dialect import Dialect
from etl_jobs.warehouse.schema import TableName

log = logging.getLogger(__name__)


def make_way(warehouse: Dialect, audit: Audit, table: TableName, *, is_sample: bool, replacing: bool = False) -> bool:
    """Delete sample rows before real ones arrive, and return whether the table is empty now."""
    if not warehouse.count(table, up_to=1):
        return True
    samples = audit.sample_rows()
    if is_sample and samples is None:
        raise ConfigurationError(f"the source is sample data, but {table} holds real rows: set the source's real key")
    if samples is None:
        return False
    rows = warehouse.count(table)
    would_mix = is_sample and rows > samples
    would_delete_unknown_rows = not is_sample and rows != samples and not replacing
    if would_mix or would_delete_unknown_rows:
        raise ConfigurationError(f"{table} held sample rows, and has changed since: empty it, and load again")
    if is_sample:
        return False
    log.warning("real data reaches %s: its %d sample rows are deleted", table, warehouse.delete(table))
    return True


def digest_of_sampled(warehouse: Dialect, tables: Sequence[TableName]) -> str | None:
    """Stands for which of these tables hold samples. None if none does."""
    import hashlib

    sampled = set()
    for table in tables:
        if warehouse.count(table, up_to=1) and Audit(warehouse, table).sample_rows() is not None:
            log.info("%s holds sample rows, so what is made from it counts as samples", table)
            sampled.add(table.sql)
    return hashlib.sha256(" ".join(sorted(sampled)).encode()).hexdigest() if sampled else None
