"""What a task can reach, and, last of all the drills, where any secret has ended up."""

import json
from urllib.parse import quote, quote_plus, urlsplit

import pytest

from ops.local.secrets import NAMESPACES
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE, SECRETS, SERVICES_NAMESPACE
from tests.cluster import pods

WORKER_ACCOUNT = "system:serviceaccount:airflow:airflow-worker-kubernetes"
# By role: who creates such a pod, where, as which account, and a Secret that it may mount.
TASK_PODS = {
    "worker": (
        "system:serviceaccount:airflow:airflow-scheduler",
        AIRFLOW_NAMESPACE,
        "airflow-worker-kubernetes",
        "alerts",
    ),
    "job": (WORKER_ACCOUNT, JOBS_NAMESPACE, "etl-job", "warehouse"),
}
CONTAINER = {
    "name": "base",
    "image": "localhost:1/never-pulled",
    "resources": {"requests": {"memory": "1Mi"}},
    "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
}
FERNET_KEY = {"name": "airflow-fernet-key", "key": "fernet-key"}


def volume(**source):
    return {"volumes": [{"name": "wanted", **source}]}


def create_as_a_dry_run(platform, role, changes):
    creator, namespace, account, _ = TASK_PODS[role]
    restricted = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    spec = {"serviceAccountName": account, "securityContext": restricted, "containers": [CONTAINER]} | changes
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "drill", "labels": {"component": "worker"}},
        "spec": spec,
    }
    command = f"create --as {creator} -n {namespace} --dry-run=server --validate=false -f -"
    return platform.cluster.kubectl(*command.split(), stdin=json.dumps(pod))


@pytest.mark.parametrize("role", TASK_PODS)
def test_admission_allows_a_listed_secret_and_refuses_the_rest(platform, role):
    assert "created" in create_as_a_dry_run(platform, role, volume(secret={"secretName": TASK_PODS[role][3]}))
    variable = {"env": [{"name": "KEY", "valueFrom": {"secretKeyRef": FERNET_KEY}}]}
    for changes, refusal in [
        *((volume(secret={"secretName": name}), f"the Secret {name}") for name in SECRETS["controlPlane"]),
        (volume(projected={"sources": [{"secret": {"name": FERNET_KEY["name"]}}]}), "the volume wanted"),
        (volume(persistentVolumeClaim={"claimName": "backups"}), "the volume wanted"),
        (volume(hostPath={"path": "/tmp/drill"}), "hostPath|the volume wanted"),
        ({"containers": [CONTAINER | variable]}, "never as environment variables"),
        ({"serviceAccountName": "default"}, "runs as the service account"),
        ({"hostPID": True}, "host"),
    ]:
        with pytest.raises(Failure, match=refusal):
            create_as_a_dry_run(platform, role, changes)


def test_a_worker_may_create_job_pods_and_little_else(platform):
    def may(namespace, verb, resource, subresource=""):
        request = {"namespace": namespace, "verb": verb, "resource": resource, "subresource": subresource}
        review = {"spec": {"user": WORKER_ACCOUNT, "resourceAttributes": request}}
        return platform.cluster.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"][
            "allowed"
        ]

    assert may(JOBS_NAMESPACE, "create", "pods")
    assert not any(may(AIRFLOW_NAMESPACE, verb, "pods") for verb in ("create", "list", "delete"))
    for namespace in AIRFLOW_NAMESPACE, JOBS_NAMESPACE:
        assert not any(may(namespace, verb, "secrets") for verb in ("get", "list", "watch"))
        assert not any(may(namespace, verb, "pods", "exec") for verb in ("get", "create"))


def secret_values(platform, names):
    """By name, the part of each Secret that must stay secret."""
    values = {}
    for name in names:
        for key, value in (platform.cluster.secret(NAMESPACES[name], name) or {}).items():
            if key not in ("url", "connections.json") and len(value) > 8:
                values[f"{name}/{key}"] = (
                    (urlsplit(value).password or value.rpartition("/")[2]) if "://" in value else value
                )
    return values


def leaked(values, text):
    spellings = {
        name: {value, quote(value), quote(value, safe=""), quote_plus(value)} for name, value in values.items()
    }
    return [name for name in values if any(spelling in text for spelling in spellings[name])]


def test_a_task_finds_no_control_plane_secret_in_its_pods(platform):
    def seen_by(role):
        script = "env; cat /opt/airflow/airflow.cfg /etc/etl/secrets/*/* 2> /dev/null; ls -d /var/run/secrets/* || true"
        return platform.kubectl("exec -n {namespace} {name} -- bash -c".format(**run.pod(role)["metadata"]), script)

    run, table = platform.load_under_way("load")
    worker, job = seen_by("worker"), seen_by("job")
    table.release()
    values = secret_values(platform, NAMESPACES)
    # The Connection `warehouse` holds the same password as the job's Secret.
    assert leaked(values, worker) == ["warehouse/dsn", "alerts/slack-webhook"]
    assert leaked(values, job) == ["warehouse/dsn"]
    assert "/var/run/secrets/kubernetes.io" not in job
    run.passes()


def test_canary_secrets_appear_nowhere(platform):
    run = platform.start("seoul", service="TbCorona19CountStatus")
    run.fails_with("Credentials rejected")
    run.make("logs")
    started = [pod for pod in pods(AIRFLOW_NAMESPACE) if pod["status"]["phase"] != "Pending"]
    logs = [f"/api/v1/namespaces/{AIRFLOW_NAMESPACE}/pods/{pod['metadata']['name']}/log" for pod in started]
    places = {
        "task logs": platform.on_log_volume("find . -type f -exec cat {} +"),
        "pod logs": "\n".join(line for path in logs for line in platform.cluster.stream(path)),
        "alerts": "\n".join(platform.alerts()),
        "make's output": "\n".join(platform.printed),
        "metadata, XCom included": platform.kubectl(
            f"exec metadata-db-0 -n {SERVICES_NAMESPACE} -- pg_dump -U airflow"
        ),
        "pod specs": "\n".join(platform.pod_specs),
    }
    values = secret_values(platform, NAMESPACES)
    assert platform.canary in values.values()
    # The sweep does see each place: the run's id is in all of them.
    assert [place for place, text in places.items() if run.id not in text] == []
    assert {place: names for place, text in places.items() if (names := leaked(values, text))} == {}
    # Task tokens are in worker pods' specs by Airflow's design, and must go no further.
    assert [place for place, text in places.items() if "eyJhbGciOi" in text] == ["pod specs"]
