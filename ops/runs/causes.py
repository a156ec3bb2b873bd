"""Why a task's latest try failed, in one line from its log."""

from ops.airflow_api import AirflowApi, ApiError, Json
from pod_causes.cause import CAUSE_PREFIX


def cause_of(api: AirflowApi, task: Json) -> str:
    try:
        records = api.log(task)
    except ApiError as error:
        return f"its log cannot be read ({error.detail})"
    for record in reversed(records):
        if record["event"].startswith(CAUSE_PREFIX):
            return str(record["event"].removeprefix(CAUSE_PREFIX))
        if exceptions := record.get("error_detail"):
            return str(exceptions[0]["exc_value"] or exceptions[0]["exc_type"])
    return "its log names no cause; the worker may have died"
