import signal
import subprocess
import sys

import pytest

from etl_jobs.errors import ConfigurationError, CredentialsError, SourceDownError, UsageError
from etl_jobs.storage import atomic_target, open_source
from tests.s3_server import BUCKET


def write(location, data, is_sample=False):
    with atomic_target(location, is_sample=is_sample) as file:
        file.write(data)


def read(location):
    with open_source(location) as source:
        return source.stream.read(), source.is_sample


@pytest.fixture(params=["path", "s3"])
def location(request, tmp_path):
    name = f"{tmp_path.name}/서울 100%?#.csv"
    if request.param == "path":
        return str(tmp_path / name)
    request.getfixturevalue("s3")
    return f"s3://{BUCKET}/{name}"


def test_real_data_replaces_samples_and_their_mark(location):
    write(location, b"sample", is_sample=True)
    assert read(location) == (b"sample", True)
    write(location, b"real")
    assert read(location) == (b"real", False)


def test_a_failed_write_leaves_the_old_file(location, tmp_path):
    write(location, b"old")
    with pytest.raises(SourceDownError), atomic_target(location, is_sample=True) as file:
        file.write(b"half" * 100_000)
        assert read(location) == (b"old", False)
        raise SourceDownError
    assert read(location) == (b"old", False)
    assert not list(tmp_path.rglob("*.partial"))


def test_a_missing_file_is_named(location):
    with pytest.raises(ConfigurationError, match=r"cannot read .*서울.*(No such file|NoSuchKey)"):
        read(location)


def test_sigterm_leaves_no_partial_file(tmp_path):
    script = f"""
from etl_jobs import stopping, storage
stopping.exit_on_signal()
with storage.atomic_target({str(tmp_path / "out.csv")!r}):
    print(flush=True)
    input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        assert list(tmp_path.iterdir())
        job.send_signal(signal.SIGTERM)
        job.wait()
    assert not list(tmp_path.iterdir())


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(ConfigurationError, match="not a regular file"):
        write(str(tmp_path), b"")


@pytest.mark.parametrize("location", ["file:///tmp/a.csv", "ftp://127.0.0.1/a.csv", "s3://bucket", "http://"])
def test_other_locations_are_refused(location):
    for use in (read, lambda location: write(location, b"")):
        with pytest.raises(UsageError):
            use(location)


def test_the_label_of_a_url_holds_no_credentials(server):
    with open_source(server.url.replace("//", "//me:password@") + "/name_gender.csv?token=abc") as source:
        assert (source.label, source.is_sample) == (f"{server.url}/name_gender.csv", True)


def test_a_cut_download_raises(server):
    server.inject(kind="truncate")
    with pytest.raises(SourceDownError, match="cut short"):
        read(f"{server.url}/name_gender.csv")


def test_a_cut_download_from_s3_raises(server, s3, set_secret):
    set_secret("aws/endpoint-url", server.url)  # Any GET with a body will do for S3.
    server.inject(kind="truncate")
    with pytest.raises(SourceDownError):
        read("s3://a/b/c")


def test_a_multipart_upload(s3):
    data = bytes(range(256)) * 40_000
    write(f"s3://{BUCKET}/big.bin", data, is_sample=True)
    assert read(f"s3://{BUCKET}/big.bin") == (data, True)


def test_a_wrong_s3_key(s3, set_secret):
    set_secret("aws/secret-access-key", "wrong")
    for use in (read, lambda location: write(location, b"x")):
        with pytest.raises(CredentialsError):
            use(f"s3://{BUCKET}/a.csv")
