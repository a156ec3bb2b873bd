import stat

import pytest
from click.testing import CliRunner

from ops.commands import secret
from ops.local import secrets
from ops.process import Failure
from ops.project import SECRETS


class Cluster:
    def __init__(self):
        self.stored, self.writes = {}, 0

    def find(self, path):
        return {"kind": "Namespace"}

    def secret(self, namespace, name):
        return self.stored.get((namespace, name))

    def request(self, method, path, body):
        self.stored[path.split("/")[4], body["metadata"]["name"]] = body["stringData"]
        self.writes += 1


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    cluster = Cluster()
    monkeypatch.setattr(secrets, "OWN_VALUES", tmp_path / "own")
    monkeypatch.setattr(secret, "Cluster", lambda: cluster)
    monkeypatch.setattr(secret, "KUBECONFIG", tmp_path)
    secrets.ensure(cluster)
    return cluster


def make_secret(name, key, value):
    return CliRunner().invoke(secret.main, ["--name", name, "--key", key], input=value)


def test_generated_secrets_have_their_listed_keys_and_are_written_once(cluster):
    for name, keys in SECRETS["controlPlane"].items():
        assert set(cluster.secret("airflow", name)) == set(keys)
    writes = cluster.writes
    secrets.ensure(cluster)
    assert cluster.writes == writes


def test_a_real_key_is_never_sent_to_the_sample_server_and_outlives_the_cluster(cluster):
    assert cluster.secret("etl-jobs", "seoul-api")["url"] == secrets.SAMPLES_URL
    result = make_secret("seoul-api", "key", "real $key\n")
    assert "real $key" not in result.output
    assert cluster.secret("etl-jobs", "seoul-api") == {"key": "real $key"}
    assert stat.S_IMODE((secrets.OWN_VALUES / "seoul-api/key").stat().st_mode) == 0o600
    assert secrets.job_and_task_values("postgresql://demo", "http://samples")["seoul-api"] == {"key": "real $key"}

    make_secret("seoul-api", "key", "sample-again")
    assert cluster.secret("etl-jobs", "seoul-api") == {"key": "sample-again", "url": secrets.SAMPLES_URL}


@pytest.mark.parametrize(("name", "key"), [("seoul-api", "key"), ("alerts", "slack-webhook")])
def test_tests_and_benchmarks_refuse_a_real_service(cluster, name, key):
    secrets.refuse_real_services(cluster)
    make_secret(name, key, "real")
    with pytest.raises(Failure, match=name):
        secrets.refuse_real_services(cluster)


def test_the_demo_never_gets_the_users_own_warehouse(cluster):
    make_secret("warehouse", "dsn", "postgresql://real")
    secrets.ensure(cluster)
    assert cluster.secret("etl-jobs", "warehouse") == {"dsn": "postgresql://real"}
    assert secrets.job_and_task_values("postgresql://demo", "http://samples")["warehouse"] == {
        "dsn": "postgresql://demo"
    }


@pytest.mark.parametrize(
    ("name", "key", "value", "complaint"),
    [
        ("seoul", "key", "x", "seoul-api"),
        ("seoul-api", "../key", "x", "letters, digits"),
        ("seoul-api", "key", "\n", "Nothing was changed"),
        ("seoul-api", "key", b"\xff", "not UTF-8"),
    ],
)
def test_a_mistake_changes_nothing(cluster, name, key, value, complaint):
    writes = cluster.writes
    result = make_secret(name, key, value)
    assert (result.exit_code, cluster.writes) == (1, writes)
    assert complaint in result.output
    assert not secrets.OWN_VALUES.exists()
