"""A warehouse table as a CSV file that is safe to open in a spreadsheet."""

import re
from collections.abc import Sequence

from psycopg2.extensions import new_type, register_type

from etl_jobs.outcome import Result
from etl_jobs.storage.csv_file import write_csv
from etl_jobs.warehouse.connection import connect
from etl_jobs.warehouse.schema import TableName, quote_all

# Spreadsheets skip leading blanks, and East Asian ones also take the full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")


def export(table: TableName, order_by: Sequence[str], target: str) -> Result:
    query = f"SELECT * FROM {table.sql}" + (f" ORDER BY {quote_all(order_by)}" if order_by else "")
    with connect() as warehouse:
        warehouse.execute(f"{query} LIMIT 0")
        columns = warehouse.cursor.description or ()
        # A named cursor streams. Its values stay as the server spells them, so none changes on its way through Python.
        rows = warehouse.connection.cursor("etl_export")
        register_type(new_type(tuple(column.type_code for column in columns), "TEXT", lambda text, _: text), rows)
        rows.itersize = 1000  # The most that a single-node Redshift cluster fetches.
        rows.execute(query)
        header = [defused(column.name) for column in columns]
        return write_csv(target, header, ([defused(cell or "") for cell in row] for row in rows), for_spreadsheets=True)


def defused(cell: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell
