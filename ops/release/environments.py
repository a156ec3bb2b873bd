"""The environments, and the settings that a team fills in for production."""

import re
from collections.abc import Iterator
from typing import Any

import click
import yaml

from ops.images import LOCAL_REGISTRY, Image, images
from ops.process import Failure
from ops.project import ROOT

NAMES = ("local", "production")
CHOICE = click.Choice(NAMES)
PRODUCTION = ROOT / "environments/production.yaml"
PLACEHOLDER = re.compile(r"change-me|192\.0\.2\.")

_NAME = (r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", "a name in lower case, without a scheme or a path")
# Each setting's pattern, and the pattern in words.
REQUIRED = {
    "registry": (r"[\w.-]+(:\d+)?(/[a-z0-9._-]+)*", "a host and a lower-case path, without a scheme"),
    "gitUrl": (r"(?!https?://[^/]*@)\S+[:/]\S+", "a git URL without credentials"),
    "host": _NAME,
    "ingress.className": _NAME,
    "storageClass": _NAME,
    "secretStore.name": _NAME,
    "landing.url": (r"s3://[a-z0-9.-]+(/\S*)?|/landing", "s3://bucket/prefix, or /landing"),
    "metadataDatabase.cidrs": (r"\d{1,3}(\.\d{1,3}){3}/\d\d?", "a list of IPv4 ranges"),
    "metadataDatabase.sslMode": (r"disable|allow|prefer|require|verify-ca|verify-full", "one of libpq's SSL modes"),
}
REQUIRED_ON_S3 = {"landing.region": _NAME, "landing.roleArn": (r"arn:[\w-]+:iam::\d{12}:role/\S+", "an IAM role's ARN")}
OPTIONAL = ("ingress.clusterIssuer", "secretStore.prefix")


def production_settings(allow_placeholders: bool) -> dict[str, Any]:
    """By dotted name. Fails naming every setting that is missing, malformed, unknown or still an example."""
    try:
        settings = dict(_flatten(yaml.safe_load(PRODUCTION.read_bytes())))
    except (OSError, yaml.YAMLError) as error:
        raise Failure(f"Cannot read {PRODUCTION}: {error}") from None
    faults = []
    required = REQUIRED if settings.get("landing.url") == "/landing" else REQUIRED | REQUIRED_ON_S3
    for name, (pattern, wanted) in required.items():
        value = settings.get(name)
        items = value if isinstance(value, list) else [value]
        if not value:
            faults.append(f"{name} is missing")
        elif (items is value) != name.endswith("cidrs") or not all(re.fullmatch(pattern, str(item)) for item in items):
            faults.append(f"{name} must be {wanted}")
    for name, value in settings.items():
        if name not in (*required, *OPTIONAL):
            faults.append(f"{name} is not a setting")
        elif PLACEHOLDER.search(str(value)) and not allow_placeholders:
            faults.append(f"{name} is still the example, {value}")
    if faults:
        raise Failure("\n  ".join([f"Fill in environments/{PRODUCTION.name}:", *faults]))
    return settings


def images_of(environment: str) -> dict[str, Image]:
    if environment == "local":
        return images(LOCAL_REGISTRY)
    return images(production_settings(allow_placeholders=True)["registry"])


def _flatten(tree: object, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
