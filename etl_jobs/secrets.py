"""Secrets are files, `$ETL_SECRETS_DIR/<secret>/<key>`. Whatever is read here is hidden in logs and errors."""

import os
from urllib.parse import quote, quote_plus

from etl_jobs.errors import ConfigurationError, MissingSecretError

_hidden: set[str] = set()


def read_secret(name: str, key: str) -> str:
    value = optional_secret(name, key)
    if value is None:
        raise MissingSecretError(
            f"the Secret {name!r} has no key {key!r}: {_path(name, key)} is missing or empty. "
            f"Name it in the job's secrets, or set ETL_SECRETS_DIR."
        )
    return value


def optional_secret(name: str, key: str, *, sensitive: bool = True) -> str | None:
    """The value, or None. Pass `sensitive=False` for a setting kept beside a key, such as a region."""
    try:
        with open(_path(name, key), encoding="utf-8") as file:
            value = file.read().strip()
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise ConfigurationError(f"cannot read {_path(name, key)} ({type(error).__name__})") from None
    if sensitive:
        hide(value)
    return value or None


def hide(value: str) -> None:
    """Keep a value out of everything the job prints, plain or URL-encoded."""
    if value:
        _hidden.update((value, quote(value), quote(value, safe=""), quote_plus(value)))


def redact(text: str) -> str:
    for value in sorted(_hidden, key=len, reverse=True):
        text = text.replace(value, "***")
    return text


def _path(name: str, key: str) -> str:
    return os.path.join(os.environ.get("ETL_SECRETS_DIR", "/run/secrets/etl"), name, key)
