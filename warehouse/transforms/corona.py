"""Transforms for Seoul's COVID-19 services."""

import pandas as pd

_REPORT_TIME = r"^\s*(?:20)?(?P<year>\d\d)\.(?P<month>\d\d)\.(?P<day>\d\d)\.(?P<hour>\d\d)\s*$"


def split_report_times(cases: pd.DataFrame) -> pd.DataFrame:
    """Turn `2023.05.11.00`, or `20.02.05.15` in the oldest rows, into a date and an hour."""
    for area in ("S", "T"):
        reported = cases[f"{area}_DT"]
        parts = reported.str.extract(_REPORT_TIME)
        dates = "20" + parts["year"] + "-" + parts["month"] + "-" + parts["day"]
        # Anything else goes on as it came, for the loader to refuse by line and value.
        cases[f"{area}_DT"] = dates.fillna(reported)
        cases[f"{area}_HOUR"] = parts["hour"]
    return cases
