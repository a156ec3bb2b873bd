"""PostgreSQL 15 and later. Readers are never blocked: they see the old rows until the load commits."""

import logging
from collections.abc import Callable, Iterable, Sequence

from psycopg2.extensions import connection as Connection

from etl_jobs.batch import Batch, Reject
from etl_jobs.errors import BadDataError, ConfigurationError
from etl_jobs.warehouse.dialect import STAGE, Dialect, assignments, describe_key, not_older, same_key
from etl_jobs.warehouse.postgres_copy import Copier
from etl_jobs.warehouse.postgres_types import writable_columns
from etl_jobs.warehouse.schema import Column, TableName, quote, quote_all

log = logging.getLogger(__name__)

_EQUAL_MEANS_SAME = {"int2", "int4", "int8", "float4", "float8", "bool", "date", "timestamp", "timestamptz", "uuid"}
# The keep-alives and the connection check free a vanished job's locks, even mid-statement.
# The last statement changes only what is still at PostgreSQL's default.
_SESSION = """
    SET standard_conforming_strings = on;
    SET jit = off;
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SET client_connection_check_interval = '1s';
    SELECT set_config(name, wanted, false)
    FROM (VALUES ('work_mem', '4MB', '64MB'), ('lock_timeout', '0', '30min')) AS settings (name, usual, wanted)
    WHERE current_setting(name) = usual"""


