"""Everything that the local platform needs before its manifests are applied, by helmfile or by ArgoCD."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import click

from ops.images import Image
from ops.kube import Cluster
from ops.local import host, loading, node, secrets
from ops.process import step
from ops.project import VERSIONS


def prepare(images: Mapping[str, Image]) -> Cluster:
    host.check()
    needed: list[Image | str] = [VERSIONS["images"]["python"], VERSIONS["images"]["postgres"], *images.values()]
    with ThreadPoolExecutor() as pool:
        creation = pool.submit(node.ensure)
        loading.provide(needed)
        creation.result()
    loading.load(needed)
    cluster = Cluster()
    with step("Checking the Secrets"):
        for name in secrets.ensure(cluster):
            click.echo(f"  Secret {name} has no value yet. Give it one: make secret NAME={name} KEY=...", err=True)
    return cluster
