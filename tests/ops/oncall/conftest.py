import pytest

from tests.ops.oncall.fakes import FakeAirflow, FakeCluster


@pytest.fixture
def airflow():
    return FakeAirflow()


@pytest.fixture
def cluster():
    return FakeCluster()
