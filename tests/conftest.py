import os
import uuid

import pytest
from hypothesis import settings

from ops import downloads
from ops.demo.settings import DAG_SETTINGS
from ops.embedded_postgres import embedded_postgres
from ops.project import LOCAL

AIRFLOW_HOME = LOCAL / "test-airflow" / os.environ.get("PYTEST_XDIST_WORKER", "main")
os.environ.update(DAG_SETTINGS, AIRFLOW_HOME=str(AIRFLOW_HOME), AWS_EC2_METADATA_DISABLED="true")
# Tests call make themselves, and must not pass on the options of the make that started them.
for name in [name for name in os.environ if name.startswith(("OPS_", "MAKE"))]:
    del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    with embedded_postgres() as server:
        yield server


@pytest.fixture
def warehouse_dsn(postgres):
    return postgres.create_database(f"test_{uuid.uuid4().hex}")


@pytest.fixture(scope="session")
def chart_archive():
    try:
        return downloads.chart()
    except downloads.Unavailable as error:
        pytest.skip(error.message)
