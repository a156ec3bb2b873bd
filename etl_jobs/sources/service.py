"""What the API clients share: finding a service, and reading its JSON."""

import json
import os
from typing import Any

from etl_jobs.secrets import optional_secret


def service_url(variable: str, secret: str, default: str) -> str:
    """The environment's choice, else the `url` kept beside the key, else the real service."""
    return (os.environ.get(variable) or optional_secret(secret, "url", sensitive=False) or default).rstrip("/")


def json_object(body: bytes) -> dict[str, Any] | None:
    """The JSON object, or None if this is something else. Numbers stay text, so no digit is lost."""
    try:
        document = json.loads(body, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None
