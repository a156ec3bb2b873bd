import json
import subprocess
import sys

import pytest

from etl_jobs import cli
from etl_jobs.errors import UsageError
from ops.embedded_postgres import free_port

PASSWORD = "ca/na@ry"


@pytest.mark.parametrize(
    "options",
    [
        "--table t",
        "--table s.t;drop",
        f"--table s.{'x' * 64}",
        "--table s.t --mode upsert",
        "--table s.t --mode window --from 1 --to 2",
        "--table s.t --from 1",
        "--table s.t --latest-by a",
        "--table s.t --timezone Mars/Base",
        "--table s.t --timezone ../../etc/passwd",
        "--table s.t --encoding zlib",
        "--table s.t --max-rejects -1",
        "--table s.t --date-format %d/%m",
        "--table s.t --date-format %Y%Z",
        "--table s.t --date-format %d/%M/%Y",
        "--table s.t --transform clean",
        "--table s.t --delimiter ab",
    ],
)
def test_a_wrong_command_line_is_refused_before_anything_runs(options):
    with pytest.raises(UsageError):
        cli.parse(["load", "input.csv", *options.split()])


@pytest.mark.parametrize(
    ("dsn", "status", "kind"),
    [
        ("", 78, "missing-secret"),
        (f"not a dsn {PASSWORD}", 78, "configuration"),
        ("postgresql://postgres:" + PASSWORD + "@127.0.0.1:{port}/loading", 78, "configuration"),
        ("postgresql://postgres:ca%2Fna%40ry@127.0.0.1:{port}/loading", 78, "credentials"),
        ("postgresql://postgres:{password}@127.0.0.1:{port}/absent", 78, "configuration"),
        ("postgresql://postgres:ca%2Fna%40ry@127.0.0.1:{closed}/loading", 75, "warehouse-down"),
    ],
)
def test_a_failed_connection_says_why_and_hides_the_password(load, file, postgres, dsn, status, kind):
    file(dsn.format(port=postgres.port, password=postgres.password, closed=free_port()), "warehouse/dsn")
    outcome = load("id\n1\n")
    assert (outcome.status, outcome.message["kind"]) == (status, kind)
    assert not any(
        part in outcome.log + str(outcome.message) for part in ("na@ry", "na%40ry", '"ca"', postgres.password)
    )


def test_a_role_needs_no_more_than_its_own_schemas(db, load, file, postgres):
    db("DROP ROLE IF EXISTS writer; CREATE ROLE writer LOGIN PASSWORD 'writer-password'")
    file(f"host=127.0.0.1 port={postgres.port} dbname=loading user=writer password=writer-password", "warehouse/dsn")
    load("id\n1\n", "--create").fails(78, "permission denied")
    db("ALTER SCHEMA s OWNER TO writer; CREATE SCHEMA etl AUTHORIZATION writer")
    load("id\n1\n", "--create").succeeds()


def test_a_long_error_still_fits_the_termination_message(etl, file, tmp_path):
    etl("sql", file("DO $$ BEGIN RAISE '%', repeat('한', 9000); END $$", "loud.sql")).fails(65, "한한…")
    assert (tmp_path / "result.json").stat().st_size < 4096


@pytest.mark.parametrize(("rows", "heavy"), [(100, set()), (100_000, {"pyarrow"})])
def test_a_load_prints_one_json_line_and_imports_only_what_it_needs(db, file, rows, heavy):
    db("CREATE TABLE s.t (day date)")
    source = file("day\n" + "2024.03.01\n" * rows)
    command = [sys.executable, "-X", "importtime", "-m", "etl_jobs", "load", source, "--table", "s.t"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["rows"] == rows
    imported = {line.split()[-1].split(".")[0] for line in done.stderr.splitlines() if "." in line.split()[-1]}
    assert imported & {"airflow", "boto3", "numpy", "pandas", "pyarrow", "urllib3"} == heavy
