"""Exports analytics.daily_summary to the landing zone, as a CSV that is safe to open in a spreadsheet.

daily_report starts it and waits for it. To repair both: `make rerun DAG=daily_report`.
"""

from dagkit import EtlJob, landing, pipeline, table

SUMMARY = "analytics.daily_summary"
DDL = "warehouse/tables/daily_summary.sql"

# It has no schedule to pause, and daily_report cannot start it while it is paused.
with pipeline("publish_report", owner="data", is_paused_upon_creation=False):
    # Run by hand before the first daily_report, it publishes the header alone.
    ensure_table = EtlJob("ensure_table", ["sql", DDL, "--table", SUMMARY, "--ddl", DDL], secrets=["warehouse"])
    arguments = ["export", "--table", SUMMARY, "--order-by", "report_date", "--out", landing("daily_summary.csv")]
    ensure_table >> EtlJob("export", arguments, secrets=["warehouse"], inlets=[table(SUMMARY)])
