"""What the cluster needs of this machine, and the fix for each lack."""

import json
import shutil
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from ops.local import node
from ops.process import Failure, run
from ops.project import ROOT, UI_PORT

GIB = 2**30
INOTIFY = Path("/proc/sys/fs/inotify")
INOTIFY_MINIMUMS = {"max_user_instances": 512, "max_user_watches": 524288}


@dataclass(frozen=True)
class Fault:
    problem: str
    fix: str
    blocks: bool = True


def check() -> list[Fault]:
    """Print each fault with its fix, and fail if one of them would stop the cluster."""
    faults = [*_docker_faults(), *_inotify_faults()]
    for fault in faults:
        click.echo(f"{'Fault' if fault.blocks else 'Warning'}: {fault.problem}\n  Fix: {fault.fix}", err=True)
    if any(fault.blocks for fault in faults):
        raise Failure("This machine cannot run the cluster yet. `make demo` runs the pipelines without Docker.")
    return faults


def _docker_faults() -> Iterator[Fault]:
    if not shutil.which("docker"):
        yield Fault("Docker is not installed.", "install it from https://docs.docker.com/get-docker/")
        return
    try:
        run("docker", "version")
    except Failure as failure:
        if "permission denied" in failure.message.lower():
            yield Fault("You may not use Docker.", "sudo usermod -aG docker $USER, then log in again")
        else:
            yield Fault("Docker is not running.", "start Docker Desktop, or run: sudo systemctl start docker")
        return
    info = json.loads(run("docker", "info", "--format", "{{json .}}"))
    if not any(plugin["Name"] == "buildx" for plugin in info["ClientInfo"]["Plugins"] or ()):
        yield Fault("Docker has no buildx.", "install the package docker-buildx-plugin (or docker-buildx)")
    resources = "in Docker Desktop, under Settings, Resources"
    if info["NCPU"] < 2:
        yield Fault("Docker has one CPU.", f"give it at least 2 ({resources})")
    if info["MemTotal"] < 7 * GIB:
        problem = f"Docker has {info['MemTotal'] / GIB:.1f} GiB of memory."
        yield Fault(problem, f"give it 8 ({resources})", blocks=info["MemTotal"] < 3.5 * GIB)
    if (free := shutil.disk_usage(ROOT).free) < 10 * GIB:
        yield Fault(f"The disk has {free / GIB:.0f} GiB free.", "free 10, perhaps with: docker system prune", False)
    with socket.socket() as probe:
        if node.state() != "running" and probe.connect_ex(("127.0.0.1", UI_PORT)) == 0:
            yield Fault(f"Port {UI_PORT}, the UI's, is taken.", f"stop the program that `lsof -i :{UI_PORT}` names")


def _inotify_faults() -> Iterator[Fault]:
    for name, minimum in INOTIFY_MINIMUMS.items():
        if (INOTIFY / name).exists() and (limit := int((INOTIFY / name).read_text())) < minimum:
            problem = f"fs.inotify.{name} is {limit}, so pods may fail with 'too many open files'."
            yield Fault(problem, f"sudo sysctl fs.inotify.{name}={minimum}", blocks=False)
