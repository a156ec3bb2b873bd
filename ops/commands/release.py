import click

from ops.kube import Cluster
from ops.local.platform import prepare
from ops.release import environments, registry, rehearsal
from ops.release.branch import ReleaseBranch
from ops.release.files import as_files
from ops.release.render import render


@click.command()
@click.option("--env", type=environments.CHOICE, required=True)
@click.option("--push", is_flag=True, help="Production: push the images and then the branch, which deploys it.")
@click.option("--platforms", default="linux/amd64,linux/arm64", show_default=True, help="What PUSH=1 builds for.")
def main(env: str, push: bool, platforms: str) -> None:
    """Commit the environment's manifests to its branch."""
    if env == "production":
        environments.production_settings(allow_placeholders=False)
    branch, images = ReleaseBranch(env), environments.images_of(env)
    if branch.commit(as_files(render(env))):
        click.echo(f"Committed to {branch.name}: {branch.source()}")
    else:
        click.echo(f"{branch.name} already holds this release.")

    if env == "local":
        if rehearsal.is_installed():
            prepare(images)
            rehearsal.deploy(Cluster(), branch)
    elif push:
        registry.publish(images.values(), platforms)
        branch.push()
        click.echo(f"Pushed {branch.name}. ArgoCD syncs it within a few minutes.")
    else:
        click.echo("Nothing was pushed. PUSH=1 pushes the images and the branch.")
