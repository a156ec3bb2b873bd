"""Connect to the warehouse, choose its dialect, and turn the driver's errors into the job's."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

import psycopg2
from psycopg2.extensions import connection as Connection
from psycopg2.extensions import parse_dsn

from etl_jobs import errors
from etl_jobs.secrets import hide, read_secret
from etl_jobs.warehouse.dialect import Dialect

# The DSN overrides these. The keep-alives notice a silently dropped connection in about a minute.
_CONNECTION_DEFAULTS = {
    "application_name": "etl-jobs",
    "connect_timeout": "15",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
# A failed connection has no SQLSTATE, only the server's words.
_LOGIN_REFUSED = re.compile(r'authentication failed|no password supplied|pg_hba\.conf|role ".*" (does not|is not)')
_BAD_SETTING = re.compile(r'database ".*" does not exist|invalid .*(value|port)')
_ERROR_BY_SQLSTATE: dict[str, type[errors.JobError]] = {
    "08": errors.WarehouseDownError,
    "57P": errors.WarehouseDownError,
    "21": errors.BadDataError,
    "22": errors.BadDataError,
    "23": errors.BadDataError,
    "P0": errors.BadDataError,
    "25006": errors.TemporaryError,  # read-only, as during a failover
    "40": errors.TemporaryError,
    "53": errors.TemporaryError,
    "55P03": errors.TemporaryError,
    "57014": errors.TemporaryError,
    "58": errors.TemporaryError,
    "XX": errors.TemporaryError,  # Redshift's serialization conflict among them
    "42501": errors.CredentialsError,
}


@contextmanager
def connect() -> Iterator[Dialect]:
    """Whatever the block does not commit is rolled back."""
    with closing(_open_connection()) as connection:
        try:
            yield _dialect(connection)
        except psycopg2.Error as error:
            raise explain(error) from None


def explain(error: psycopg2.Error, where: str = "the warehouse") -> errors.JobError:
    if error.pgcode is None and not isinstance(error, psycopg2.ProgrammingError):
        return errors.WarehouseDownError(f"lost the connection to the warehouse: {server_message(error)}")
    code = error.pgcode or ""
    kinds = (kind for prefix, kind in _ERROR_BY_SQLSTATE.items() if code.startswith(prefix))
    return next(kinds, errors.ConfigurationError)(f"{where}: {server_message(error)}")


def server_message(error: psycopg2.Error) -> str:
    parts = (error.diag.message_primary or str(error), error.diag.message_detail)
    return " ".join(". ".join(filter(None, parts)).split())


def _open_connection() -> Connection:
    try:
        settings = parse_dsn(read_secret("warehouse", "dsn"))
    except psycopg2.Error:
        # The driver's message quotes the DSN.
        raise errors.ConfigurationError(
            "the Secret warehouse/dsn is not a connection string such as postgresql://user:password@host/database"
        ) from None
    hide(settings.get("password", ""))
    if "@" in settings.get("host", "")[1:] or not re.fullmatch(r"[\d,]*", settings.get("port", "")):
        # Part of the password was read as the address, and the driver's message would show it.
        raise errors.ConfigurationError("the Secret warehouse/dsn has a bad address: percent-encode its password")
    try:
        connection: Connection = psycopg2.connect(**{**_CONNECTION_DEFAULTS, **settings, "client_encoding": "utf8"})
    except psycopg2.Error as error:
        message = server_message(error)
        if _LOGIN_REFUSED.search(message):
            raise errors.CredentialsError(f"the warehouse refused the login in warehouse/dsn: {message}") from None
        if _BAD_SETTING.search(message):
            raise errors.ConfigurationError(f"the Secret warehouse/dsn is wrong: {message}") from None
        raise errors.WarehouseDownError(f"cannot reach the warehouse: {message}") from None
    return connection


def _dialect(connection: Connection) -> Dialect:
    # Redshift reports itself as PostgreSQL 8.0.2.
    name = os.environ.get("ETL_WAREHOUSE_DIALECT") or ("redshift" if connection.server_version < 90000 else "postgres")
    if name == "postgres":
        from etl_jobs.warehouse.postgres import Postgres

        return Postgres(connection)
    if name == "redshift":
        from etl_jobs.warehouse.redshift import Redshift

        return Redshift(connection)
    raise errors.ConfigurationError(f"ETL_WAREHOUSE_DIALECT is {name!r}: use postgres or redshift")
