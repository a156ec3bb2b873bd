import pytest

from ops import downloads


@pytest.fixture(scope="session")
def chart_archive():
    try:
        return downloads.chart()
    except downloads.Unavailable as error:
        pytest.skip(error.message)
