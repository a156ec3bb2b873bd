"""The Seoul Open Data Plaza's protocol: /{key}/json/{service}/{start}/{end}/[{filter}/...], always HTTP 200."""

import csv
import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sample_sources.reply import Reply, is_valid_key, json_reply
from sample_sources.seoul_datasets import Dataset, Row

_FILTER_FIELDS = {"CardSubwayStatsNew": ("USE_YMD", "SBWY_ROUT_LN_NM", "SBWY_STNS_NM")}
_MESSAGES = {
    "INFO-000": "정상 처리되었습니다 (sample data)",
    "INFO-100": "인증키가 유효하지 않습니다. (The sample sources accept keys that start with sample-)",
    "INFO-200": "해당하는 데이터가 없습니다.",
    "ERROR-300": "필수 값이 누락되어 있습니다.",
    "ERROR-301": "파일타입 값이 누락 혹은 유효하지 않습니다.",
    "ERROR-310": "해당하는 서비스를 찾을 수 없습니다.",
    "ERROR-331": "요청시작위치 값을 확인하십시오.",
    "ERROR-332": "요청종료위치 값을 확인하십시오.",
    "ERROR-333": "요청위치 값의 타입이 유효하지 않습니다.",
    "ERROR-334": "요청종료위치 보다 요청시작위치가 더 큽니다.",
    "ERROR-335": "샘플데이터(샘플키) 는 한번에 최대 5건을 넘을 수 없습니다.",
    "ERROR-336": "데이터요청은 한번에 최대 1000건을 넘을 수 없습니다.",
}


def answer(segments: Sequence[str], datasets: Mapping[str, Dataset], samples: Path | None) -> Reply:
    key, file_type, service, start, end = [*segments, "", "", "", "", ""][:5]
    filters = segments[5:]
    if code := _request_fault(key, file_type, start, end):
        return result_reply(code)
    if samples and re.fullmatch(r"\w{1,100}", service) and (file := samples / f"{service}.csv").is_file():
        try:
            rows = _read_csv(file, file.stat().st_mtime_ns)
        except (OSError, ValueError, csv.Error) as error:
            return result_reply("ERROR-601", f"{file.name} in the samples folder is not UTF-8 CSV: {error}")
    elif service in datasets:
        rows = datasets[service](filters)
    else:
        return result_reply("ERROR-310")
    if service in _FILTER_FIELDS and not filters:
        return result_reply("ERROR-300")
    for field, wanted in zip(_FILTER_FIELDS.get(service, ()), filters, strict=False):
        rows = [row for row in rows if wanted in (" ", row.get(field))]
    page = rows[int(start) - 1 : int(end)]
    if not page:
        return result_reply("INFO-200")
    # The bicycle service has a root key of its own, and counts only the page.
    root, total = ("rentBikeStatus", len(page)) if service == "bikeList" else (service, len(rows))
    return json_reply({root: {"list_total_count": total, "RESULT": _result("INFO-000"), "row": page}})


def result_reply(code: str, message: str = "") -> Reply:
    result = _result(code, message)
    if code == "INFO-100":  # XML, although JSON was asked for.
        xml = f"<RESULT><CODE>{code}</CODE><MESSAGE><![CDATA[{result['MESSAGE']}]]></MESSAGE></RESULT>"
        return Reply(xml.encode(), "application/xml; charset=utf-8")
    return json_reply({"RESULT": result})


def _result(code: str, message: str = "") -> dict[str, str]:
    return {"CODE": code, "MESSAGE": message or _MESSAGES.get(code, "서버 오류입니다.")}


def _request_fault(key: str, file_type: str, start: str, end: str) -> str | None:
    if key != "sample" and not is_valid_key(key):
        return "INFO-100"
    if file_type != "json":
        return "ERROR-301"
    if not start or not end:
        return "ERROR-332" if start else "ERROR-331"
    if not all(re.fullmatch(r"[0-9]{1,10}", position) for position in (start, end)):
        return "ERROR-333"
    first, last = int(start), int(end)
    checks = {
        "ERROR-331": first < 1,
        "ERROR-334": first > last,
        "ERROR-335": key == "sample" and last > 5,
        "ERROR-336": last - first >= 1000,
    }
    return next((code for code, failed in checks.items() if failed), None)


@functools.lru_cache(maxsize=4)
def _read_csv(file: Path, _version: int) -> Sequence[Row]:
    with file.open(encoding="utf-8-sig", newline="") as text:
        rows = list(csv.DictReader(text, restval=""))
    if any(None in row for row in rows):
        raise ValueError("a row has more cells than the header")
    return rows
