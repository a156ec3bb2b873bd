import click

from ops.local.platform import prepare
from ops.project import UI_URL
from ops.release import argocd, environments, rehearsal
from ops.release.branch import ReleaseBranch
from ops.release.files import as_files
from ops.release.render import render


@click.command()
@click.option("--env", type=environments.CHOICE, default="local", help="production only prints its ArgoCD objects.")
def main(env: str) -> None:
    """Install ArgoCD on kind, and let it deploy the local environment."""
    if env == "production":
        git_url = environments.production_settings(allow_placeholders=False)["gitUrl"]
        click.echo(argocd.project_and_application(env, git_url), nl=False)
        return
    branch = ReleaseBranch(env)
    branch.commit(as_files(render(env)))
    cluster = prepare(environments.images_of(env))
    rehearsal.install(cluster)
    rehearsal.deploy(cluster, branch)
    click.echo(f"Airflow is at {UI_URL}. From now on, deploy a change with: make release ENV=local")
