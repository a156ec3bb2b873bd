"""An installed Airflow to put questions to: the project's own, or another version in a throwaway environment."""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ops import locks
from ops.bootstrap import UV
from ops.demo.settings import DAG_SETTINGS
from ops.kube import Cluster
from ops.process import run, step
from ops.project import AIRFLOW_NAMESPACE, ROOT, VERSIONS

# Each schema's revisions, newest first.
Revisions = dict[str, list[str]]
MIGRATE = ROOT / "charts/migration/files/migrate.py"


@dataclass(frozen=True)
class Installation:
    version: str
    python: tuple[str, ...]
    home: Path

    def revisions(self) -> Revisions:
        return dict(self._ask(str(MIGRATE), "revisions"))

    def import_dags(self) -> tuple[list[str], dict[str, str]]:
        """The DAGs' ids, and the error of each file that fails."""
        answer = self._ask("ops/upgrade/import_dags.py")
        return answer["dags"], answer["errors"]

    def _ask(self, *script: str) -> Any:
        env = {**DAG_SETTINGS, "AIRFLOW_HOME": str(self.home), "PYTHONPATH": str(ROOT)}
        return _answer(run(*self.python, "-P", *script, env=env))


def deployed_revisions(cluster: Cluster) -> Revisions:
    scheduler = "airflow-scheduler"
    cluster.get(f"/apis/apps/v1/namespaces/{AIRFLOW_NAMESPACE}/deployments/{scheduler}")
    inside = ("exec", "--namespace", AIRFLOW_NAMESPACE, f"deployment/{scheduler}", "--")
    return dict(_answer(cluster.kubectl(*inside, "python", "-c", MIGRATE.read_text(), "revisions")))


def _answer(output: str) -> Any:
    """Airflow logs to standard output too."""
    return json.loads(output.splitlines()[-1])


@contextmanager
def installed(version: str) -> Iterator[Installation]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        python: tuple[str, ...] = (sys.executable, "ops/bootstrap.py", "airflow")
        if version != VERSIONS["airflow"]:
            with step(f"Installing Airflow {version} as `make lock` would lock it"):
                venv = folder / "venv"
                run(UV, "venv", "--python", sys.executable, venv)
                run(UV, "pip", "install", "--python", venv, "-r", "-", stdin=locks.resolve(version)["airflow"])
                python = (str(venv / "bin/python"),)
        yield Installation(version, python, folder / "home")
