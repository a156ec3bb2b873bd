import hashlib
import json
import re
import sys
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from ops import downloads
from ops.bootstrap import LOCKS
from ops.commands import down
from ops.images import images
from ops.local import host
from ops.process import Failure
from ops.project import ROOT, VERSIONS
from tests.cluster import make


def test_an_option_reaches_its_command_as_the_same_text(tmp_path):
    python = tmp_path / "python"
    python.write_text(f"#!{sys.executable}\nimport json, os\nprint(json.dumps(os.environ['OPS_SQL']))")
    python.chmod(0o755)
    text = f"select '$1', $$a$$, \"$(shell touch {tmp_path}/ran)\" `touch {tmp_path}/ran`; -- #\nselect 2"
    assert json.loads(make("psql", PYTHON=python, SQL=text).stdout) == text
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("target", "options", "complaint"),
    [
        ("rerun", {"DAG": "x", "DRYRUN": 1}, "takes no DRYRUN="),
        ("run", {"DAG": "x", "CONTEXT": "production"}, "takes no CONTEXT="),
        ("run", {}, "DAG="),
    ],
)
def test_a_misspelt_or_missing_option_stops_the_command(target, options, complaint):
    done = make(target, check=False, **options)
    assert done.returncode
    assert complaint in done.stdout


def test_a_context_in_the_environment_is_never_ignored(monkeypatch):
    monkeypatch.setenv("CONTEXT", "production")
    assert "takes no CONTEXT=" in make("doctor", check=False).stdout


def test_help_lists_every_command():
    targets = set(re.findall(r"^  ([a-z0-9-]+) ", make("help").stdout, re.MULTILINE))
    assert {path.stem.replace("_", "-") for path in (ROOT / "ops/commands").glob("[a-z]*.py")} <= targets


def test_a_dag_edit_changes_only_the_last_images_tag(tmp_path):
    (tmp_path / "new.py").write_text("one")
    before = images(extra_dags=tmp_path)
    assert images(extra_dags=tmp_path) == before
    (tmp_path / "new.py").write_text("two")
    assert [name for name, image in images(extra_dags=tmp_path).items() if image != before[name]] == ["airflow"]


def test_the_locks_agree_with_the_pin_and_with_each_other():
    pins = {pin for path in LOCKS.values() for pin in re.findall(r"^(\S+)==(\S+)( ;.*)? \\$", path.read_text(), re.M)}
    assert ("apache-airflow", VERSIONS["airflow"], "") in pins
    assert len({(name, marker) for name, _, marker in pins}) == len(pins)


def test_a_download_is_checked_before_it_is_cached_and_on_every_use(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "CACHE", tmp_path / "cache")
    source, digest = tmp_path / "source", hashlib.sha256(b"right").hexdigest()
    with pytest.raises(downloads.Unavailable, match="put it at"):
        downloads.download(source.as_uri(), "file", digest)
    source.write_bytes(b"wrong")
    with pytest.raises(Failure, match="not the pinned"):
        downloads.download(source.as_uri(), "file", digest)
    source.write_bytes(b"right")
    cached = downloads.download(source.as_uri(), "file", digest)
    cached.write_bytes(b"changed")
    with pytest.raises(Failure, match="not the pinned"):
        downloads.download(source.as_uri(), "file", digest)


@pytest.mark.parametrize(
    ("docker", "fix"),
    [(None, "install it"), ("Cannot connect", "systemctl start docker"), ("permission denied", "usermod")],
)
def test_the_doctor_prints_the_fix_for_docker(tmp_path, monkeypatch, capsys, docker, fix):
    if docker:
        (tmp_path / "docker").write_text(f"#!/bin/sh\necho '{docker}' >&2; exit 1")
        (tmp_path / "docker").chmod(0o755)
    (tmp_path / "max_user_instances").write_text("128\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(host, "INOTIFY", tmp_path)
    with pytest.raises(Failure, match="make demo"):
        host.check()
    printed = capsys.readouterr().err
    assert fix in printed
    assert "sysctl fs.inotify.max_user_instances=512" in printed


@pytest.mark.parametrize(("answer", "deletes"), [("", False), ("n\n", False), ("y\n", True)])
def test_down_deletes_nothing_without_a_yes(monkeypatch, answer, deletes):
    monkeypatch.setattr(down, "node", node := Mock())
    monkeypatch.setattr(down, "run", lambda *_: "")
    CliRunner().invoke(down.main, input=answer)
    assert node.delete.called is deletes
