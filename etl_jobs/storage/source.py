"""What every backend hands to a reader."""

import io
from collections.abc import Callable
from typing import IO, Any, NamedTuple


class Source(NamedTuple):
    stream: IO[bytes]
    label: str  # Safe to log and store: no password, key or signature.
    is_sample: bool


def stream_from(read: Callable[[int], bytes]) -> IO[bytes]:
    """A buffered binary file over a `read(size)` function."""
    return io.BufferedReader(_RawReader(read))


class _RawReader(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
