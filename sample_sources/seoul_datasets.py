"""Generated rows for the Seoul services, with the oddities of the real ones. No figure here is real."""

import functools
import math
import random
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta, timezone

Row = Mapping[str, object]
Dataset = Callable[[Sequence[str]], Sequence[Row]]  # From the request's filters to every row.

SUBWAY_LAG = timedelta(days=3)

_CASE_FIELDS = (
    "S_DT S_HJ SN_HJ S_CARE S_RECOVER SN_RECOVER S_DEATH SY_TOTAL SY_KJ SY_KH T_DT T_HJ N_HJ TY_CARE RECOVER DEATH "
    "TY_TOTAL TY_KJ TY_KH JGK_OVERSEAS_GS JGK_OVERSEAS_GH JGK_CONT_GS JGK_CONT_GH CHECKING DAY_DEATH ALL_DAY_DEATH"
)
_DISTRICTS = (
    ("종로구", "사직동"),
    ("중구", "명동"),
    ("마포구", "서교동"),
    ("강남구", "역삼1동"),
    ("송파구", "잠실2동"),
)


def today_in_seoul() -> date:
    return datetime.now(timezone(timedelta(hours=9))).date()


@functools.cache
def corona_cases() -> list[Row]:
    chance = random.Random("cases")
    rows: list[dict[str, str]] = []
    total = 0
    for n in range(1192):
        if n == 500:  # One day was never reported.
            continue
        day = date(2020, 2, 5) + timedelta(days=n)
        new = int(chance.uniform(0.8, 1.2) * (5 + n + 40_000 * math.exp(-(((n - 780) / 45) ** 2))))
        total += new
        stamp = f"{day:%y.%m.%d}.18" if n < 23 else f"{day:%Y.%m.%d}.00"
        known: dict[str, object] = {"S_DT": stamp, "S_HJ": total, "SN_HJ": new, "S_CARE": new * 7}
        known |= {"T_DT": stamp, "T_HJ": total * 5, "N_HJ": new * 5, "TY_CARE": new * 35, "CHECKING": 0}
        known |= {"S_DEATH": total // 900, "DEATH": total // 180}
        # The city stopped publishing some counts and began others.
        if n < 188:
            known |= {
                field: chance.randrange(2000) for field in _CASE_FIELDS.split() if field.startswith(("SY", "JGK"))
            }
            known |= {"TY_TOTAL": total * 90, "TY_KJ": total * 10, "TY_KH": total * 80}
        if n < 770:
            known |= {"S_RECOVER": total * 9 // 10, "SN_RECOVER": new * 9 // 10, "RECOVER": total * 4}
        if n >= 754:
            known |= {"DAY_DEATH": new // 900, "ALL_DAY_DEATH": new // 180}
        rows.append({field: str(known.get(field, "")) for field in _CASE_FIELDS.split()})
    for field in ("S_DT", "S_HJ", "SN_HJ", "S_DEATH", "T_DT", "T_HJ"):
        rows[1100][field] += "\n"
    rows[984]["T_HJ"] = f"{int(rows[984]['T_HJ']) // 1000}.465"  # A thousands separator typed as a point.
    rows.insert(101, {**rows[100], "S_DT": rows[100]["S_DT"][:-2] + "10", "SN_HJ": "0"})  # One date twice.
    return list(reversed(rows))


@functools.cache
def vaccinations() -> list[Row]:
    eligible, days = 9_500_000, 300
    rows: list[Row] = []
    for n in range(days):
        row = {"S_VC_DT": f"{date(2021, 4, 21) + timedelta(days=n):%Y.%m.%d}", "FIR_SUB": str(eligible)}
        for dose, first_day, daily in (("FIR", 0, 27_000), ("SCD", 20, 26_000), ("ADD", 175, 35_000)):
            given = daily * (n - first_day + 1)
            values = (str(daily), str(given), f"{given / eligible * 100:.1f}") if given > 0 else ("", "", "")
            row |= zip((f"{dose}_INC1", f"{dose}_INC", f"{dose}_INC_RATE"), values, strict=True)
        rows.append({**row, "ADD_SUB": "7000000" if n >= 255 else ""})
    rows.insert(239, {**rows[238], "FIR_INC1": "31000"})  # One date twice, with different counts.
    return rows[::-1]


def exhibitions() -> list[Row]:
    today = today_in_seoul()
    return [_exhibition(n, today) for n in range(800, 0, -1)]


def _exhibition(n: int, today: date) -> Row:
    opens = date(2004, 1, 1) + timedelta(days=n * 10)
    paragraph = '<p class="info">샘플 전시입니다, "실제" 전시가 아닙니다.&nbsp;</p>\r\n'
    return {
        "DP_EX_NO": str(100_000 + n),
        "DP_SEQ": f"{n:06d}",
        "DP_NAME": f"《샘플 전시 {n}》 (sample)",
        "DP_SUBNAME": "" if n % 3 else "Sample, with a comma",
        "DP_PLACE": f"샘플 미술관 {n % 7 + 1}관",
        "DP_START": opens.isoformat(),
        "DP_END": (opens + timedelta(days=30 + n % 60)).isoformat(),
        "DP_HOMEPAGE": "",
        "DP_EVENT": "",
        "DP_SPONSOR": "샘플 재단",
        "DP_VIEWTIME": "평일 10:00~20:00\n주말 10:00~18:00",
        "DP_VIEWCHARGE": "무료" if n % 9 else "10,000원",
        "DP_ART_PART": "회화,조각,설치",
        "DP_ART_CNT": (str(n % 90), f"약 {n % 90}여 점", "")[n % 3],
        "DP_ARTIST": f"샘플 작가 {n}",
        "DP_VIEWPOINT": "",
        "DP_INFO": paragraph * (90 if n % 100 == 0 else 2),
        "DP_MAIN_IMG": f"https://example.org/sample/{n}.jpg",
        "DP_LNK": f"https://example.org/sample?exNo={n}",
        "DP_DATE": today.isoformat(),
    }


@functools.cache
def korean_restaurants() -> list[Row]:
    return [
        {
            "MAIN_KEY": f"BE_IW16-{n:04d}",
            "NAME_KOR": f"샘플 식당 {n} (sample)",
            "H_KOR_CITY": "서울특별시",
            "H_KOR_GU": _DISTRICTS[n % 5][0],
            "H_KOR_DONG": _DISTRICTS[n % 5][1] if n % 50 else "",
        }
        for n in range(1, 1251)
    ]


def subway_ridership(filters: Sequence[str]) -> list[Row]:
    try:
        day = datetime.strptime(filters[0], "%Y%m%d").date()
    except (IndexError, ValueError):
        return []
    if not date(2015, 1, 1) <= day <= today_in_seoul() - SUBWAY_LAG:
        return []
    chance = random.Random(f"subway {day}")
    busiest = 50_000 if day.weekday() < 5 else 30_000
    return [
        {
            "USE_YMD": f"{day:%Y%m%d}",
            "SBWY_ROUT_LN_NM": f"{n % 9 + 1}호선",
            "SBWY_STNS_NM": f"샘플역 {n + 1} (sample)",
            "GTON_TNOPE": float(chance.randrange(busiest)),
            "GTOFF_TNOPE": float(chance.randrange(busiest)),
            "REG_YMD": f"{day + SUBWAY_LAG:%Y%m%d}",
        }
        for n in range(618)
    ]


@functools.cache
def bicycle_stations() -> list[Row]:
    return [
        {"stationId": f"ST-{n}", "stationName": f"{n}. 샘플 대여소 (sample)", "parkingBikeTotCnt": str(n % 23)}
        for n in range(1, 2721)
    ]


DATASETS: Mapping[str, Dataset] = {
    "TbCorona19CountStatus": lambda _: corona_cases(),
    "tvCorona19VaccinestatNew": lambda _: vaccinations(),
    "ListExhibitionOfSeoulMOAInfo": lambda _: exhibitions(),
    "SebcKoreanRestaurantsKor": lambda _: korean_restaurants(),
    "CardSubwayStatsNew": subway_ridership,
    "bikeList": lambda _: bicycle_stations(),
}
