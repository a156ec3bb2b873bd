"""`etl-jobs seoul SERVICE --out TARGET`"""

import re
from argparse import ArgumentParser, Namespace

from etl_jobs.errors import UsageError
from etl_jobs.outcome import Result
from etl_jobs.storage import add_target_option


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("service", help="the service's name, such as CardSubwayStatsNew")
    add_target_option(parser)
    parser.add_argument(
        "--filter",
        action="append",
        default=[],
        metavar="VALUE",
        help="the service's next filter, such as a base date; an empty value skips one",
    )
    parser.add_argument(
        "--concurrency", type=int, choices=range(1, 9), default=8, metavar="1..8", help="pages in flight (default: 8)"
    )


def check_arguments(arguments: Namespace) -> None:
    if not re.fullmatch(r"[\w-]+", arguments.service, re.ASCII):
        raise UsageError(f"{arguments.service!r} is not a service's name: give filters with --filter")
    for value in arguments.filter:
        # A filter is a segment of the URL's path, where dots would step out of it.
        if value in (".", "..") or not value.isprintable():
            raise UsageError(f"{value!r} cannot be a filter")


def run(arguments: Namespace) -> Result:
    from etl_jobs.sources import seoul

    return seoul.save(seoul.SeoulService(arguments.service, arguments.filter), arguments.out, arguments.concurrency)
