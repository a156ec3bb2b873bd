import json
import re
import signal
import subprocess
import sys

import pytest
import urllib3

from ops.project import ROOT
from sample_sources.server import running

CASES = "/sample-key/json/TbCorona19CountStatus"


@pytest.fixture
def server(tmp_path):
    with running(tmp_path / "samples") as server:
        yield server


@pytest.fixture
def call(server):
    return lambda path, method="GET", **options: urllib3.request(method, server.url + path, retries=False, **options)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        (f"{CASES}/1/1001/", "ERROR-336"),
        (f"{CASES}/0/5/", "ERROR-331"),
        (f"{CASES}/1/", "ERROR-332"),
        (f"{CASES}/a/5/", "ERROR-333"),
        (f"{CASES}/5/1/", "ERROR-334"),
        (f"{CASES}/5000/5001/", "INFO-200"),
        ("/sample/json/bikeList/1/6/", "ERROR-335"),
        ("/sample-key/csv/bikeList/1/5/", "ERROR-301"),
        ("/sample-key/json/Nothing/1/5/", "ERROR-310"),
        ("/sample-key/json/CardSubwayStatsNew/1/5/29990101/", "INFO-200"),
    ],
)
def test_seoul_errors_come_with_http_200(call, path, code):
    reply = call(path)
    assert (reply.status, reply.json()["RESULT"]["CODE"]) == (200, code)


def test_a_bad_key_is_answered_in_xml(call):
    reply = call("/wrong/json/bikeList/1/5/")
    assert reply.status == 200
    assert reply.data.startswith(b"<RESULT><CODE>INFO-100</CODE><MESSAGE><![CDATA[")


def test_the_bicycle_service_counts_only_the_page(call):
    pages = [call(f"/sample-key/json/bikeList/{n + 1}/{n + 1000}/").json() for n in (0, 1000, 2000)]
    assert [page["rentBikeStatus"]["list_total_count"] for page in pages] == [1000, 1000, 720]


def test_a_space_skips_a_filter(call):
    reply = call("/sample-key/json/CardSubwayStatsNew/1/9/20240301/%20/샘플역 7 (sample)/").json()
    assert [row["SBWY_ROUT_LN_NM"] for row in reply["CardSubwayStatsNew"]["row"]] == ["7호선"]


def test_a_file_in_the_folder_takes_over_and_nothing_outside_it_is_served(call, server):
    server.samples.mkdir()
    (server.samples.parent / "outside.csv").write_text("A\n1\n")
    assert call("/sample-key/json/..%2Foutside/1/5/").json()["RESULT"]["CODE"] == "ERROR-310"
    file = server.samples / "TbCorona19CountStatus.csv"
    file.write_text('\ufeffA,B\n"1\n",한\n', encoding="utf-8")
    assert call(f"{CASES}/1/5/").json()["TbCorona19CountStatus"]["row"] == [{"A": "1\n", "B": "한"}]
    (server.samples / "Old.csv").write_text("한\n1\n", encoding="cp949")
    assert "Old.csv" in call("/sample-key/json/Old/1/5/").json()["RESULT"]["MESSAGE"]


def test_one_call_versions(call):
    query = "?lat=33.5&lon=-111.9&appid=sample-key&start=1704067200"
    new = call(f"/data/4.0/onecall/timeline/1day{query}").json()
    assert [day["dt"] % 86400 for day in new["data"]] == [0] * 10
    assert new["data"][0]["temp"]["day"] > 200  # Kelvin
    assert re.match(r"http://.*appid=sample-key", new["next"])
    old = call(f"/data/3.0/onecall{query}").json()
    assert [(day["dt"] + old["timezone_offset"]) % 86400 for day in old["daily"]] == [12 * 3600] * 8
    assert call(f"/data/2.5/onecall{query}").status == 401
    assert call("/data/3.0/onecall?lat=x&lon=0&appid=sample-key").status == 400


def test_the_alert_sink(call):
    assert call("/alerts/token", "POST", json={"text": "failed"}).data == b"ok"
    assert call("/alerts/token", "POST", json={}).data == b"no_text"
    assert call("/alerts/token", "POST", body=b"{").data == b"invalid_payload"
    assert [alert["payload"] for alert in call("/alerts").json()] == [{"text": "failed"}]
    call("/alerts", "DELETE")
    assert call("/alerts").json() == []


def test_faults_over_http(call):
    call("/faults", "POST", json={"kind": "status", "value": 503, "match": "name_gender", "times": 1})
    assert [call(path).status for path in ("/alerts", "/name_gender.csv", "/name_gender.csv")] == [200, 503, 200]
    call("/faults", "POST", json={"kind": "status", "value": 500})
    assert (call("/alerts").status, call("/health").status) == (500, 200)
    call("/faults", "DELETE")
    assert call("/alerts").status == 200


@pytest.mark.parametrize("fault", [[], {}, {"kind": "fire"}, {"kind": "delay"}, {"kind": "drop", "times": 0}])
def test_a_malformed_fault_is_refused(call, fault):
    assert call("/faults", "POST", body=json.dumps(fault)).status == 400


def test_the_program_needs_no_package_logs_no_key_and_stops_on_sigterm():
    command = [sys.executable, "-S", "-m", "sample_sources", "--port", "0"]
    with subprocess.Popen(command, cwd=ROOT, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as program:
        try:
            reply = urllib3.request("GET", f"{program.stdout.readline().split()[-1]}{CASES}/1/1/")
            line = program.stderr.readline()
        finally:
            program.send_signal(signal.SIGTERM)
    assert (reply.headers["X-Sample-Data"], program.returncode) == ("true", 0)
    assert re.fullmatch(r"GET 200, \d+ bytes\n", line)
