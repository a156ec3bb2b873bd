"""What to do about each kind of cause: a sentence or two, and the next command to type."""

from pod_causes import Kind

# Without TASK=, so that it refuses to put an older run's data over a later run's.
_RERUN = "make rerun {run} {context}"
_LOGS = "make logs {step} {context}"
_STATUS = "make status {context}"
_NODES = "{kubectl} describe nodes"

ADVICE: dict[Kind, tuple[str, str]] = {
    Kind.BAD_DATA: (
        "The table is as it was. Once a wrong source is fixed, fetch it anew: a rerun reads the same landed file.\n"
        "If the job's options or its transform were wrong, deploy, then:",
        _RERUN,
    ),
    Kind.CREDENTIALS: ("Set the Secret's value (locally: make secret NAME= KEY=), then:", _RERUN),
    Kind.CONFIGURATION: ("Correct what the message names, then:", _RERUN),
    Kind.USAGE: ("Correct the job's arguments in the DAG file. This finds such mistakes:", "make test"),
    Kind.SOURCE_DOWN: ("Retries may get through. If they run out, once the source is back:", _RERUN),
    Kind.WAREHOUSE_DOWN: ("Retries may get through. If they run out, once the warehouse is back:", _RERUN),
    Kind.TEMPORARY: ("Retries may get through. If they run out:", _RERUN),
    Kind.CRASH: ("This is a bug in the job. The traceback is in the log:", _LOGS),
    Kind.WORKER_FAILED: ("Not the job's fault. Check the task's pod_override, and the API server:", _STATUS),
    Kind.OUT_OF_MEMORY: ("Give a job a larger size=, or move a Python task's work into a job. Deploy, then:", _RERUN),
    Kind.WRONG_IMAGE: ("Push that image or correct its name (locally: make up), then:", _RERUN),
    Kind.MISSING_SECRET: ("Create the Secret or key (locally: make up, or make secret NAME= KEY=), then:", _RERUN),
    Kind.CANNOT_START: ("See what Kubernetes reports:", "{kubectl} events --all-namespaces --types Warning"),
    Kind.UNSCHEDULABLE: ("Choose a smaller size= or add a node that fits. What the nodes offer:", _NODES),
    Kind.WAITING_FOR_ROOM: ("It starts by itself when there is room. What fills the nodes:", _NODES),
    Kind.QUOTA: ("It starts by itself if others make room. What is in use:", "{kubectl} -n etl-jobs describe quota"),
    Kind.REFUSED: ("Take what the message names out of the task's pod settings. Deploy, then:", _RERUN),
    Kind.EVICTED: ("A retry takes the step up again. If none is left:", _RERUN),
    Kind.KILLED: ("A retry takes the step up again. If none is left:", _RERUN),
    Kind.DEADLINE: ("See where the time went before you raise the timeout:", _LOGS),
    Kind.UPSTREAM: ("Repair the DAG that it names: its rerun clears this task too. See what failed:", _STATUS),
    Kind.TASK_ERROR: ("The whole log:", _LOGS),
    Kind.STOPPED: ("Ask whoever stopped it. To run it again:", _RERUN),
    Kind.IMPORT_ERROR: ("Fix the file and deploy. This shows the same error:", "make test"),
    Kind.PAUSED: (
        "Find out who paused it and why. Then use its switch in the UI, or:",
        "{kubectl} -n airflow exec deploy/airflow-scheduler -c scheduler -- airflow dags unpause {dag_id}",
    ),
    Kind.NOT_STARTED: ("See what is running ahead of it:", _STATUS),
    Kind.STILL_RUNNING: ("Nothing has failed. To follow it:", _LOGS),
    Kind.AIRFLOW_DOWN: ("See which component is at fault:", _STATUS),
}
