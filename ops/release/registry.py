"""Publishing images."""

from collections.abc import Iterable

import click

from ops.images import Image
from ops.process import Failure, run


def publish(images: Iterable[Image], platforms: str) -> None:
    """A tag names its content, so one that the registry has is never pushed again."""
    for image in images:
        try:
            run("docker", "buildx", "imagetools", "inspect", str(image))
        except Failure:
            image.build("--push", "--platform", platforms)
        else:
            click.echo(f"• {image} is already in the registry", err=True)
