"""What `dagkit.waiting.WaitFor` sensors wait for, read from the XComs in which they record it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from ops.airflow_api import AirflowApi, Json, task_path


@dataclass(frozen=True)
class Wait:
    dag_id: str
    task_id: str | None
    start: datetime
    end: datetime
    passed: bool

    @classmethod
    def of(cls, record: Json) -> "Wait":
        start, end = datetime.fromisoformat(record["start"]), datetime.fromisoformat(record["end"])
        return cls(record["dag_id"], record["task_id"], start, end, record.get("status") == "passed")

    def covers(self, moment: datetime) -> bool:
        return self.start < moment < self.end or moment == self.end


def moment_of(run: Json) -> datetime:
    return datetime.fromisoformat(run["logical_date"] or run["run_after"])


def declared_waits(api: AirflowApi, task: Json) -> list[Wait]:
    """Empty for any task but a sensor that has started."""
    return _read(api, task, "waits_for")


def sensors_that_waited_on(api: AirflowApi, run: Json) -> Iterator[tuple[Json, Wait]]:
    """The ended sensors that judged this run, or that found no run yet in a window that holds it."""
    for judged_run_id in (run["dag_run_id"], ""):
        key = f"waited_on:{run['dag_id']}:{judged_run_id}"
        for entry in api.items("dags", "~", "dagRuns", "~", "taskInstances", "~", "xcomEntries", xcom_key=key):
            sensor = entry | {"dag_run_id": entry["run_id"]}
            for wait in _read(api, sensor, key):
                if judged_run_id or wait.covers(moment_of(run)):
                    yield api.get(*task_path(sensor), sensor["map_index"]), wait


def _read(api: AirflowApi, task: Json, key: str) -> list[Wait]:
    entry = api.find(*task_path(task), "xcomEntries", key, map_index=task["map_index"], deserialize=True)
    return [Wait.of(record) for record in entry["value"]] if entry else []
