"""One screen of the platform's state. A section that cannot be read says so, and the others still show."""

import html
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from ops.airflow_api import AirflowApi, Json
from ops.kube import Cluster
from ops.oncall.ages import age
from ops.oncall.selection import Selection, step_of
from ops.oncall.task_pods import list_pods, task_pods
from ops.oncall.together import for_each
from ops.oncall.why_dags import component_faults
from ops.oncall.why_tasks import IN_FLIGHT, in_state_since
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE, SERVICES_NAMESPACE
from pod_causes import explain, redact

Rows = list[tuple[str, ...]]
MAX_ROWS = 12
_COMPONENTS = ("api-server", "scheduler", "dag-processor", "triggerer")


def status(cluster: Cluster, api: AirflowApi) -> str:
    pods = task_pods(cluster)  # First, so that a cluster that is out of reach is one error and not one a section.
    sections: dict[str, Callable[[], Rows]] = {
        "Components": lambda: _components(cluster),
        "Airflow": lambda: _airflow(api),
        "Clean-up": lambda: _clean_ups(cluster),
        "Steps in flight": lambda: _in_flight(api),
        "Failures in the last day": lambda: _failures(api),
        "Last loads": lambda: _last_loads(api),
    }
    if cluster.is_local:
        sections["Latest alerts"] = lambda: _alerts(cluster)
    bodies = for_each(_render, sections.values())
    live = Counter(pod.role for pod in pods if pod.is_live)
    pending, finished = sum(pod.phase == "Pending" for pod in pods), len(pods) - live.total()
    counts = f"Task pods: {live['worker']} worker, {live['job']} job ({pending} pending); {finished} finished"
    return redact("\n".join([*(f"{title}\n{body}" for title, body in zip(sections, bodies, strict=True)), counts]))


def _render(section: Callable[[], Rows]) -> str:
    try:
        rows = section() or [("none",)]
    except Failure as failure:
        rows = [(f"unknown: {failure.message}",)]
    widths = [max(len(row[column]) for row in rows if row[column + 1 :]) for column in range(max(map(len, rows)) - 1)]
    return "\n".join("  " + "  ".join([*map(str.ljust, row[:-1], widths), row[-1]]).rstrip() for row in rows)


def _capped(rows: Rows, total: int, limit: int = MAX_ROWS) -> Rows:
    return rows[:limit] + [(f"and {total - limit} more",)] * (total > limit)


def _components(cluster: Cluster) -> Rows:
    pods = list_pods(cluster, AIRFLOW_NAMESPACE, f"component in ({','.join(_COMPONENTS)})")
    return [
        _component(name, [pod for pod in pods if pod["metadata"]["labels"]["component"] == name])
        for name in _COMPONENTS
    ]


def _component(name: str, pods: Sequence[Json]) -> tuple[str, ...]:
    pods = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    containers = [pod["status"].get("containerStatuses") or [] for pod in pods]
    ready = sum(bool(group) and all(container["ready"] for container in group) for group in containers)
    restarts = sum(container["restartCount"] for group in containers for container in group)
    notes = [f"{restarts} restarts"] * bool(restarts) + [str(cause) for cause in map(explain, pods) if cause]
    return name, "ok" if ready else "DOWN", "; ".join([f"{ready} of {len(pods)} ready", *notes])


def _airflow(api: AirflowApi) -> Rows:
    broken = api.get("importErrors", limit=3)
    files = [(f"IMPORT ERROR in {error['filename']}",) for error in broken["import_errors"]]
    faults: Rows = [(fault,) for fault in component_faults(api).values()]
    return faults + _capped([*files], broken["total_entries"], 3) or [
        ("every heartbeat is fresh, and every DAG imports",)
    ]


def _clean_ups(cluster: Cluster) -> Rows:
    rows: Rows = []
    for namespace in (AIRFLOW_NAMESPACE, JOBS_NAMESPACE):
        jobs = cluster.get(f"/apis/batch/v1/namespaces/{namespace}/jobs")["items"]
        for cron_job in cluster.get(f"/apis/batch/v1/namespaces/{namespace}/cronjobs")["items"]:
            name = cron_job["metadata"]["name"]
            state = "SUSPENDED" if cron_job["spec"].get("suspend") else _last_outcome(cluster, name, jobs)
            rows.append((name, state))
    return rows


def _last_outcome(cluster: Cluster, cron_job: str, jobs: Sequence[Json]) -> str:
    outcomes = [
        (condition["lastTransitionTime"], condition["type"], job["metadata"])
        for job in jobs
        if any(owner["name"] == cron_job for owner in job["metadata"].get("ownerReferences", ()))
        for condition in job["status"].get("conditions", ())
        if condition["type"] in ("Complete", "Failed")
    ]
    if not outcomes:
        return "no finished run yet"
    when, outcome, job = max(outcomes, key=lambda outcome: outcome[0])
    if outcome == "Complete":
        return f"ok {age(when)} ago"
    return f"FAILED {age(when)} ago: {cluster.kubectl_to_type()} -n {job['namespace']} logs job/{job['name']}"


def _in_flight(api: AirflowApi) -> Rows:
    tasks, total = Selection().task_page(api, state=IN_FLIGHT, order_by="run_after", limit=100)
    tasks.sort(key=lambda task: (IN_FLIGHT.index(task["state"]), in_state_since(task)))
    rows: Rows = [(str(step_of(task)), task["state"], age(in_state_since(task)), task["dag_run_id"]) for task in tasks]
    return _capped(rows, total)


def _failures(api: AirflowApi) -> Rows:
    since = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    states = ["failed", "up_for_retry"]
    tasks, total = Selection().task_page(api, state=states, end_date_gte=since, order_by="-end_date", limit=5)
    rows: Rows = [
        (str(step_of(task)), task["state"], f"{age(task['end_date'])} ago", task["dag_run_id"]) for task in tasks
    ]
    return _capped(rows, total, 5)


def _last_loads(api: AirflowApi) -> Rows:
    """From the Assets that loads publish, so this needs no way into the warehouse. The stalest come first."""
    # Not by group, which Airflow drops from a table that is named at run time.
    tables = list(api.items("assets", uri_pattern="warehouse://"))
    events = api.get("assets", "events", order_by="-timestamp", limit=100)["asset_events"]
    counts = {event["id"]: f"rows: {event['extra']['rows']:,}" for event in events if "rows" in (event["extra"] or {})}
    last = {table["name"]: table["last_asset_event"] or {} for table in tables}
    loaded = sorted((event["timestamp"], name, event["id"]) for name, event in last.items() if event.get("timestamp"))
    rows: Rows = [(name, f"{age(when)} ago", counts.get(event_id, "")) for when, name, event_id in loaded]
    never = len(tables) - len(loaded)
    return _capped(rows, len(rows)) + [(f"{never} not loaded yet",)] * bool(never)


def _alerts(cluster: Cluster) -> Rows:
    sink = f"/api/v1/namespaces/{SERVICES_NAMESPACE}/services/sample-sources:8000/proxy/alerts"
    return [
        (f"{age(alert['received_at'])} ago", html.unescape(alert["payload"].get("text", "")).partition("\n")[0][:140])
        for alert in cluster.send("GET", sink).json()[:-4:-1]
    ]
