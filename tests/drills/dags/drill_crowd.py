"""Forty steps that are all ready at once, with no retry to hide behind. To repair, start a new run."""

from dagkit import EtlJob, pipeline

PARAMS = {"url": "", "table": ""}
LOAD = ["load", "{{ params.url }}", "--table", "{{ params.table }}", "--mode", "append"]

with pipeline("drill_crowd", owner="drills", params=PARAMS, max_active_tasks=40, default_args={"retries": 0}):
    for number in range(40):
        EtlJob(f"step_{number}", LOAD, secrets=["warehouse"])
