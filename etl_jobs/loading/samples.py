"""Keep generated sample rows and real rows out of the same table."""

import logging

from etl_jobs.errors import ConfigurationError
from etl_jobs.loading.options import LoadOptions
from etl_jobs.warehouse.audit import Audit
from etl_jobs.warehouse.dialect import Dialect

log = logging.getLogger(__name__)


def make_way(warehouse: Dialect, audit: Audit, options: LoadOptions, *, is_sample: bool) -> bool:
    """Delete sample rows before real ones arrive, and return whether the table is empty now."""
    table = options.table
    if not warehouse.count(table, up_to=1):
        return True
    samples = audit.sample_rows()
    if is_sample and samples is None:
        raise ConfigurationError(f"the source is sample data, but {table} holds real rows: set the source's real key")
    if samples is None:
        return False
    rows = warehouse.count(table)
    would_mix = is_sample and rows > samples
    would_delete_unknown_rows = not is_sample and rows != samples and options.mode != "replace"
    if would_mix or would_delete_unknown_rows:
        raise ConfigurationError(f"{table} held sample rows, and has changed since: empty it, and load again")
    if is_sample:
        return False
    log.warning("first real load of %s: its %d sample rows are deleted", table, warehouse.delete(table))
    return True
