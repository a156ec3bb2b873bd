"""What the tests on kind share: make, the warehouse, and waiting."""

import subprocess
import time

from ops.kube import Cluster
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE, ROOT, SERVICES_NAMESPACE


def make(target, *, check=True, stdin="", cwd=ROOT, timeout=900, **options):
    """Run `make target NAME=value...` as a user would. `.stdout` holds both of its outputs."""
    command = ["make", "--no-print-directory", target, *(f"{name}={value}" for name, value in options.items())]
    done = subprocess.run(
        command, cwd=cwd, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=timeout
    )
    assert not check or done.returncode == 0, f"{' '.join(command)} failed:\n{done.stdout}"
    return done


def warehouse(sql):
    """The query's rows, as lists of text."""
    return _query("warehouse-0", "warehouse", sql)


def metadata(sql):
    return _query("metadata-db-0", "airflow", sql)


def _query(pod, user, sql):
    psql = ("psql", "-U", user, "-qAt", "-F", "\x1f", "-v", "ON_ERROR_STOP=1", "-c", sql)
    output = Cluster().kubectl("exec", "-n", SERVICES_NAMESPACE, pod, "--", *psql)
    return [line.split("\x1f") for line in output.splitlines()]


def pods(namespace, selector=None):
    return Cluster().get(f"/api/v1/namespaces/{namespace}/pods", labelSelector=selector)["items"]


def worker_pods():
    return pods(AIRFLOW_NAMESPACE, "airflow-worker")


def job_pods():
    return pods(JOBS_NAMESPACE, "app.kubernetes.io/name=etl-job")


def eventually(check, what, timeout=120, interval=1):
    """Return the first true value of `check()`."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        assert time.monotonic() < deadline, f"Waited {timeout} s for {what}"
        time.sleep(interval)
    return value
