"""Airflow's settings for one machine."""

import base64
import json
import os
import secrets
from pathlib import Path

from ops.project import ROOT

# What our DAG files need of any Airflow that parses them.
DAG_SETTINGS = {
    "AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE": "False",
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__CORE__PLUGINS_FOLDER": str(ROOT / "dagkit/plugins"),
}


def airflow_settings(home: Path, database: str, port: int, task_port: int) -> dict[str, str]:
    url = f"http://127.0.0.1:{port}"
    sections: dict[str, dict[str, object]] = {
        "api": {"host": "127.0.0.1", "port": port, "base_url": url, "secret_key": secrets.token_hex(32)},
        "api_auth": {"jwt_secret": secrets.token_hex(64)},
        "core": {
            "auth_manager": "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager",
            "simple_auth_manager_users": "admin:admin,viewer:viewer",  # name:role
            "simple_auth_manager_passwords_file": home / "passwords.json",
            "dags_folder": ROOT / "dags",
            "dagbag_import_timeout": 300,  # The first file pays for every import, and for compiling them.
            "execution_api_server_url": f"http://127.0.0.1:{task_port}/execution/",
            "executor": "LocalExecutor",
            "fernet_key": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
            "mp_start_method": "fork",
            "parallelism": min(2 * (os.cpu_count() or 1), 8),
        },
        "database": {
            "check_migrations": False,  # The API server starts while the tables are being created.
            "sql_alchemy_conn": database.replace("postgresql:", "postgresql+psycopg2:", 1),
        },
        "scheduler": {"scheduler_idle_sleep_time": 0.2},
        "secrets": {
            "backend": "airflow.secrets.local_filesystem.LocalFilesystemBackend",
            "backend_kwargs": json.dumps({"connections_file_path": str(home / "secrets/connections/connections.json")}),
        },
        # A supervisor can sleep this long past its task's end, and so report it after the task has been resumed.
        "workers": {"min_heartbeat_interval": 1, "max_failed_heartbeats": 15, "execution_api_timeout": 60},
    }
    options = {
        f"AIRFLOW__{section}__{name}".upper(): str(value)
        for section, values in sections.items()
        for name, value in values.items()
    }
    return {"AIRFLOW_HOME": str(home), "ETL_AIRFLOW_URL": url, **DAG_SETTINGS, **options}
