"""Where files come from and go to: a path, HTTP(S) or S3. Each backend is imported only when it is used."""

import re
from argparse import ArgumentParser
from contextlib import AbstractContextManager
from typing import IO

from etl_jobs.errors import UsageError
from etl_jobs.storage import local
from etl_jobs.storage.source import Source

__all__ = ["Source", "add_target_option", "atomic_target", "open_source", "scheme_of"]


def open_source(location: str) -> AbstractContextManager[Source]:
    """Open a path or an http://, https:// or s3:// URL. Reading raises if the download is cut short."""
    match scheme_of(location):
        case None:
            return local.open_file(location)
        case "http" | "https":
            from etl_jobs.storage import web

            return web.open_url(location)
        case "s3":
            from etl_jobs.storage import s3

            return s3.open_object(location)
        case scheme:
            raise UsageError(f"cannot read {scheme}:// URLs: give a path or an http://, https:// or s3:// URL")


def atomic_target(location: str, *, is_sample: bool = False) -> AbstractContextManager[IO[bytes]]:
    """A binary file that replaces a path or an s3:// object, whole, if the block ends without an error."""
    if scheme_of(_check_target(location)) == "s3":
        from etl_jobs.storage import s3

        return s3.replace_object(location, is_sample=is_sample)
    return local.replace_file(location, is_sample=is_sample)


def add_target_option(parser: ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=_check_target, metavar="TARGET", help="a path or an s3:// URL")


def _check_target(location: str) -> str:
    scheme = scheme_of(location)
    if scheme not in (None, "s3"):
        raise UsageError(f"cannot write to {scheme}:// URLs: give a path or an s3:// URL")
    if not location or location.endswith("/"):
        raise UsageError(f"the target {location!r} has no file name")
    return location


def scheme_of(location: str) -> str | None:
    """The URL's scheme in lower case, or None for a path."""
    found = re.match(r"\s*([A-Za-z][A-Za-z0-9+.-]*)://", location)
    return found[1].lower() if found else None
