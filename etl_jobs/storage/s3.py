"""Objects in S3. Credentials come from the `aws` Secret if it is mounted, else from the pod's cloud role."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import IO, Any

import boto3
from botocore import exceptions
from botocore.config import Config

from etl_jobs.errors import ConfigurationError, CredentialsError, JobError, SourceDownError, UsageError
from etl_jobs.secrets import optional_secret, read_secret
from etl_jobs.storage.local import file_error
from etl_jobs.storage.source import Source, stream_from

_SAMPLE_METADATA = "sample-data"
_CONFIG = Config(connect_timeout=10, read_timeout=60, retries={"mode": "standard"})
_BAD_CREDENTIALS = {"ExpiredToken", "InvalidToken", "AuthorizationHeaderMalformed"}


@contextmanager
def open_object(url: str) -> Iterator[Source]:
    bucket, key = _split(url)
    action = f"cannot read {url}"
    with _explained(action):
        reply = _client().get_object(Bucket=bucket, Key=key)
    with closing(reply["Body"]) as body:

        def read(size: int) -> bytes:
            with _explained(action):
                return bytes(body.read(size))

        metadata = {name.lower() for name in reply["Metadata"]}
        yield Source(stream_from(read), url, is_sample=_SAMPLE_METADATA in metadata)


@contextmanager
def replace_object(url: str, *, is_sample: bool) -> Iterator[IO[bytes]]:
    """Collect the bytes in a temporary file, so that the upload starts only once they are all there."""
    bucket, key = _split(url)
    metadata = {_SAMPLE_METADATA: "true"} if is_sample else {}
    try:
        with tempfile.TemporaryFile() as file:
            yield file
            file.seek(0)
            with _explained(f"cannot write {url}"):
                _client().upload_fileobj(file, bucket, key, ExtraArgs={"Metadata": metadata})
    except OSError as error:
        raise file_error(f"cannot keep a temporary copy of {url}", error) from None


def delete_objects(urls: Sequence[str]) -> None:
    client = _client()
    for url in urls:
        bucket, key = _split(url)
        with _explained(f"cannot delete {url}"):
            client.delete_object(Bucket=bucket, Key=key)


def _split(url: str) -> tuple[str, str]:
    # Not a URL parser's job: `?`, `#` and `%` are ordinary characters in a key.
    found = re.fullmatch(r"s3://([\w.-]+)/(.+)", url, re.IGNORECASE)
    if not found:
        raise UsageError("an S3 location reads s3://BUCKET/KEY")
    return found[1], found[2]


def _client() -> Any:
    key_id = optional_secret("aws", "access-key-id")
    try:
        return boto3.client(
            "s3",
            aws_access_key_id=key_id,
            aws_secret_access_key=read_secret("aws", "secret-access-key") if key_id else None,
            aws_session_token=optional_secret("aws", "session-token"),
            region_name=optional_secret("aws", "region", sensitive=False),
            endpoint_url=optional_secret("aws", "endpoint-url", sensitive=False),
            config=_CONFIG,
        )
    except ValueError as error:
        raise ConfigurationError(f"bad S3 settings: {error}") from None


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(action, error.response) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise CredentialsError(f"{action}: the job has neither a cloud role nor the Secret 'aws'") from None
    except (exceptions.ParamValidationError, exceptions.ProfileNotFound) as error:
        raise ConfigurationError(f"{action}: {error}") from None
    except exceptions.BotoCoreError as error:
        raise SourceDownError(f"{action}: {error}") from None


def _refusal(action: str, response: dict[str, Any]) -> JobError:
    status, code = response["ResponseMetadata"]["HTTPStatusCode"], response["Error"].get("Code")
    message = f"{action}: {code}: {response['Error'].get('Message')}"
    if status in (401, 403) or code in _BAD_CREDENTIALS:
        return CredentialsError(message)
    if status == 429 or status >= 500 or code == "RequestTimeout":
        return SourceDownError(message)
    return ConfigurationError(message)
