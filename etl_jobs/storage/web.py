"""HTTP and HTTPS. URLs can hold keys, so every message uses a label and none quotes a URL."""

import functools
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypeVar
from urllib.parse import unquote, urlencode
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import exceptions

from etl_jobs.errors import BadDataError, ConfigurationError, CredentialsError, JobError, SourceDownError, UsageError
from etl_jobs.storage.source import Source, stream_from

MAX_CONNECTIONS = 8
MAX_REDIRECTS = 5
MAX_REPLY_BYTES = 32 * 2**20
RETRY_DELAYS = (0.5, 1.0, 2.0)
MAX_RETRY_AFTER = 30
TIMEOUT = urllib3.Timeout(connect=10, read=60)
SAMPLE_HEADER = "X-Sample-Data"

T = TypeVar("T")
log = logging.getLogger(__name__)
logging.getLogger("urllib3").setLevel(logging.ERROR)  # Its warnings quote URLs.


class Reply(NamedTuple):
    status: int
    body: bytes
    is_sample: bool


class _BusyError(SourceDownError):
    def __init__(self, message: str, retry_after: str) -> None:
        super().__init__(message)
        self.seconds = float(retry_after) if retry_after.isdecimal() else 0.0


@contextmanager
def open_url(
    url: str, headers: Mapping[str, str] | None = None, query: Mapping[str, str] | None = None
) -> Iterator[Source]:
    """Stream a download. `query` adds to the URL's own. `headers` are not sent on to another host after a redirect."""
    label = label_of(url)
    if query:
        parts = _parse(url)
        url = parts._replace(query="&".join(filter(None, (parts.query, urlencode(query))))).url
    response = retrying(lambda: _request(url, label, headers or {}))
    with response:
        if response.status != 200:
            raise refusal(response.status, label)
        if response.length_remaining is None and "chunked" not in response.headers.get("Transfer-Encoding", ""):
            log.warning("%s states no length, so a cut download would look complete", label)

        def read(size: int) -> bytes:
            with _explained(label):
                return response.read(size)

        yield Source(stream_from(read), label, is_sample=SAMPLE_HEADER in response.headers)


def get(url: str, label: str) -> Reply:
    """One attempt at an API call. Statuses that deserve a retry raise SourceDownError; the caller judges the rest."""
    with _request(url, label, {}) as response, _explained(label):
        body = bytearray()
        for chunk in response.stream(2**20, decode_content=False):
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise BadDataError(f"{label} sent a reply over the limit of {MAX_REPLY_BYTES // 2**20} MiB")
        return Reply(response.status, bytes(body), is_sample=SAMPLE_HEADER in response.headers)


def retrying(attempt: Callable[[], T]) -> T:
    """Ride out a brief fault. A longer one is left to Airflow's retries."""
    for delay in RETRY_DELAYS:
        try:
            return attempt()
        except SourceDownError as error:
            wait = max(delay, error.seconds) if isinstance(error, _BusyError) else delay
            if wait > MAX_RETRY_AFTER:
                raise
            log.warning("%s; trying again in %g s", error, wait)
            time.sleep(wait)
    return attempt()


def refusal(status: int, label: str, detail: str = "") -> JobError:
    kind = CredentialsError if status in (401, 403, 407) else ConfigurationError
    return kind(f"{label} answered HTTP {status}" + (f": {detail}" if detail else ""))


def label_of(url: str) -> str:
    """The URL without its user, password and query."""
    return _parse(url)._replace(auth=None, query=None, fragment=None).url


def _parse(url: str) -> urllib3.util.Url:
    try:
        parts = urllib3.util.parse_url(url.strip())
    except exceptions.LocationParseError:
        raise UsageError("the URL has an invalid host or port") from None
    if parts.scheme not in ("http", "https") or not parts.host:
        raise UsageError("the URL must start with http:// or https:// and name a host")
    return parts


def _request(url: str, label: str, headers: Mapping[str, str]) -> urllib3.BaseHTTPResponse:
    parts = _parse(url)
    only_redirects = urllib3.Retry(
        total=None,
        connect=0,
        read=0,
        other=0,
        redirect=MAX_REDIRECTS,
        respect_retry_after_header=False,
        remove_headers_on_redirect=["Authorization", *headers],
    )
    common = urllib3.make_headers(user_agent="etl-jobs", basic_auth=unquote(parts.auth) if parts.auth else None)
    with _explained(label):
        response = _connections(str(parts.scheme), str(parts.netloc)).request(
            "GET",
            parts._replace(auth=None).url,
            headers={**common, **headers},
            retries=only_redirects,
            timeout=TIMEOUT,
            preload_content=False,
            decode_content=False,
        )
    if response.status in (408, 429) or response.status >= 500:
        response.close()
        raise _BusyError(f"{label} answered HTTP {response.status}", response.headers.get("Retry-After", ""))
    return response


@functools.cache
def _connections(scheme: str, host: str) -> urllib3.PoolManager:
    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(host):
        return urllib3.PoolManager(maxsize=MAX_CONNECTIONS)
    address = _parse(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=unquote(address.auth)) if address.auth else None
    return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=login, maxsize=MAX_CONNECTIONS)


@contextmanager
def _explained(label: str) -> Iterator[None]:
    try:
        yield
    except exceptions.HTTPError as error:
        cause = error.reason if isinstance(error, exceptions.MaxRetryError) else error
        raise _explain(cause, label) from None


def _explain(cause: Exception | None, label: str) -> JobError:
    match cause:
        case exceptions.NewConnectionError():
            return SourceDownError(f"cannot connect to {label}: {cause.__cause__}")
        case exceptions.TimeoutError():
            return SourceDownError(f"{label} did not answer in time")
        case exceptions.SSLError() if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return ConfigurationError(f"the certificate of {label} is not trusted (set SSL_CERT_FILE): {cause}")
        case exceptions.ProxyError():
            return SourceDownError(f"cannot reach {label} through the proxy: {cause.original_error}")
        case exceptions.ResponseError():
            return ConfigurationError(f"{label} redirects more than {MAX_REDIRECTS} times")
        case exceptions.LocationValueError():
            return ConfigurationError(f"{label} redirects to something that is not an HTTP or HTTPS URL")
        case _:
            return SourceDownError(f"the reply from {label} was cut short")
