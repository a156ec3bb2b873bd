import csv
import gzip
import io
import socketserver
import threading
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl_jobs.sources import download
from etl_jobs.storage import open_source, web
from tests.jobs.sources.conftest import CANARY
from tests.s3_server import BUCKET

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\na\n1\n"


@contextmanager
def scripted(*replies):
    """A server that sends these bytes, one reply a connection. Yields its URL and the requests it got."""
    requests = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            requests.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
            reply = replies[min(len(requests), len(replies)) - 1]
            self.wfile.write(reply.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/data.csv", requests
        finally:
            server.shutdown()


def redirect(location):
    return f"HTTP/1.1 302 Found\r\nLocation: {location}\r\nContent-Length: 0\r\n\r\n".encode()


def test_a_download_lands_as_plain_utf8(etl, server, out):
    text = '이름;성별\r\n"민\n아";F\r\n\r\n준;M\r\n'
    (server.samples / "name_gender.csv").write_bytes(gzip.compress(text.encode("cp949")))
    url = f"{server.url}/name_gender.csv"
    assert "--encoding" in etl("fetch", url, "--out", out).error
    assert etl("fetch", url, "--encoding", "cp949", "--out", out).message == {"path": str(out), "rows": 2}
    assert out.read_bytes() == text.encode()


@pytest.mark.parametrize("url", ["/etc/hostname", "file:///etc/hostname", "s3://bucket/key", "http:///etc/hostname"])
def test_only_the_web_can_be_fetched(etl, out, url):
    assert etl("fetch", url, "--out", out).status == 2


@pytest.mark.parametrize(
    ("reply", "status", "words"),
    [
        (OK[:-1], 75, "cut short"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\na\n1\n\r\n", 75, "cut short"),
        (b"HTTP/1.1 206 Partial Content\r\nContent-Length: 0\r\n\r\n", 78, "HTTP 206"),
        (b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n", 78, "HTTP 403"),
        (redirect("file:///etc/hostname"), 78, "not an HTTP"),
        (redirect("/again"), 78, "redirects more than"),
        (b"SSH-2.0\r\n", 75, "cut short"),
    ],
)
def test_a_failed_download_lands_nothing_and_keeps_its_query_private(etl, out, reply, status, words):
    with scripted(reply) as (url, _):
        outcome = etl("fetch", f"{url}?signature={CANARY}", "--out", out)
    assert (outcome.status, out.exists()) == (status, False)
    assert words in outcome.error


def test_real_data_with_no_stated_length_lands_with_a_warning(etl, out):
    with scripted(b"HTTP/1.1 200 OK\r\n\r\na\n1\n") as (url, _):
        assert "states no length" in etl("fetch", url, "--out", out).log
    with open_source(str(out)) as source:
        assert not source.is_sample


@pytest.mark.parametrize(("seconds", "waits", "status"), [(7, [7], 0), (3600, [], 75)])
def test_retry_after(etl, out, monkeypatch, seconds, waits, status):
    slept = []
    monkeypatch.setattr(web.time, "sleep", slept.append)
    with scripted(b"HTTP/1.1 429 Busy\r\nRetry-After: %d\r\n\r\n" % seconds, OK) as (url, _):
        assert etl("fetch", url, "--out", out).status == status
    assert slept == waits


def test_secrets_reach_the_named_host_and_no_other(etl, out, set_secret):
    set_secret("partner/token", CANARY)
    options = ("--secret-header", "X-Key=partner/token", "--secret-query", "token=partner/token")
    with scripted(OK) as (mirror, at_mirror), scripted(redirect(mirror)) as (url, at_origin):
        assert etl("fetch", f"{url}?day=1", *options, "--out", out).rows() == [{"a": "1"}]
    assert f"X-Key: {CANARY}" in at_origin[0]
    assert "?day=1&token=sample-ca%2Fna%2Bry " in at_origin[0]
    assert "sample-ca" not in at_mirror[0]


def test_a_secret_cannot_add_a_header(etl, server, out, set_secret):
    set_secret("partner/token", f"{CANARY}\nX-Other: 1")
    assert etl("fetch", server.url, "--secret-header", "X-Key=partner/token", "--out", out).status == 78


def test_a_proxy_from_the_environment(etl, out, monkeypatch):
    with scripted(OK) as (proxy, requests), scripted(b"") as (url, direct):
        monkeypatch.setenv("http_proxy", proxy.removesuffix("/data.csv"))
        monkeypatch.setenv("no_proxy", "nothing.invalid")
        assert etl("fetch", url, "--out", out).status == 0
    assert requests[0].startswith(f"GET {url} ")
    assert not direct


def test_limits(etl, server, out, monkeypatch):
    (server.samples / "name_gender.csv").write_bytes(gzip.compress(b"x" * 10_000_000))
    assert "a row is over the limit" in etl("fetch", f"{server.url}/name_gender.csv", "--out", out).error
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    assert "download is over the limit" in etl("fetch", f"{server.url}/name_gender.csv", "--out", out).error


@given(
    rows=st.lists(st.lists(st.text('a한,;"\r\n ', max_size=4).map("x{}".format), min_size=1, max_size=3), min_size=1),
    delimiter=st.sampled_from(",;\t|"),
    size=st.integers(1, 20),
)
def test_rows_are_counted_however_the_blocks_fall(rows, delimiter, size):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    text = file.getvalue()
    assert download.count_rows(text[start : start + size] for start in range(0, len(text), size)) == len(rows) - 1


def test_through_a_landing_zone_in_s3(etl, server, sql, s3):
    landed = etl("fetch", f"{server.url}/name_gender.csv", "--out", f"s3://{BUCKET}/names/names.csv").message["path"]
    assert etl("load", landed, "--table", "public.names", "--create").message["rows"] == 100
    assert sql("SELECT source, is_sample FROM etl.loads") == [(landed, True)]
