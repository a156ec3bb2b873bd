"""Getting images onto the kind node, building or pulling only those that it lacks."""

import subprocess
from collections.abc import Iterable

from ops.images import Image
from ops.local import node
from ops.process import Failure, run, step

CONTAINERD = ("ctr", "--namespace", "k8s.io", "images")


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
    on_node = [name.removeprefix("docker.io/library/") for name in node.execute(*CONTAINERD, "ls", "--quiet").split()]
    missing = [image for image in images if str(image) not in on_node]
    if not missing:
        return
    provide(missing)
    # `kind load` imports every platform of an image, and fails when Docker's containerd store holds only one.
    with step("Loading images into the cluster"):
        save = subprocess.Popen(["docker", "save", *map(str, missing)], stdout=subprocess.PIPE)
        with save:
            importer = ["docker", "exec", "--interactive", node.NODE, *CONTAINERD, "import", "-"]
            done = subprocess.run(importer, stdin=save.stdout, capture_output=True, text=True)
        if save.returncode or done.returncode:
            raise Failure(f"Loading images failed: {done.stderr.strip()}")
