"""Where things are, what they are called, and the pinned versions."""

from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
LOCAL = ROOT / ".local"
KUBECONFIG = LOCAL / "kubeconfig"

CLUSTER_NAME = "airflow-etl"
AIRFLOW_NAMESPACE = "airflow"
JOBS_NAMESPACE = "etl-jobs"
SERVICES_NAMESPACE = "local-services"
UI_PORT = 8080
UI_URL = f"http://127.0.0.1:{UI_PORT}"

VERSIONS: dict[str, Any] = yaml.safe_load((ROOT / "versions.yaml").read_bytes())
# Group (jobs, tasks, controlPlane), then Secret, then its keys.
SECRETS: dict[str, dict[str, list[str]]] = yaml.safe_load((ROOT / "secrets.yaml").read_bytes())["secrets"]
