"""What the demo shows once the runs have ended."""

from contextlib import closing

import click
import psycopg2
from psycopg2 import sql
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ops.airflow_api import AirflowApi

ROWS, COLUMNS, CELL_WIDTH, LOG_LINES = 3, 5, 25, 15
TABLES = """
SELECT schemaname, tablename FROM pg_tables
WHERE schemaname NOT IN ('pg_catalog', 'information_schema', 'etl') ORDER BY 1, 2
"""


def print_tables(dsn: str) -> None:
    console = Console()
    with closing(psycopg2.connect(dsn)) as connection, connection.cursor() as cursor:
        cursor.execute(TABLES)
        for name in cursor.fetchall():
            cursor.execute(sql.SQL("SELECT count(*) FROM {}").format(sql.Identifier(*name)))
            [(count,)] = cursor.fetchall()
            cursor.execute(sql.SQL("SELECT * FROM {} LIMIT %s").format(sql.Identifier(*name)), [ROWS])
            headers = [column.name for column in cursor.description or ()]
            hidden = f", first {COLUMNS} of {len(headers)} columns" if len(headers) > COLUMNS else ""
            click.secho(f"\n{'.'.join(name)}: {count:,} row{'s' * (count != 1)}{hidden}", bold=True)
            columns = (Column(Text(header), max_width=CELL_WIDTH, no_wrap=True) for header in headers[:COLUMNS])
            table = Table(*columns, box=None, header_style="dim")
            for row in cursor:
                table.add_row(*(Text("" if cell is None else " ".join(str(cell).split())) for cell in row[:COLUMNS]))
            console.print(table)


def print_failed_logs(api: AirflowApi) -> None:
    """The logs are deleted with the demo, so this is the only chance to read them."""
    for task in api.task_instances(state="failed"):
        click.secho(f"\nEnd of the log of {task['dag_id']}.{task['task_id']}:", bold=True)
        records = [record for record in api.log(task) if record.get("level") and not record["event"].startswith("::")]
        for record in records[-LOG_LINES:]:
            click.echo(f"  {record['event']}")
            for error in record.get("error_detail") or ():
                for frame in error["frames"][-1:]:
                    click.echo(f"    {frame['filename']}:{frame['lineno']}: {error['exc_type']}: {error['exc_value']}")
