"""Each module here starts from no cluster, works in a clone of its own, and leaves no cluster."""

import pytest

from ops.airflow_api import connect
from ops.kube import Cluster
from ops.local import node
from tests.checkout import Checkout
from tests.drills.gitops import held_job


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    # Not the venv, into which a clone with other pins would install another Airflow.
    clone = Checkout(tmp_path_factory.mktemp("checkout"), shared=("tools", "uv", "kubeconfig"))
    held_job.add_to(clone)
    clone.commit("Add a job that runs until it is told to finish")
    return clone


@pytest.fixture(scope="module")
def before_deploying():
    """Each module overrides this with its own edits to the clone."""


@pytest.fixture(scope="module")
def cluster(checkout, before_deploying):
    node.delete()
    try:
        checkout.make("argocd", timeout=1800)
        yield Cluster()
    finally:
        node.delete()


@pytest.fixture(scope="module")
def api(cluster):
    with connect(cluster) as client:
        yield client