class Postgres(Dialect):
    reads_copy_data = True

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        if connection.server_version < 150000:
            raise ConfigurationError("the warehouse must be PostgreSQL 15 or later")
        # After waiting for another writer, a load must see what that one wrote.
        connection.set_session(isolation_level="READ COMMITTED")
        self.execute(_SESSION)
        self._types: dict[str, str] = {}

    def create_shared(self, schema: str, statements: Sequence[str] = ()) -> None:
        # IF NOT EXISTS fails when another transaction is creating the same thing.
        self._take_turn("shared objects")
        super().create_shared(schema, statements)

    def open_table(self, table: TableName, definition: Sequence[str]) -> list[Column]:
        if definition and not self.exists(table):
            self.create_shared(table.schema)
        self._take_turn(str(table))
        if definition:
            existed = self.exists(table)
            if existed:
                # Readers queue behind an ALTER TABLE that waits, even one that will change nothing.
                self.execute("SET LOCAL lock_timeout = '3s'")
            for statement in definition:
                self.execute(statement)
            # ALTER TABLE blocks readers until it commits. A new table, though, appears only with its rows.
            if existed:
                self.commit()
                self._take_turn(str(table))
        if not self.exists(table):
            return []
        oid, kind = self.row(f"SELECT oid, relkind FROM pg_class WHERE oid = {self._oid(table.sql)}")
        if kind not in ("r", "p"):
            raise ConfigurationError(f"{table} is a view or another kind of relation, not a table")
        self.execute(f"LOCK TABLE {table.sql} IN SHARE ROW EXCLUSIVE MODE")
        columns = writable_columns(self, oid)
        self._types = {column.name: column.type.name for column in columns}
        return columns

    def lock(self, table: TableName) -> None:
        """`open_table` has locked it already."""

    def can_write_in_place(self, table: TableName, columns: Sequence[Column], *, replacing: bool) -> bool:
        if not self.count(table, up_to=1):
            return True
        return replacing and not self._key_for_comparing(table, [column.name for column in columns])

    def write(
        self,
        target: str,
        columns: Sequence[Column],
        batches: Iterable[Batch],
        reject: Callable[[Reject], None],
        *,
        may_reject: bool,
    ) -> int:
        # Where the server reads a date itself, as in a composite type, 03/04/2024 is now an error and not a guess.
        self.execute("SET LOCAL DateStyle = 'ISO, YMD'")
        exact = not self._intercepts(target)
        return Copier(self.cursor, target, columns, reject, exact=exact).copy(batches, may_reject=may_reject)

    def create_stage(self, table: TableName, columns: Sequence[Column]) -> None:
        super().create_stage(table, columns)
        # With the table's checks on the stage, a row that breaks one is found while its line is still known.
        self.execute(
            "SELECT quote_ident(conname), pg_get_expr(conbin, conrelid) FROM pg_constraint "
            f"WHERE conrelid = {self._oid(table.sql)} AND contype = 'c' AND 0 <> ALL (conkey) "
            f"AND {_names_of('conrelid', 'conkey')} <@ {self.literal([column.name for column in columns])}"
        )
        for name, expression in self.cursor.fetchall():
            self.execute(f"ALTER TABLE {STAGE} ADD CONSTRAINT {name} CHECK ({expression})")

    def enforces_key(self, table: TableName, key: Sequence[str]) -> bool:
        return any(set(unique) <= set(key) for unique in self._unique_keys(table))

    def intercepts_writes(self, table: TableName) -> bool:
        return self._intercepts(table.sql)

    def keep_latest(self, names: Sequence[str], key: Sequence[str], latest_by: str) -> int:
        # Rows are compared as text, since json and some other types have no equality for DISTINCT.
        keys, newest = quote_all(key), quote(latest_by)
        self.execute(
            f"DELETE FROM {STAGE} WHERE ctid = ANY (ARRAY("
            f"SELECT ctid FROM (SELECT ctid, rank() OVER (PARTITION BY {keys} ORDER BY {newest} DESC) AS age, "
            f"row_number() OVER (PARTITION BY {keys}, ROW({quote_all(names)})::text) AS copy FROM {STAGE} "
            f"WHERE ({keys}) IN (SELECT {keys} FROM {STAGE} GROUP BY {keys} HAVING count(*) > 1)) AS repeated "
            "WHERE age > 1 OR copy > 1))"
        )
        return int(self.row(f"SELECT count(*) FROM {STAGE}")[0])

    def delete(self, table: TableName, condition: str = "TRUE") -> int:
        for child, is_itself in self._cascades(table):
            if not (is_itself and condition == "TRUE"):
                raise ConfigurationError(
                    f"deleting rows of {table} would change {child} by a foreign key's ON DELETE: use --mode upsert"
                )
        return super().delete(table, condition)

    def insert_staged(self, table: TableName, names: Sequence[str], condition: str = "TRUE") -> None:
        self.execute(_insert(table, names, condition))

    def replace_with_staged(self, table: TableName, names: Sequence[str]) -> int:
        """Rewrite only the rows that differ, which spares the indexes, the WAL and the next vacuum."""
        key = self._key_for_comparing(table, names)
        if not key:
            return super().replace_with_staged(table, names)
        # The planner would hash whole rows, which spills to disk and takes longer than a merge along the index.
        self.execute("SET LOCAL enable_hashjoin = off")
        previous, removed, added, staged = self.row(
            f"""WITH changes AS MATERIALIZED (
                SELECT stored.ctid AS old_row, {STAGE}.ctid AS new_row
                FROM {table.sql} AS stored FULL JOIN {STAGE} ON {same_key("stored", STAGE, key)}
                WHERE stored.ctid IS NULL OR {STAGE}.ctid IS NULL OR {self._differs(names, key)}
            ), removed AS (
                DELETE FROM {table.sql} WHERE ctid = ANY (ARRAY(SELECT old_row FROM changes)) RETURNING 1
            ), added AS (
                {_insert(table, names, "ctid = ANY (ARRAY(SELECT new_row FROM changes))")}
                AND (SELECT count(*) FROM removed) >= 0 -- makes the DELETE go first
                RETURNING 1
            )
            SELECT (SELECT count(*) FROM {table.sql}), (SELECT count(*) FROM removed), (SELECT count(*) FROM added),
                   (SELECT count(*) FROM {STAGE})"""
        )
        # A repeated key whose row is unchanged never reaches the index that would refuse it.
        if previous - removed + added != staged and (repeated := self.repeated_key(STAGE, key)):
            raise BadDataError(f"the key {describe_key(key, repeated)} occurs more than once in the file")
        log.info("%d rows removed and %d added; the others were unchanged", removed, added)
        return int(previous)

    def upsert_staged(self, table: TableName, names: Sequence[str], key: Sequence[str], latest_by: str | None) -> None:
        # The planner would hash the whole table, which takes longer than following its index.
        # Not on a small table: it might then scan the table, as it grows, once for each new row.
        (is_large,) = self.row(
            f"SELECT reltuples >= 100000 AND NOT relhassubclass FROM pg_class WHERE oid = {self._oid(table.sql)}"
        )
        if is_large and self.enforces_key(table, key):
            self.execute("SET LOCAL enable_hashjoin = off")
        update = ""
        if changes := assignments(names, key):
            wanted = f"{not_older('stored', latest_by)} AND {self._differs(names, key)}"
            update = f"WHEN MATCHED AND {wanted} THEN UPDATE SET {changes}"
        self.execute(
            f"MERGE INTO {table.sql} AS stored USING {STAGE} ON {same_key('stored', STAGE, key)} {update} "
            f"WHEN NOT MATCHED THEN INSERT ({quote_all(names)}) OVERRIDING SYSTEM VALUE "
            f"VALUES ({quote_all(names, f'{STAGE}.')})"
        )

    def _differs(self, names: Sequence[str], key: Sequence[str]) -> str:
        tests = []
        for name in names:
            kind, stored, staged = self._types[name], f"stored.{quote(name)}", f"{STAGE}.{quote(name)}"
            if kind in ("text", "varchar"):
                tests.append(f'{stored} COLLATE "C" IS DISTINCT FROM {staged}')
            elif kind not in _EQUAL_MEANS_SAME:
                # Slower, but it compares the stored bytes: it works for json, and tells 1.0 from 1.00.
                tests.append(f"record_image_ne(ROW({stored}), ROW({staged}))")
            elif name not in key:
                tests.append(f"{stored} IS DISTINCT FROM {staged}")
        return f"({' OR '.join(tests) or 'FALSE'})"

    def _intercepts(self, relation: str) -> bool:
        features = "relhastriggers OR relhasrules OR relrowsecurity OR relhassubclass"
        return bool(self.row(f"SELECT {features} FROM pg_class WHERE oid = {self._oid(relation)}")[0])

    def _take_turn(self, name: str) -> None:
        number = f"hashtextextended({self.literal(f'etl-jobs {name}')}, 0)"
        if not self.row(f"SELECT pg_try_advisory_xact_lock({number})")[0]:
            log.info("waiting for another job that is writing %s", name)
            self.execute(f"SELECT pg_advisory_xact_lock({number})")

    def _unique_keys(self, table: TableName) -> list[list[str]]:
        self.execute(
            f"SELECT {_names_of('indrelid', '(indkey::int2[])[:indnkeyatts - 1]')} FROM pg_index "
            f"WHERE indrelid = {self._oid(table.sql)} AND indisunique AND indisvalid AND indpred IS NULL "
            "AND indexprs IS NULL ORDER BY indisprimary DESC, indexrelid"
        )
        return [names for (names,) in self.cursor.fetchall()]

    def _key_for_comparing(self, table: TableName, names: Sequence[str]) -> Sequence[str]:
        """Empty if partitions make a ctid ambiguous, a delete would cascade, or a column is to take its default."""
        (has_children,) = self.row(f"SELECT relhassubclass FROM pg_class WHERE oid = {self._oid(table.sql)}")
        if has_children or self._cascades(table) or set(names) != set(self._types):
            return ()
        return next((key for key in self._unique_keys(table) if set(key) <= set(names)), ())

    def _cascades(self, table: TableName) -> list[tuple[str, bool]]:
        """The tables that a delete would change through a foreign key, and whether each is the table itself."""
        oid = self._oid(table.sql)
        self.execute(
            f"WITH parts AS (SELECT {oid} UNION SELECT relid FROM pg_partition_tree({oid})) "
            "SELECT conrelid::regclass::text, conrelid IN (TABLE parts) FROM pg_constraint "
            "WHERE confrelid IN (TABLE parts) AND confdeltype IN ('c', 'n', 'd')"
        )
        return self.cursor.fetchall()

    def _oid(self, relation: str) -> str:
        return f"{self.literal(relation)}::regclass"


def _insert(table: TableName, names: Sequence[str], condition: str) -> str:
    listed = quote_all(names)
    return f"INSERT INTO {table.sql} ({listed}) OVERRIDING SYSTEM VALUE SELECT {listed} FROM {STAGE} WHERE {condition}"


def _names_of(relation: str, numbers: str) -> str:
    return f"ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = {relation} AND attnum = ANY ({numbers}))"
