"""Getting images onto the kind node, building or pulling only those that it lacks."""

import subprocess
import tarfile
from collections.abc import Iterable
from contextlib import suppress

from ops.images import Image
from ops.local import node
from ops.process import Failure, run, step

CTR = ("ctr", "--namespace", "k8s.io")
CHUNK = 64 * 1024


def provide(images: Iterable[Image | str]) -> None:
    """Make sure that Docker has each image: ours are built, and others pulled."""
    present = run("docker", "image", "ls", "--format", "{{.Repository}}:{{.Tag}}").split()
    for image in images:
        if str(image) in present:
            continue
        if isinstance(image, Image):
            image.build("--load")
        else:
            with step(f"Pulling {image}"):
                run("docker", "pull", image)


def load(images: Iterable[Image | str]) -> None:
    on_node = [name.removeprefix("docker.io/library/") for name in _containerd("images")]
    if missing := [image for image in images if str(image) not in on_node]:
        provide(missing)
        with step("Loading images into the cluster"):
            _copy([str(image) for image in missing])


def _copy(names: list[str]) -> None:
    """Unlike `kind load`, this skips layers that the node has, and works with Docker's containerd store."""
    known = {f"blobs/{digest.replace(':', '/')}" for digest in _containerd("content")}
    importer = ["docker", "exec", "--interactive", node.NODE, *CTR, "images", "import", "-"]
    with (
        subprocess.Popen(["docker", "save", *names], stdout=subprocess.PIPE) as save,
        subprocess.Popen(importer, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as ctr,
        suppress(tarfile.TarError, BrokenPipeError),  # The program that broke the stream has said why.
        tarfile.open(fileobj=save.stdout, mode="r|", bufsize=CHUNK) as source,
        tarfile.open(fileobj=ctr.stdin, mode="w|") as target,
    ):
        for member in source:
            if member.name not in known:
                target.addfile(member, source.extractfile(member) if member.isfile() else None)
    if save.returncode or ctr.returncode:
        raise Failure("Loading the images failed; the cause is above.")


def _containerd(kind: str) -> list[str]:
    return node.execute(*CTR, kind, "ls", "--quiet").split()
