"""A source's bytes as blocks of text."""

import codecs
import io
import zlib
from collections.abc import Iterator
from typing import IO, cast

from etl_jobs.errors import BadDataError

BLOCK_BYTES = 1 << 20


def read_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """The stream's content, unpacked if it is gzip."""
    if cast(io.BufferedReader, stream).peek(2).startswith(b"\x1f\x8b"):
        yield from _gunzip(stream)
    else:
        yield from iter(lambda: stream.read(BLOCK_BYTES), b"")


def decode(blocks: Iterator[bytes], encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for block in blocks:
            text = decoder.decode(block)
            yield text
            line += text.count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise BadDataError(
            f"line {line} is not {encoding} text. The source must be CSV, plain or gzipped; "
            "name its encoding with --encoding, such as cp949, cp1252 or utf-16"
        ) from None


def _gunzip(stream: IO[bytes]) -> Iterator[bytes]:
    import gzip

    try:
        with gzip.GzipFile(fileobj=stream) as unpacked:
            yield from iter(lambda: unpacked.read(BLOCK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise BadDataError(f"the gzip file is cut short or damaged: {error}") from None
