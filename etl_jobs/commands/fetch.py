"""`etl-jobs fetch URL --out TARGET`"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from etl_jobs.errors import UsageError
from etl_jobs.outcome import Result
from etl_jobs.reading.text import encoding_name
from etl_jobs.secrets import read_secret
from etl_jobs.storage import add_target_option, scheme_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="CSV, plain or gzipped, over HTTP or HTTPS")
    add_target_option(parser)
    parser.add_argument("--encoding", type=encoding_name, default="utf-8", metavar="NAME", help="default: utf-8")
    for part in ("header", "query"):
        parser.add_argument(
            f"--secret-{part}",
            action="append",
            default=[],
            type=_secret_reference,
            metavar="NAME=SECRET/KEY",
            help=f"send a Secret's value in the {part}",
        )


def check_arguments(arguments: Namespace) -> None:
    # The URL may come from a DAG's parameters, and a path could name a mounted Secret.
    if scheme_of(arguments.url) not in ("http", "https"):
        raise UsageError("the URL must start with http:// or https://")


def run(arguments: Namespace) -> Result:
    from etl_jobs.sources.download import download

    headers, query = (
        {name: read_secret(secret, key) for name, secret, key in references}
        for references in (arguments.secret_header, arguments.secret_query)
    )
    return download(arguments.url, arguments.out, arguments.encoding, headers, query)


def _secret_reference(text: str) -> tuple[str, ...]:
    if not (found := re.fullmatch(r"([\w.-]+)=(\w[\w.-]*)/(\w[\w.-]*)", text, re.ASCII)):
        # Not quoted, in case it is the secret itself.
        raise ArgumentTypeError("write NAME=SECRET/KEY, such as Authorization=partner/authorization")
    return found.groups()
