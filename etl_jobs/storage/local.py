"""Files on a volume. An empty `<file>.sample` beside a file says that it holds sample data."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from etl_jobs.errors import ConfigurationError, JobError, TemporaryError
from etl_jobs.stopping import on_stop
from etl_jobs.storage.source import Source

_MAY_PASS = {errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ESTALE}


@contextmanager
def open_file(path: str) -> Iterator[Source]:
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise file_error(f"cannot read {path}", error) from None
        yield Source(stream, path, is_sample=os.path.exists(_sample_marker(path)))


@contextmanager
def replace_file(path: str, *, is_sample: bool) -> Iterator[IO[bytes]]:
    if os.path.exists(path) and not os.path.isfile(path):
        raise ConfigurationError(f"cannot write {path}: it exists and is not a regular file")
    final = os.path.realpath(path)
    folder = os.path.dirname(final)
    partial = os.path.join(folder, f".{os.urandom(8).hex()}.partial")
    try:
        os.makedirs(folder, exist_ok=True)
        with on_stop(lambda: _remove(partial)), open(partial, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        # In this order, a crash can mark real rows as samples but never pass samples off as real.
        if is_sample:
            open(_sample_marker(path), "wb").close()
        os.replace(partial, final)
        if not is_sample:
            with suppress(FileNotFoundError):
                os.remove(_sample_marker(path))
    except OSError as error:
        raise file_error(f"cannot write {path}", error) from None
    finally:
        _remove(partial)


def file_error(action: str, error: OSError) -> JobError:
    kind = TemporaryError if error.errno in _MAY_PASS else ConfigurationError
    return kind(f"{action}: {error.strerror or error}")


def _sample_marker(path: str) -> str:
    return f"{os.path.realpath(path)}.sample"


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)
