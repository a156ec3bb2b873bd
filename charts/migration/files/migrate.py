"""Compare, and then migrate, the metadata database. Runs in the Airflow image, old and new alike.

migrate.py plan MARKER    refuse a downgrade; create MARKER if existing tables will change
migrate.py apply FOLDER   migrate, and give each user the password in FOLDER/<user>
migrate.py revisions      print each schema's revisions, newest first, without touching a database
"""

import json
import sys
from pathlib import Path

import airflow
from airflow import settings
from airflow.providers_manager import ProvidersManager
from airflow.utils.db import upgradedb
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.exc import OperationalError
from werkzeug.security import check_password_hash
from werkzeug.utils import import_string

ROLES = {"admin": "Admin", "viewer": "Viewer"}
EXIT_NO_RETRY = 78

DOWNGRADE = """\
Refusing to deploy Airflow {version}: a newer release has migrated the database ({table} is {revision}).
Nothing was changed, and the running Airflow stays up. To go back:
  1. make restore                lists the backups taken before each migration
  2. make restore FILE=<name>    brings one back; runs recorded after it are forgotten
  3. ArgoCD then finishes this sync by itself; with helmfile, sync again.
To stay on the newer release instead, undo the downgrade in git."""


def known_revisions() -> dict[str, list[str]]:
    """By version table, for Airflow and for each provider with tables of its own."""
    folders = {"alembic_version": str(Path(airflow.__file__).parent / "migrations")}
    for manager in map(import_string, ProvidersManager().db_managers):
        folders[manager.version_table_name] = manager.migration_dir
    return {
        table: [script.revision for script in ScriptDirectory(folder).walk_revisions()]
        for table, folder in folders.items()
    }


def plan(marker: Path) -> None:
    if "sslmode" in settings.get_engine().url.query:
        sys.exit("Remove sslmode from the URL in the Secret airflow-metadata: it breaks the API server. Set PGSSLMODE.")
    known = known_revisions()
    with settings.get_engine().connect() as connection:
        current = {
            table: MigrationContext.configure(connection, opts={"version_table": table}).get_current_revision()
            for table in known
        }
    for table, revision in current.items():
        if revision and revision not in known[table]:
            print(DOWNGRADE.format(version=airflow.__version__, table=table, revision=revision), file=sys.stderr)
            sys.exit(EXIT_NO_RETRY)

    behind = [table for table in known if current[table] != known[table][0]]
    if not any(current.values()):
        print("The database is empty: there is nothing to back up.")
    elif behind:
        for table in behind:
            print(f"{table} will migrate from {current[table]} to {known[table][0]}.")
        marker.touch()
    else:
        print("The database's schema is current.")


def set_users(folder: Path) -> None:
    from airflow.providers.fab.auth_manager.cli_commands.utils import get_application_builder

    with get_application_builder() as builder:
        for name, role in ROLES.items():
            password = (folder / name).read_text().rstrip("\r\n")
            if not password:
                sys.exit(f"The key 'password' of the Secret airflow-{name} is empty.")
            user = builder.sm.find_user(name)
            if user is None:
                if not builder.sm.add_user(name, name, role, f"{name}@localhost", builder.sm.find_role(role), password):
                    sys.exit(f"Could not create the user {name}.")
                print(f"Created the user {name}.")
            # A reset ends the user's sessions, so an unchanged password is left alone.
            elif not check_password_hash(user.password or "", password):
                builder.sm.reset_password(user.id, password)
                print(f"Changed the password of {name}.")


def main() -> None:
    match sys.argv[1:]:
        case ["plan", marker]:
            plan(Path(marker))
        case ["apply", folder]:
            upgradedb()
            print(f"The database is ready for Airflow {airflow.__version__}.")
            set_users(Path(folder))
        case ["revisions"]:
            print(json.dumps(known_revisions()))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main()
    except OperationalError as error:
        sys.exit(f"The metadata database failed: {error.orig}")
