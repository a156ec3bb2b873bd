"""Pods, events and log records as Kubernetes and Airflow word them."""

from pod_causes.steps import Step

STEP = Step("sales", "manual__2027-01-02T03:04:05+00:00", "load")
LONG_AGO = "2020-01-01T00:00:00Z"


def pod(role="job", step=STEP, *, phase="Pending", state=None, conditions=(), deleting=False, **status):
    labels = {"app.kubernetes.io/name": "etl-job"} if role == "job" else {"airflow-worker": "7"}
    return {
        "metadata": {
            "name": f"{step.task_id}-{role}",
            "namespace": "etl-jobs" if role == "job" else "airflow",
            "uid": f"uid-{step.task_id}-{role}",
            "creationTimestamp": LONG_AGO,
            "labels": labels | {"run_id": "shortened-1a2b"},
            "annotations": {name: str(value) for name, value in vars(step).items()},
            **({"deletionTimestamp": LONG_AGO} if deleting else {}),
        },
        "spec": {
            "activeDeadlineSeconds": 60,
            "containers": [
                {
                    "name": "base",
                    "image": "jobs:1",
                    "args": ['{"token": "eyJhbGciOiJIUzUxMiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"}'],
                    "resources": {"limits": {"memory": "256Mi"}},
                }
            ],
        },
        "status": {
            "phase": phase,
            "conditions": list(conditions),
            "containerStatuses": [{"name": "base", "state": state}] if state else [],
            **status,
        },
    }


def running(role="job", step=STEP):
    return pod(role, step, phase="Running", state={"running": {"startedAt": LONG_AGO}})


def ended(exit_code, reason="Error", message=None, **options):
    state = {"terminated": {"exitCode": exit_code, "reason": reason, "message": message}}
    return pod(phase="Failed" if exit_code else "Succeeded", state=state, **options)


def waiting(reason, message=None, **options):
    return pod(state={"waiting": {"reason": reason, "message": message}}, **options)


def unscheduled(message, since=LONG_AGO):
    return pod(
        conditions=[{"type": "PodScheduled", "status": "False", "message": message, "lastTransitionTime": since}]
    )


def event(reason, message, uid="uid-load-job"):
    return {"type": "Warning", "reason": reason, "message": message, "involvedObject": {"uid": uid}}


def records(*messages, level="error"):
    return [{"event": message, "level": level} for message in messages]


def raised(type_name, message):
    return {"event": "Task failed with exception", "error_detail": [{"exc_type": type_name, "exc_value": message}]}
