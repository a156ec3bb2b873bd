"""A source's bytes as blocks of text."""

import codecs
import io
import zlib
from argparse import ArgumentTypeError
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
        raise undecodable(line, encoding) from None


def as_utf8(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    """UTF-8 passes through unread, and is checked when its records are parsed."""
    return blocks if encoding == "utf-8" else map(str.encode, decode(blocks, encoding))


def encoding_name(name: str) -> str:
    """The type of an `--encoding` option."""
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ArgumentTypeError(f"{name!r} is not an encoding") from None
    return codecs.lookup(name).name


def undecodable(line: int, encoding: str) -> BadDataError:
    return BadDataError(
        f"line {line} is not {encoding} text. The source must be CSV, plain or gzipped; "
        "name its encoding with --encoding, such as cp949, cp1252 or utf-16"
    )


def _gunzip(stream: IO[bytes]) -> Iterator[bytes]:
    import gzip

    try:
        with gzip.GzipFile(fileobj=stream) as unpacked:
            yield from iter(lambda: unpacked.read(BLOCK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise BadDataError(f"the gzip file is cut short or damaged: {error}") from None
