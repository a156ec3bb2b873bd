"""Each drill causes one fault on kind, and checks the task, the warehouse, the pods and what `make why` says.

A drill mostly waits, so the drills of a module that are marked `together` run side by side. `-k` still picks any.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.local.secrets import refuse_real_services
from tests.cluster import make
from tests.drills.faults.platform import Platform

STARTED = pytest.StashKey()


@pytest.fixture(scope="package")
def platform():
    make("up", EXTRA_DAGS=Path(__file__).parent.with_name("dags"))
    cluster = Cluster()
    refuse_real_services(cluster)
    with connect(cluster, timeout=60) as api, Platform(cluster, api).prepared() as prepared:
        yield prepared


def pytest_configure(config):
    config.addinivalue_line("markers", "together: runs side by side with the others of its module")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not pyfuncitem.get_closest_marker("together"):
        return None
    if STARTED not in pyfuncitem.stash:
        items = pyfuncitem.session.items
        group = [item for item in items if item.parent is pyfuncitem.parent and item.get_closest_marker("together")]
        # Leaving the block waits for all of them, so that nothing else runs into a fault that is still on.
        with ThreadPoolExecutor(len(group)) as pool:
            for item in group:
                parameters = item.callspec.params if hasattr(item, "callspec") else {}
                item.stash[STARTED] = pool.submit(item.obj, pyfuncitem.funcargs["platform"], **parameters)
    pyfuncitem.stash[STARTED].result()
    return True
