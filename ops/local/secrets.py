"""Local values for secrets.yaml: generated once, with the user's own laid over them."""

import base64
import json
import secrets

from ops.kube import Cluster
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE, LOCAL, SECRETS, SERVICES_NAMESPACE

Values = dict[str, dict[str, str]]

OWN_VALUES = LOCAL / "secrets"
SAMPLES_URL = f"http://sample-sources.{SERVICES_NAMESPACE}:8000"
NAMESPACES = {
    name: JOBS_NAMESPACE if group == "jobs" else AIRFLOW_NAMESPACE for group in SECRETS for name in SECRETS[group]
}
# These hold one cluster's own passwords, so they live and die with it.
CLUSTER_BOUND = {"warehouse", "connections", *SECRETS["controlPlane"]}
SAMPLE_SERVICES = ("seoul-api", "openweather")


def job_and_task_values(warehouse_dsn: str, samples_url: str) -> Values:
    connections = {"warehouse": warehouse_dsn.replace("postgresql:", "postgres:", 1), "web": samples_url}
    generated: Values = {
        "warehouse": {"dsn": warehouse_dsn},
        "connections": {"connections.json": json.dumps(connections)},
        "alerts": {"slack-webhook": f"{samples_url}/alerts/{_token()}"},
        **{name: {"key": f"sample-{_token()}"} for name in SAMPLE_SERVICES},
    }
    names = [*SECRETS["jobs"], *SECRETS["tasks"]]
    return {name: values for name in names if (values := with_own_values(name, generated.get(name, {}), samples_url))}


def with_own_values(name: str, values: dict[str, str], samples_url: str = SAMPLES_URL) -> dict[str, str]:
    own = {path.name: path.read_text() for path in (OWN_VALUES / name).glob("*")}
    if name in SAMPLE_SERVICES and "key" in values | own:
        # A sample key goes to the sample server, and a real one never does.
        key = own.get("key") or values["key"]
        values = {"key": key, "url": samples_url} if key.startswith("sample-") else {"key": key}
    return values | own


def keep_own_value(name: str, key: str, value: str) -> None:
    OWN_VALUES.mkdir(mode=0o700, exist_ok=True)
    path = OWN_VALUES / name / key
    path.parent.mkdir(exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(value)


def ensure(cluster: Cluster) -> list[str]:
    """Create the Secrets that are missing and keep the rest. Return the names of those that still need a value."""
    for namespace in (AIRFLOW_NAMESPACE, JOBS_NAMESPACE, SERVICES_NAMESPACE):
        if not cluster.find(f"/api/v1/namespaces/{namespace}"):
            cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
    generated = job_and_task_values(_database(cluster, "warehouse", "warehouse"), SAMPLES_URL) | {
        "airflow-metadata": {"connection": _database(cluster, "metadata-db", "airflow")},
        "airflow-fernet-key": {"fernet-key": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()},
    }
    for name, keys in SECRETS["controlPlane"].items():
        generated.setdefault(name, {key: _token(12 if key == "password" else 32) for key in keys})

    unset = []
    for name, namespace in NAMESPACES.items():
        values = with_own_values(name, cluster.secret(namespace, name) or generated.get(name, {}))
        if not values:
            unset.append(name)
        # Airflow's own pods mount every task Secret, and would not start without one.
        if values or name in SECRETS["tasks"]:
            store(cluster, namespace, name, values)
    return unset


def refuse_real_services(cluster: Cluster) -> None:
    """Tests and benchmarks replace tables and raise alerts, so they never run with what `make secret` was given."""
    addresses = {"seoul-api": "url", "openweather": "url", "warehouse": "dsn", "alerts": "slack-webhook"}
    for name, key in addresses.items():
        values = cluster.secret(NAMESPACES[name], name) or {}
        if f".{SERVICES_NAMESPACE}:" not in values.get(key, "") or "smtp-host" in values:
            raise Failure(f"The Secret {name} names a real service. Move .local/secrets away, and run make down.")


def store(cluster: Cluster, namespace: str, name: str, values: dict[str, str]) -> None:
    path, body = f"/api/v1/namespaces/{namespace}/secrets", {"metadata": {"name": name}, "stringData": values}
    stored = cluster.secret(namespace, name)
    if stored is None:
        cluster.request("POST", path, body)
    elif stored != values:
        cluster.request("PUT", f"{path}/{name}", body)


def _database(cluster: Cluster, server: str, owner: str) -> str:
    """The URL of a server of charts/local-services, whose passwords are generated on first use."""
    passwords = cluster.secret(SERVICES_NAMESPACE, server) or {"password": _token(), "superuser-password": _token()}
    store(cluster, SERVICES_NAMESPACE, server, passwords)
    return f"postgresql://{owner}:{passwords['password']}@{server}.{SERVICES_NAMESPACE}:5432/{owner}"


def _token(size: int = 16) -> str:
    return secrets.token_hex(size)
