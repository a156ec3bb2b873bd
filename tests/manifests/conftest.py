import pytest

from ops.release.render import render


@pytest.fixture(scope="session")
def local(chart_archive):
    """The local environment's objects, by kind and name."""
    return {(manifest["kind"], manifest["metadata"]["name"]): manifest for manifest in render("local")}
