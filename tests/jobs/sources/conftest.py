import csv
import functools
import json
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psycopg2
import pytest

from etl_jobs import cli
from etl_jobs.storage import web
from sample_sources.server import running
from tests import s3_server
from tests.jobs.sources.redshift_stand_in import StandIn

CANARY = "sample-ca/na+ry"


@dataclass
class Outcome:
    status: int
    message: dict
    log: str

    @property
    def error(self):
        return self.message["error"]

    def rows(self):
        assert self.status == 0, self.log
        with Path(self.message["path"]).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def set_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("ETL_SECRETS_DIR", str(tmp_path / "secrets"))

    def write(name, value):
        file = tmp_path / "secrets" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(value)

    return write


@pytest.fixture
def server(tmp_path, monkeypatch, set_secret):
    """The sample sources, with the jobs pointed at them."""
    monkeypatch.setattr(web, "RETRY_DELAYS", (0, 0, 0))
    (tmp_path / "samples").mkdir()
    with running(tmp_path / "samples") as server:
        for variable, secret in (("ETL_SEOUL_URL", "seoul-api"), ("ETL_OPENWEATHER_URL", "openweather")):
            monkeypatch.setenv(variable, server.url)
            set_secret(f"{secret}/key", CANARY)
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "landing" / "out.csv"


@pytest.fixture
def etl(tmp_path, monkeypatch, capsys, server, out):
    """Run a job. Every run also proves that no key got out, and that no bug was reported."""
    result_file = tmp_path / "result.json"
    monkeypatch.setenv("ETL_RESULT_FILE", str(result_file))
    monkeypatch.setattr("etl_jobs.secrets._hidden", set())

    def run(*arguments):
        status = cli.main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        landed = "".join(file.read_text(errors="replace") for file in out.parent.rglob("*") if file.is_file())
        everything = printed.out + printed.err + result_file.read_text() + landed
        for secret in (CANARY, quote(CANARY, safe=""), s3_server.SECRET_KEY):
            assert secret not in everything
        assert "Traceback" not in printed.err
        return Outcome(status, json.loads(result_file.read_text()), printed.err)

    return run


@pytest.fixture(scope="session")
def shared_dsn(postgres):
    return postgres.create_database("sources")


@pytest.fixture
def sql(shared_dsn, set_secret):
    """Give the jobs an empty warehouse, and run a statement in it."""
    set_secret("warehouse/dsn", shared_dsn)
    with closing(psycopg2.connect(shared_dsn)) as connection:
        connection.autocommit = True

        def run(statement, *values):
            cursor = connection.cursor()
            cursor.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

        run("DROP SCHEMA IF EXISTS public, etl, raw, raw_data CASCADE; CREATE SCHEMA public")
        yield run


@pytest.fixture
def redshift(sql, monkeypatch):
    """Make the jobs' warehouse play Redshift. Returns the statements that they run."""
    monkeypatch.setenv("ETL_WAREHOUSE_DIALECT", "redshift")
    monkeypatch.setattr(psycopg2, "connect", functools.partial(psycopg2.connect, connection_factory=StandIn))
    monkeypatch.setattr(StandIn, "statements", [])
    return StandIn.statements


@pytest.fixture(scope="session")
def s3_client():
    with s3_server.s3_server() as client:
        yield client


@pytest.fixture
def s3(s3_client, set_secret):
    set_secret("aws/access-key-id", s3_server.KEY_ID)
    set_secret("aws/secret-access-key", s3_server.SECRET_KEY)
    set_secret("aws/region", "us-east-1")
    set_secret("aws/endpoint-url", s3_client.meta.endpoint_url)
    return s3_client
