from pathlib import Path

import pytest

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.local.secrets import refuse_real_services
from tests.cluster import make

EXTRA_DAGS = Path(__file__).with_name("dags")


@pytest.fixture(scope="session", autouse=True)
def cluster():
    make("up", EXTRA_DAGS=EXTRA_DAGS)
    refuse_real_services(Cluster())
    return Cluster()


@pytest.fixture(scope="session")
def api(cluster):
    with connect(cluster) as client:
        yield client
