"""The package by itself: built, installed outside the checkout, and run where Airflow cannot be imported."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution

import pytest

from ops.bootstrap import UV
from ops.process import run
from ops.project import ROOT


def from_wheel(folder):
    run(UV, "build", "--wheel", "--no-build-isolation", "--python", sys.executable, "--out-dir", folder)
    return next(folder.glob("*.whl"))


def from_git(folder):
    shutil.copytree(ROOT / "etl_jobs", folder / "etl_jobs", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), (*identity, "commit", "-m", "test")):
        run("git", *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("package", [from_wheel, from_git])
def test_an_installed_copy_loads_a_file(db, file, tmp_path, package):
    site = tmp_path / "site"
    options = ("--no-cache", "--no-deps", "--no-build-isolation", "--python", sys.executable, "--target", site)
    run(UV, "pip", "install", *options, package(tmp_path / "package"))
    # The driver is linked in rather than downloaded, and -S hides every other installed package.
    driver = distribution("psycopg2-binary")
    for name in {path.parts[0] for path in driver.files}:
        (site / name).symlink_to(driver.locate_file(name))
    command = [sys.executable, "-S", site / "bin" / "etl-jobs", "load", file("id\n7\n"), "--table", "s.t", "--create"]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)}, check=True)
    assert db.rows() == [("7",)]
