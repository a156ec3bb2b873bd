"""Steps that do nothing. To repair, start a new run."""

from airflow.sdk import chain

from dagkit import EtlJob, pipeline

with pipeline("bench_chain", owner="bench"):
    chain(*(EtlJob(f"step_{number}", [], cmds=["true"]) for number in range(5)))

for width in (8, 40):
    with pipeline(f"bench_fan_{width}", owner="bench"):
        for number in range(width):
            EtlJob(f"step_{number}", [], cmds=["true"])

with pipeline("bench_hold", owner="bench"):
    EtlJob("step", ["30"], cmds=["sleep"])
