"""Riders at each subway station, one day a run. Owns that day: to repair, clear its run or `make backfill` it.

Seoul publishes a day three days late. While it is missing, the run tries again every hour and loads nothing.
"""

from datetime import timedelta

from dagkit import pipeline, seoul_dataset

DAY = ["--window-column", "use_ymd", "--from", "{{ interval().start | ds }}", "--to", "{{ interval().end | ds }}"]

with pipeline(
    "seoul_subway", schedule="@daily", timezone="Asia/Seoul", owner="data", owns_interval=True, lag=timedelta(days=3)
):
    seoul_dataset(
        "CardSubwayStatsNew",
        "subway_ridership",
        filters=["{{ interval().start | ds_nodash }}"],
        load_options=["--mode", "window", *DAY],
        retries=20,
        retry_delay=timedelta(hours=1),
    )
