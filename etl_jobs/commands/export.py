"""`etl-jobs export --table SCHEMA.NAME --out TARGET`"""

from argparse import ArgumentParser, Namespace

from etl_jobs.outcome import Result
from etl_jobs.storage import add_target_option
from etl_jobs.warehouse.schema import TableName


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--table", required=True, type=TableName.parse, metavar="SCHEMA.NAME", help="a table or view")
    add_target_option(parser)
    parser.add_argument(
        "--order-by",
        type=lambda names: [name.strip() for name in names.split(",")],
        default=[],
        metavar="COL[,COL]",
        help="sort the rows by these columns",
    )


def run(arguments: Namespace) -> Result:
    from etl_jobs.sources.table import export

    return export(arguments.table, arguments.order_by, arguments.out)
