"""The benchmark's table, and its CSV files, which PostgreSQL generates."""

from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg2

TABLE = "bench.orders"
CREATE = f"""
    CREATE SCHEMA bench;
    CREATE TABLE {TABLE} (
        id bigint, customer text, city text, quantity bigint, amount double precision,
        paid boolean, ordered_on date, updated_at timestamptz
    )"""
_COLUMNS = "id, customer, city, quantity, amount, paid, ordered_on, updated_at"


def orders(first: int, last: int, changed: str = "false") -> str:
    """A query for the orders with these ids. Those that meet the condition `changed` have a newer version."""
    return f"""
        SELECT id,
               'Customer ' || id * 7919 % 250000 || CASE WHEN id % 50 = 0 THEN ', Ltd.' ELSE '' END AS customer,
               (ARRAY['Seoul', 'Busan', '인천', 'São Paulo', 'New York', NULL])[id % 6 + 1] AS city,
               id % 40 + ({changed})::int AS quantity,
               id * 104729 % 10000000 / 100::float8 AS amount,
               id % 3 > 0 AS paid,
               date '2020-01-01' + (id % 1500)::int AS ordered_on,
               timestamptz '2024-01-01Z' + (id + ({changed})::int * 86400) * interval '1 second' AS updated_at
        FROM generate_series({first}::bigint, {last}) AS id"""


def write_csv(dsn: str, query: str, path: Path) -> Path:
    spelled = _COLUMNS.replace("paid", "paid::text").replace(
        "updated_at", """to_char(updated_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS updated_at"""
    )
    with closing(psycopg2.connect(dsn)) as connection, path.open("wb") as file:
        connection.cursor().copy_expert(f"COPY (SELECT {spelled} FROM ({query}) AS o) TO STDOUT CSV HEADER", file)
    return path


def fill(dsn: str, path: Path) -> None:
    with closing(psycopg2.connect(dsn)) as connection, connection, path.open("rb") as file:
        connection.cursor().copy_expert(f"COPY {TABLE} ({_COLUMNS}) FROM STDIN CSV HEADER", file, size=2**20)


def checksum(dsn: str, query: str = f"TABLE {TABLE}") -> Any:
    """The same for the same values, whatever the rows' order and whatever columns a tool adds."""
    row = "ROW(id, customer, city, quantity, amount::float8, paid, ordered_on::date, updated_at::timestamptz)"
    return execute(dsn, f"SELECT count(*), sum(hash_record_extended({row}, 0)) FROM ({query}) AS o")


def execute(dsn: str, *statements: str) -> Any:
    """Run each statement by itself, and return the last one's first row."""
    with closing(psycopg2.connect(dsn)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchone() if cursor.description else None
