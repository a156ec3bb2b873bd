"""pandas at its fastest: Arrow's parser, Arrow-backed columns, and binary COPY through ADBC."""

import sys

import pandas as pd
from adbc_driver_postgresql import dbapi

path, dsn, mode = sys.argv[1:]
frame = pd.read_csv(path, engine="pyarrow", dtype_backend="pyarrow")
with dbapi.connect(dsn) as connection, connection.cursor() as cursor:
    if mode == "replace":
        cursor.execute("TRUNCATE bench.orders")
        cursor.adbc_ingest("orders", frame, mode="append", db_schema_name="bench")
    else:
        cursor.adbc_ingest("stage", frame, temporary=True)
        changes = ", ".join(f"{name} = excluded.{name}" for name in frame.columns if name != "id")
        cursor.execute(f"INSERT INTO bench.orders SELECT * FROM stage ON CONFLICT (id) DO UPDATE SET {changes}")
    connection.commit()
