import re
import sys

import click

from ops.kube import Cluster
from ops.local import secrets
from ops.process import Failure
from ops.project import KUBECONFIG, SECRETS

MAX_LENGTH = 512 * 1024


@click.command()
@click.option("--name", required=True, help="A Secret of secrets.yaml.")
@click.option("--key", required=True)
@click.option("--show", is_flag=True, help="Print the cluster's value instead of setting it.")
def main(name: str, key: str, show: bool) -> None:
    """Set one key of a local Secret from standard input, for kind and for `make demo`."""
    if name not in secrets.NAMESPACES:
        raise Failure(
            f"secrets.yaml has no Secret {name}. Add it there, or pick one of: {', '.join(secrets.NAMESPACES)}"
        )
    if not re.fullmatch(r"\w[\w.-]{0,252}", key, re.ASCII):
        raise Failure(f"A key is made of letters, digits, '-', '_' and '.', unlike {key!r}.")
    cluster, namespace = Cluster(), secrets.NAMESPACES[name]
    if show:
        values = cluster.secret(namespace, name) or {}
        if key not in values:
            raise Failure(f"Secret {name} has no key {key}. It has: {', '.join(values) or 'none'}")
        click.echo(values[key])
        return

    listed = next(group[name] for group in SECRETS.values() if name in group)
    if key not in listed:
        keys = ", ".join(listed) or "no key"
        click.echo(f"Note: secrets.yaml lists {keys} for {name}, not {key}. That suits an optional key.", err=True)
    value = _read_value(f"{name}/{key}")
    if name not in secrets.CLUSTER_BOUND:
        secrets.keep_own_value(name, key, value)
        if not KUBECONFIG.exists():
            click.echo(f"Saved {name}/{key} for `make demo` and the next `make up`.")
            return
    values = {**(cluster.secret(namespace, name) or {}), key: value}
    secrets.store(cluster, namespace, name, secrets.with_own_values(name, values))
    rotation = 'Finish as "A Secret must be rotated" in docs/on-call.md says'
    click.echo(f"Set {name}/{key}. {rotation if name in SECRETS['controlPlane'] else 'The next task will use it'}.")


def _read_value(label: str) -> str:
    try:
        text = click.prompt(label, hide_input=True) if sys.stdin.isatty() else sys.stdin.read(MAX_LENGTH + 1)
        text.encode()
    except UnicodeError:
        raise Failure("The value is not UTF-8 text. Nothing was changed.") from None
    if not text.strip() or len(text) > MAX_LENGTH:
        raise Failure(f"The value must have 1 to {MAX_LENGTH:,} characters. Nothing was changed.")
    return str(text).rstrip("\r\n")
