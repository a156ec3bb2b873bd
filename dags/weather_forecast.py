"""Seoul's daily forecast: every fetch in a history table, and the latest for each date in the forecast table.

Fetches the present: to repair, start a new run. A missed day's forecast cannot be fetched later.
"""

from dagkit import EtlJob, landing, pipeline

SEOUL = ["--lat", "37.5665", "--lon", "126.9780"]
HISTORY = ["--table", "raw_data.weather_history", "--ddl", "warehouse/tables/weather_history.sql"]
FORECAST = ["--table", "raw_data.weather_forecast", "--ddl", "warehouse/tables/weather_forecast.sql"]

with pipeline("weather_forecast", schedule="0 6 * * *", timezone="Asia/Seoul", owner="data"):
    fetched = EtlJob("fetch", ["weather", *SEOUL, "--out", landing("weather.csv")], secrets=["openweather"])
    load = ["load", fetched.output["path"]]
    EtlJob("load_history", [*load, *HISTORY, "--mode", "append"], secrets=["warehouse"])
    latest = ["--mode", "upsert", "--key", "date", "--latest-by", "updated_date"]
    EtlJob("load_forecast", [*load, *FORECAST, *latest], secrets=["warehouse"])
