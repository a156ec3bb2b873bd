import json
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass

import psycopg2
import pytest

from etl_jobs import cli


@dataclass
class Outcome:
    status: int
    message: dict
    log: str

    def succeeds(self):
        assert self.status == 0, self.log
        return self.message

    def fails(self, status, *fragments):
        assert self.status == status, self.log
        for fragment in fragments:
            assert fragment in self.message["error"]


class Database:
    def __init__(self, dsn):
        self.dsn = dsn
        self.connection = psycopg2.connect(dsn)
        self.connection.autocommit = True

    def __call__(self, statement, *parameters):
        cursor = self.connection.cursor()
        cursor.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None

    def rows(self, table="s.t"):
        return self(f"SELECT * FROM {table} ORDER BY 1")

    def wait_for(self, query):
        deadline = time.monotonic() + 60
        while not (found := self(query)):
            assert time.monotonic() < deadline, f"never true: {query}"
            time.sleep(0.01)
        return found

    def close(self):
        self.connection.close()


@pytest.fixture(scope="session")
def shared_dsn(postgres):
    return postgres.create_database("loading")


@pytest.fixture
def db(shared_dsn, tmp_path, monkeypatch):
    """The warehouse, with nothing in it but the empty schema `s`."""
    (tmp_path / "warehouse").mkdir()
    (tmp_path / "warehouse" / "dsn").write_text(shared_dsn)
    monkeypatch.setenv("ETL_SECRETS_DIR", str(tmp_path))
    monkeypatch.setenv("ETL_RESULT_FILE", str(tmp_path / "result.json"))
    monkeypatch.setattr("etl_jobs.secrets._hidden", set())
    with closing(Database(shared_dsn)) as database:
        database("DROP SCHEMA IF EXISTS s, etl, fresh CASCADE; CREATE SCHEMA s; SET TIME ZONE 'UTC'")
        yield database


@pytest.fixture
def file(tmp_path):
    def write(content, name="input.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def etl(db, tmp_path, capsys):
    def run(*arguments):
        status = cli.main([str(argument) for argument in arguments])
        log = capsys.readouterr().err
        assert "Traceback" not in log, log
        return Outcome(status, json.loads((tmp_path / "result.json").read_bytes()), log)

    return run


@pytest.fixture
def load(etl, file):
    """Load this content into s.t."""
    return lambda content, *options: etl("load", file(content), "--table", "s.t", *options)


@pytest.fixture(params=["by-row", "columnar"])
def either_path(request, monkeypatch):
    """Runs a test twice, the second time with its small files taking the path of large ones."""
    if request.param == "columnar":
        monkeypatch.setattr("etl_jobs.loading.batches.COLUMNAR_FROM_BYTES", 0)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("etl_jobs.reading.text.BLOCK_BYTES", 4096)


@pytest.fixture
def start(db):
    """Start etl-jobs as a process of its own."""
    processes = []

    def start(*arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        processes.append(subprocess.Popen([sys.executable, "-m", "etl_jobs", *map(str, arguments)], **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
