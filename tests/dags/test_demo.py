"""The demo, as the process that `make demo` starts."""

import os
import re
import signal
import subprocess
import sys
from itertools import takewhile

import psutil

from ops.airflow_api import AirflowApi
from ops.project import ROOT

# A test must not reach the services, or the Slack, whose keys the user gave `make secret`.
DEMO_WITHOUT_OWN_SECRETS = """
from pathlib import Path
from ops.commands.demo import main
from ops.local import secrets
secrets.OWN_VALUES = Path.home() / "secrets"
main()
"""


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_it_loads_a_table_serves_the_ui_and_ctrl_c_leaves_no_process(tmp_path):
    (tmp_path / "name_gender.csv").write_text("name,gender\nO'Brien,M\nAda,F\n")
    home = tmp_path / "home"
    home.mkdir()
    command = [sys.executable, "-c", DEMO_WITHOUT_OWN_SECRETS, "--dag", "name_gender", "--ui", "--samples", tmp_path]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | {"HOME": str(home)}, **options) as demo:
        try:
            output = "".join(takewhile(lambda line: not line.startswith("Ctrl-C"), demo.stdout))
            assert "raw_data.name_gender: 2 rows" in output
            assert "O'Brien" in output

            api = AirflowApi(*re.search(r"Airflow: (\S+) .* password (\S+)\)", output).groups())
            assert [run["run_type"] for run in api.items("dags", "~", "dagRuns")] == ["manual"]
            assert [event["extra"] for event in api.items("assets", "events")] == [{"rows": 2}]
            started = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 130
    assert len(started) > 5
    assert [each for each in started if is_alive(each)] == []
    assert list(home.iterdir()) == []
