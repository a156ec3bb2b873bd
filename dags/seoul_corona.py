"""Seoul's daily COVID-19 cases, then its vaccinations. Fetches the present: to repair, start a new run."""

from datetime import timedelta

from dagkit import pipeline, seoul_dataset

with pipeline("seoul_corona", schedule="0 7 * * *", timezone="Asia/Seoul", owner="data", deadline=timedelta(hours=1)):
    dates = ["--transform", "warehouse/transforms/corona.py:split_report_times"]
    cases = seoul_dataset("TbCorona19CountStatus", "corona_cases", load_options=dates)
    vaccinations = seoul_dataset("tvCorona19VaccinestatNew", "corona_vaccinations")
    cases >> vaccinations
