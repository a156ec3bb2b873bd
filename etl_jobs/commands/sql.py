"""`etl-jobs sql`."""

import logging
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from etl_jobs.errors import BadDataError, ConfigurationError, UsageError
from etl_jobs.outcome import Result
from etl_jobs.warehouse.checks import parse_check
from etl_jobs.warehouse.schema import TableName
from etl_jobs.warehouse.sql_file import read_definition, read_statements

if TYPE_CHECKING:
    from etl_jobs.warehouse.dialect import Dialect

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="SQL statements, without BEGIN or COMMIT")
    add("--param", action="append", default=[], type=_parameter, metavar="NAME=VALUE", help="the value of %%(NAME)s")
    add("--table", type=TableName.parse, metavar="SCHEMA.NAME", help="the table it writes: {table} in the file")
    add("--ddl", metavar="FILE", help="SQL that creates or updates that table; runs first")
    add(
        "--reads",
        action="append",
        default=[],
        type=TableName.parse,
        metavar="SCHEMA.NAME",
        help="a table it reads; rows made from samples are deleted once that table holds real ones",
    )
    add(
        "--check",
        action="append",
        default=[],
        type=parse_check,
        metavar="CHECK",
        help="rows>=N, unique=COL[,COL] or fresh=COL:26h; if the table fails one, everything is rolled back",
    )


def check_arguments(arguments: Namespace) -> None:
    if (arguments.check or arguments.ddl or arguments.reads) and not arguments.table:
        raise UsageError("--check, --ddl and --reads need --table")


def run(arguments: Namespace) -> Result:
    from etl_jobs.loading import samples
    from etl_jobs.warehouse.audit import Audit, Entry
    from etl_jobs.warehouse.connection import connect

    table = arguments.table
    definition = read_definition(arguments.ddl, table)
    with connect() as warehouse:
        parameters = {name: warehouse.literal(value) for name, value in arguments.param}
        statements = read_statements(arguments.file, table, parameters)
        if table is None:
            rows = _execute(warehouse, arguments.file, statements)
            warehouse.commit()
            return {"rows": rows}
        audit = Audit(warehouse, table)
        if exists := bool(warehouse.open_table(table, definition)):
            warehouse.lock(table)
        sampled, afresh = None, False
        if reads := [read for read in arguments.reads if read != table]:
            sampled = samples.digest_of_sampled(warehouse, reads)
            # Sources turn real one at a time, and each one outdates the rows made so far.
            same_samples = sampled is not None and not audit.has_read_other_samples(arguments.file, sampled)
            afresh = not exists or samples.make_way(warehouse, audit, table, is_sample=same_samples)
        rows = _execute(warehouse, arguments.file, statements)
        if not warehouse.exists(table):
            raise ConfigurationError(f"the table {table} does not exist: create it in the file, or pass --ddl FILE")
        if failures := [failure for check in arguments.check if (failure := check.failure(warehouse, table))]:
            raise BadDataError(f"{table} fails its checks, so {arguments.file} is rolled back: {'; '.join(failures)}")
        entry = Entry("sql", arguments.file, rows, started_afresh=afresh)
        if sampled:
            entry = entry._replace(is_sample=True, sample_rows=warehouse.count(table), digest=sampled)
        audit.record(entry)
        warehouse.commit()
    return {"table": str(table), "rows": rows}


def _execute(warehouse: "Dialect", path: str, statements: list[str]) -> int:
    """Returns the rows that the last statement wrote or selected."""
    import psycopg2

    from etl_jobs.warehouse.connection import explain

    rows = 0
    for number, statement in enumerate(statements, start=1):
        try:
            rows = warehouse.execute(statement)
        except psycopg2.Error as error:
            raise explain(error, f"{path}, statement {number}") from None
        log.info("statement %d of %d: %s", number, len(statements), warehouse.cursor.statusmessage)
    return rows


def _parameter(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"(\w+)=([^\0\ud800-\udfff]*)", text)):
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return match[1], match[2]
