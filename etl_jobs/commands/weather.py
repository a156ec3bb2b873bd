"""`etl-jobs weather --lat N --lon N --out TARGET`"""

from argparse import ArgumentParser, Namespace

from etl_jobs.errors import UsageError
from etl_jobs.outcome import Result
from etl_jobs.storage import add_target_option


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--lat", type=float, required=True, help="latitude, -90 to 90")
    parser.add_argument("--lon", type=float, required=True, help="longitude, -180 to 180")
    add_target_option(parser)
    parser.add_argument(
        "--api-version", choices=("4.0", "3.0"), help="of One Call (default: 4.0, then 3.0 if the key is refused)"
    )


def check_arguments(arguments: Namespace) -> None:
    if not (abs(arguments.lat) <= 90 and abs(arguments.lon) <= 180):
        raise UsageError("--lat must be from -90 to 90, and --lon from -180 to 180")


def run(arguments: Namespace) -> Result:
    from etl_jobs.sources import weather

    return weather.save(arguments.lat, arguments.lon, arguments.api_version, arguments.out)
