"""The cluster under drill: ways to start work on it and to break it, and a record of all that it showed."""

import secrets
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from urllib.parse import urlsplit

import psycopg2
from urllib3.exceptions import HTTPError

from ops.airflow_api import ApiDown
from ops.local.secrets import NAMESPACES, SAMPLES_URL, store
from ops.port_forward import PortForward
from ops.process import Failure
from ops.project import AIRFLOW_NAMESPACE, JOBS_NAMESPACE, SERVICES_NAMESPACE
from tests.cluster import eventually, job_pods, make, worker_pods
from tests.drills.faults.run import Run
from tests.drills.faults.table import SCHEMA, Table

SAMPLES = f"/api/v1/namespaces/{SERVICES_NAMESPACE}/services/sample-sources:8000/proxy"
ONE_DAG_A_FILE = {"drill_load", "drill_crowd", "drill_import_error"}


def shared_for_two_seconds(look):
    """Twenty drills that each poll would take the CPU that their pods need."""
    lock, cached = threading.Lock(), lru_cache(maxsize=1)(lambda self, _: look(self))

    def shared(self):
        with lock:
            return cached(self, time.monotonic() // 2)

    return shared


class Platform:
    def __init__(self, cluster, api):
        self.cluster, self.api = cluster, api
        self.id = secrets.token_hex(3)
        # Seoul refuses it, so it travels through URLs and error messages, which is where keys leak.
        self.canary = f"canary/{secrets.token_hex(8)}+&="
        self.printed, self.pod_specs = [], []
        self._warehouse = PortForward(cluster, SERVICES_NAMESPACE, "pod/warehouse-0", 5432)
        self._warehouse_password = urlsplit(cluster.secret(JOBS_NAMESPACE, "warehouse")["dsn"]).password

    @contextmanager
    def prepared(self):
        for namespace in (AIRFLOW_NAMESPACE, JOBS_NAMESPACE):
            threading.Thread(target=self._record_pods, args=[namespace], daemon=True).start()
        eventually(lambda: {dag["dag_id"] for dag in self.api.items("dags")} >= ONE_DAG_A_FILE, "the drills' DAGs")
        self.sql(SCHEMA)
        try:
            with self.secret_set_to("seoul-api", {"key": self.canary, "url": SAMPLES_URL}):
                yield self
        finally:
            self.cluster.send("DELETE", f"{SAMPLES}/faults")
            # A drill that failed may have left its run going, and its load held.
            runs = self.api.items("dags", "~", "dagRuns", run_id_prefix_pattern=f"drill-{self.id}", state="running")
            for run in list(runs):
                self.api.patch("dags", run["dag_id"], "dagRuns", run["dag_run_id"], state="failed")
            self.sql("DROP SCHEMA drills CASCADE", unblock=True)
            self._warehouse.close()

    def start(self, dag, table=None, **conf):
        run_id = f"drill-{self.id}-{secrets.token_hex(3)}"
        conf |= {"table": table.name, "url": f"{SAMPLES_URL}/name_gender.csv?{table.name}"} if table else {}
        self.api.post("dags", f"drill_{dag}", "dagRuns", dag_run_id=run_id, logical_date=None, conf=conf)
        return Run(self, f"drill_{dag}", run_id)

    def table(self, held=False):
        return Table(self.sql, held)

    def load_under_way(self, dag, **conf):
        """A load that has written its rows and stays uncommitted until its table is released."""
        table = self.table(held=True)
        run = self.start(dag, table, **conf)
        eventually(table.writes, "the load to write", timeout=240, interval=2)
        eventually(
            lambda: run.pod("job", ["Running"]) and run.pod("worker", ["Running"]), "its pods to be seen running"
        )
        return run, table

    def make(self, target, **options):
        self.printed.append(output := make(target, **options).stdout)
        return output

    def sql(self, statements, unblock=False):
        port = self._warehouse.local_port(timeout=30)
        login = {"user": "warehouse", "password": self._warehouse_password, "sslmode": "disable"}
        with (
            closing(psycopg2.connect(host="127.0.0.1", port=port, **login)) as connection,
            connection.cursor() as cursor,
        ):
            connection.autocommit = True
            if unblock:
                cursor.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
            cursor.execute(statements)
            return cursor.fetchall() if cursor.description else None

    def reconnect_to_warehouse(self):
        self._warehouse.close()

    def wait_for_api(self):
        def answers():
            with suppress(ApiDown):
                return self.api.get("monitor", "health")

        eventually(answers, "the API server", timeout=180, interval=2)

    def inject(self, **fault):
        self.cluster.send("POST", f"{SAMPLES}/faults", fault)

    def alerts(self):
        return [alert["payload"]["text"] for alert in self.cluster.send("GET", f"{SAMPLES}/alerts").json()]

    @shared_for_two_seconds
    def tasks(self):
        return self.api.task_instances(run_id_prefix_pattern=f"drill-{self.id}")

    @shared_for_two_seconds
    def task_pods(self):
        return {"worker": worker_pods(), "job": job_pods()}

    @contextmanager
    def secret_set_to(self, name, values):
        """None deletes it."""
        namespace = NAMESPACES[name]
        original = self.cluster.secret(namespace, name)
        try:
            if values is None:
                self.cluster.request("DELETE", f"/api/v1/namespaces/{namespace}/secrets/{name}")
            else:
                store(self.cluster, namespace, name, values)
            yield
        finally:
            store(self.cluster, namespace, name, original)

    def kubectl(self, command, *more):
        return self.cluster.kubectl("--namespace", AIRFLOW_NAMESPACE, *command.split(), *more)

    def on_log_volume(self, script):
        return self.kubectl(
            "exec deploy/airflow-dag-processor -c dag-processor -- bash -ec", f"cd /opt/airflow/logs; {script}"
        )

    def _record_pods(self, namespace):
        while True:
            with suppress(Failure, HTTPError):
                self.pod_specs.extend(self.cluster.stream(f"/api/v1/namespaces/{namespace}/pods", watch="true"))
            time.sleep(1)
