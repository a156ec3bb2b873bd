"""The migration Job's two scripts, on real PostgreSQL and as a role that is no superuser."""

import os
import subprocess
import sys
import tarfile
import uuid
from contextlib import closing
from urllib.parse import quote

import psycopg2
import pytest
from werkzeug.security import check_password_hash

from ops.project import ROOT
from ops.tools import tool

SCRIPTS = ROOT / "charts/migration/files"
PASSWORD = "p@ss:w/ord%41\\n $(x)"
FERNET_KEY = "a" * 43 + "="


class Database:
    def __init__(self, postgres, folder):
        name = f"airflow_{uuid.uuid4().hex}"
        self.dsn = postgres.dsn()
        self.sql(f"CREATE ROLE {name} LOGIN PASSWORD %s", PASSWORD)
        self.sql(f"CREATE DATABASE {name} OWNER {name}")
        self.dsn = f"postgresql://{name}:{quote(PASSWORD, safe='')}@127.0.0.1:{postgres.port}/{name}"
        self.folder = folder
        url = self.dsn.replace("://", "+psycopg2://")
        (folder / "connection").write_text(url)
        (folder / "fernet-key").write_text(FERNET_KEY)
        self.env = {
            "PATH": f"{tool('postgres').parent}:{os.environ['PATH']}",
            "DATABASE_SECRETS": str(folder),
            "AIRFLOW_HOME": str(folder / "home"),
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": url,
            "AIRFLOW__CORE__AUTH_MANAGER": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
        }

    def sql(self, statement, *parameters):
        with closing(psycopg2.connect(self.dsn)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def script(self, name, *arguments, status=0):
        command = [sys.executable if name.endswith(".py") else "bash", SCRIPTS / name, *arguments]
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture
def empty(postgres, tmp_path):
    return Database(postgres, tmp_path)


@pytest.fixture
def database(empty):
    empty.sql("""
        CREATE TABLE alembic_version (version_num text); INSERT INTO alembic_version VALUES ('old');
        CREATE TYPE state AS ENUM ('success');
        CREATE TABLE dag_run (id serial PRIMARY KEY, state state); INSERT INTO dag_run (state) VALUES ('success');
    """)
    empty.script("database.sh", "backup", "backup.tar")
    empty.sql("""
        UPDATE alembic_version SET version_num = 'new'; INSERT INTO dag_run (state) VALUES ('success');
        CREATE TABLE added_later (run int REFERENCES dag_run);
    """)
    return empty


def test_a_backup_is_private_and_holds_the_key_and_the_revision(database):
    backup = database.folder / "backup.tar"
    assert backup.stat().st_mode & 0o777 == 0o600
    with tarfile.open(backup) as archive:
        assert archive.extractfile("fernet-key").read().decode() == FERNET_KEY
    assert database.script("database.sh", "verify", backup) == "alembic_version=old\n"


def test_a_restore_also_removes_what_a_later_migration_added(database):
    database.script("database.sh", "restore", "backup.tar")
    assert database.script("database.sh", "revisions") == "alembic_version=old\n"
    assert database.sql("SELECT id, state, to_regclass('added_later') FROM dag_run") == [(1, "success", None)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: b"", "not a whole backup"),
        (lambda content: content[:2000], "not a whole backup"),
        (lambda content: content.replace(b"dag_run", b"dag_rum"), "checksums do not match"),
    ],
    ids=["empty", "truncated", "altered"],
)
def test_a_bad_file_leaves_the_database_alone(database, spoil, message):
    backup = database.folder / "backup.tar"
    backup.write_bytes(spoil(backup.read_bytes()))
    assert message in database.script("database.sh", "restore", backup, status=1)
    assert database.sql("SELECT count(*) FROM dag_run") == [(2,)]


def test_a_restore_that_fails_midway_is_rolled_back(database):
    # A schema is outside what the restore clears, so creating this table again fails after the drops.
    database.sql("CREATE SCHEMA other; CREATE TABLE other.taken ()")
    database.script("database.sh", "backup", "backup.tar")
    assert "rolled back" in database.script("database.sh", "restore", "backup.tar", status=1)
    assert database.sql("SELECT count(*) FROM dag_run") == [(2,)]


def test_only_the_newest_backups_are_kept(database):
    for year in (2001, 2002):
        (database.folder / f"before-migration-{year}.tar").touch()
    database.script("database.sh", "rotate", database.folder, "2")
    older, newest = sorted(database.folder.glob("before-migration-*"))
    assert older.name == "before-migration-2002.tar"
    assert database.script("database.sh", "verify", newest) == "alembic_version=new\n"


def test_a_retried_migration_replaces_its_own_backup(database):
    (database.folder / "backup.tar").rename(database.folder / "before-migration-2001.tar")
    database.script("database.sh", "backup", "before-migration-2002.tar")
    database.script("database.sh", "rotate", database.folder, "2")
    older, newest = sorted(path.name for path in database.folder.glob("before-migration-*"))
    assert older == "before-migration-2001.tar"
    assert newest != "before-migration-2002.tar"


def test_a_downgrade_is_refused_with_the_steps(database):
    assert "make restore FILE=" in database.script("migrate.py", "plan", "marker", status=78)
    assert not (database.folder / "marker").exists()


def test_a_new_database_gets_its_users_and_a_later_migration_asks_for_a_backup(empty):
    for user in ("admin", "viewer"):
        (empty.folder / user).write_text(f"{user} {PASSWORD}\n")
    assert PASSWORD not in empty.script("migrate.py", "apply", empty.folder)
    users = empty.sql(
        "SELECT username, name, password FROM ab_user JOIN ab_user_role ON user_id = ab_user.id "
        "JOIN ab_role ON role_id = ab_role.id ORDER BY 1"
    )
    assert [user[:2] for user in users] == [("admin", "Admin"), ("viewer", "Viewer")]
    assert check_password_hash(users[0][2], f"admin {PASSWORD}")

    empty.script("database.sh", "backup", "backup.tar")
    empty.script("database.sh", "restore", "backup.tar")
    empty.sql("UPDATE alembic_version SET version_num = '1d6611b6ab7c'")  # Airflow 3.2
    assert "will migrate from 1d6611b6ab7c" in empty.script("migrate.py", "plan", "marker")
    assert (empty.folder / "marker").exists()
