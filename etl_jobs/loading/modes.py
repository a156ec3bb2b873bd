"""The rules of the four load modes, applied to rows that are already checked."""

import logging
from collections.abc import Sequence

from etl_jobs.errors import BadDataError, ConfigurationError, UsageError
from etl_jobs.loading.options import LoadOptions
from etl_jobs.values.cleaners import cleaner_for
from etl_jobs.values.spelling import Spelling
from etl_jobs.warehouse.dialect import STAGE, Dialect, describe_key
from etl_jobs.warehouse.schema import Column, quote, quote_all

log = logging.getLogger(__name__)


def window_condition(warehouse: Dialect, columns: Sequence[Column], options: LoadOptions) -> str:
    """The rows that a `replace` or a `window` load stands for."""
    if options.mode != "window":
        return "TRUE"
    column = next(column for column in columns if column.name == options.window_column)
    clean = cleaner_for(column._replace(required=True), Spelling(timezone=options.timezone, decimal_mark="."))
    bounds = []
    for option, text in (("--from", options.window_from), ("--to", options.window_to)):
        try:
            bounds.append(warehouse.literal(clean(text)))
        except ValueError as error:
            raise UsageError(f"{option} does not suit the column {column.name}: {text!r} {error}") from None
    name, (start, end) = quote(column.name), bounds
    # The empty subquery lends the bounds the column's type, so that 9 comes before 10.
    if not warehouse.row(f"SELECT COALESCE((SELECT {name} FROM {options.table.sql} WHERE FALSE), {start}) < {end}")[0]:
        raise UsageError(f"--from {options.window_from} is not before --to {options.window_to}, so the window is empty")
    return f"{name} >= {start} AND {name} < {end}"


def settle_keys(warehouse: Dialect, names: Sequence[str], rows: int, options: LoadOptions) -> int:
    """Leave one staged row a key, and return how many rows that is."""
    if not options.key:
        return rows
    repeated = warehouse.repeated_key(STAGE, options.key)
    advice = "pick the winner with --latest-by"
    if repeated and options.latest_by:
        kept = warehouse.keep_latest(names, options.key, options.latest_by)
        log.info("%d rows give way to a later row of the same key", rows - kept)
        rows, repeated = kept, warehouse.repeated_key(STAGE, options.key)
        advice = f"its rows differ, yet have the same {options.latest_by}"
    if repeated:
        raise BadDataError(f"the key {describe_key(options.key, repeated)} occurs more than once in the file: {advice}")
    return rows


def apply_staged(warehouse: Dialect, names: Sequence[str], window: str, options: LoadOptions) -> int:
    """Move the staged rows into the table, and return how many rows they replace as a whole."""
    table = options.table
    if options.mode == "replace":
        return warehouse.replace_with_staged(table, names)
    if options.mode == "upsert":
        _refuse_repeats_in_table(warehouse, options)
        warehouse.upsert_staged(table, names, options.key, options.latest_by)
        return 0
    previous = 0
    if options.window_column:
        # A row outside the window would be added again by every retry.
        if outside := warehouse.first(
            f"SELECT {quote(options.window_column)} FROM {STAGE} WHERE NOT ({window}) LIMIT 1"
        ):
            raise BadDataError(
                f"the file has a row with {options.window_column} {outside[0]}, outside the window "
                f"from {options.window_from} up to but not including {options.window_to}"
            )
        previous = warehouse.delete(table, window)
    warehouse.insert_staged(table, names)
    _refuse_repeats_in_table(warehouse, options)
    return previous


def verify_count(warehouse: Dialect, rows: int, window: str, options: LoadOptions) -> None:
    table = options.table
    if options.mode not in ("replace", "window") or not warehouse.intercepts_writes(table):
        return
    if (held := warehouse.count(table, window)) != rows:
        raise ConfigurationError(
            f"{table} would hold {held} rows in place of the file's {rows}: a trigger, rule or policy interferes"
        )


def refuse_shrinking(rows: int, previous: int, options: LoadOptions) -> None:
    if options.allow_shrink:
        return
    if rows == 0:
        raise BadDataError(
            f"the source has no rows to load, so {options.table} is unchanged; --allow-shrink accepts that"
        )
    if rows * 2 < previous:
        raise BadDataError(
            f"the source has {rows} rows, under half of the {previous} it would replace, "
            f"so {options.table} is unchanged; --allow-shrink accepts that"
        )


def _refuse_repeats_in_table(warehouse: Dialect, options: LoadOptions) -> None:
    if not options.key or warehouse.enforces_key(options.table, options.key):
        return
    key = quote_all(options.key)
    if repeated := warehouse.repeated_key(options.table.sql, options.key, f"({key}) IN (SELECT {key} FROM {STAGE})"):
        raise BadDataError(
            f"{options.table} would hold the key {describe_key(options.key, repeated)} more than once: "
            "is --key the whole key?"
        )
