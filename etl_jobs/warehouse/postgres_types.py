"""Read a table's columns from PostgreSQL's catalog."""

from functools import cache

from etl_jobs.warehouse.dialect import Dialect
from etl_jobs.warehouse.schema import Column, ColumnType

_TYPE = """
    SELECT CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname::text ELSE t.oid::regtype::text END,
           typbasetype, typtypmod, typnotnull,
           COALESCE((SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)),
                    CASE WHEN typcategory = 'A' THEN typelem END)
    FROM pg_type t WHERE t.oid = {oid}"""
_WITH_SECONDS = ("time", "timetz", "timestamp", "timestamptz", "interval")
# These types cut their input without an error.
_SILENT_LIMITS = {
    "name": ColumnType("name", max_bytes=63),
    "char": ColumnType("char", max_bytes=1),
}


def writable_columns(warehouse: Dialect, table_oid: int) -> list[Column]:
    @cache
    def describe(oid: int, modifier: int) -> tuple[ColumnType, bool]:
        name, base, base_modifier, required, element = warehouse.row(_TYPE.format(oid=oid))
        if base:
            kind, inherited = describe(base, base_modifier)
            return kind, required or inherited
        if element:
            return ColumnType(name, element=describe(element, modifier)[0]), False
        return _scalar(name, modifier), False

    warehouse.execute(
        "SELECT attname, atttypid, atttypmod, attnotnull FROM pg_attribute "
        f"WHERE attrelid = {table_oid} AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum"
    )
    columns = []
    for name, oid, modifier, required in warehouse.cursor.fetchall():
        kind, required_by_domain = describe(oid, modifier)
        columns.append(Column(name, kind, required or required_by_domain))
    return columns


def _scalar(name: str, modifier: int) -> ColumnType:
    if name in _WITH_SECONDS:
        return ColumnType(name, scale=min(modifier & 0xFFFF, 6))
    if modifier < 0:
        return _SILENT_LIMITS.get(name, ColumnType(name))
    if name == "numeric":
        # The scale is a signed number of 11 bits.
        return ColumnType(name, precision=(modifier - 4) >> 16, scale=(((modifier - 4) & 0x7FF) ^ 1024) - 1024)
    if name in ("varchar", "bpchar"):
        return ColumnType(name, max_characters=modifier - 4)
    return ColumnType(name)
