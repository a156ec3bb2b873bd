"""A second Airflow beside ours: the stock chart on the same image, removed afterwards."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ops import downloads, helmfile
from ops.airflow_api import AirflowApi
from ops.images import Image
from ops.kube import Cluster
from ops.local.secrets import store
from ops.port_forward import PortForward
from ops.process import run, step
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE, SERVICES_NAMESPACE, VERSIONS
from ops.tools import tool

NAMESPACE = "airflow-stock"


@contextmanager
def stock_airflow(cluster: Cluster, image: Image) -> Iterator[AirflowApi]:
    password = secrets.token_hex(16)
    _remove(cluster)
    try:
        with step("Installing the stock chart"):
            _install(cluster, image, password)
        with closing(PortForward(cluster, NAMESPACE, "service/airflow-api-server", 8080)) as forward:
            yield AirflowApi(lambda: f"http://127.0.0.1:{forward.local_port(60)}", password, timeout=120)
    finally:
        _remove(cluster)


def _install(cluster: Cluster, image: Image, password: str) -> None:
    # On the warehouse's server, since a NetworkPolicy guards the other.
    _sql(cluster, f"create role stock login password '{password}'; create database stock owner stock;")
    cluster.kubectl("create", "namespace", NAMESPACE)
    url = f"postgresql://stock:{password}@warehouse.{SERVICES_NAMESPACE}:5432/stock"
    store(cluster, NAMESPACE, "metadata", {"connection": url, "password": password})
    template = cluster.get(f"/api/v1/namespaces/{AIRFLOW_NAMESPACE}/configmaps/job-pod")["data"]
    body = {"metadata": {"name": "job-pod"}, "data": template}
    cluster.request("POST", f"/api/v1/namespaces/{NAMESPACE}/configmaps", body)
    create = ("--namespace", JOBS_NAMESPACE, "create")
    cluster.kubectl(*create, "role", NAMESPACE, "--verb=*", "--resource=pods,pods/log,events")
    cluster.kubectl(
        *create, "rolebinding", NAMESPACE, "--role", NAMESPACE, f"--serviceaccount={NAMESPACE}:airflow-worker"
    )
    pins = f"defaultAirflowRepository={image.repository},defaultAirflowTag={image.tag}"
    pins += f",airflowVersion={VERSIONS['airflow']}"
    run(
        *(tool("helm"), "install", "airflow", downloads.chart(), "--namespace", NAMESPACE),
        *("--values", Path(__file__).with_name("stock-values.yaml"), "--set-string", pins),
        *("--wait", "--wait-for-jobs", "--timeout", "10m"),
        env=helmfile.ENV,
    )


def _remove(cluster: Cluster) -> None:
    cluster.kubectl("delete", "namespace", NAMESPACE, "--ignore-not-found")
    cluster.kubectl("--namespace", JOBS_NAMESPACE, "delete", "role,rolebinding", NAMESPACE, "--ignore-not-found")
    _sql(
        cluster,
        "drop database if exists stock with (force); drop role if exists stock; drop schema if exists stock cascade;",
    )


def _sql(cluster: Cluster, statements: str) -> None:
    psql = ("psql", "--username=postgres", "--dbname=warehouse", "--set=ON_ERROR_STOP=1")
    cluster.kubectl("--namespace", SERVICES_NAMESPACE, "exec", "--stdin", "warehouse-0", "--", *psql, stdin=statements)
