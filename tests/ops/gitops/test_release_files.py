import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ops.process import Failure, run
from ops.release import environments
from ops.release.branch import ReleaseBranch
from ops.release.files import as_files, write
from ops.release.render import for_argocd


def config_map(name="a", **data):
    return {"kind": "ConfigMap", "metadata": {"name": name, "namespace": "airflow"}, "data": data}


@given(st.text() | st.text(" \n\t#:-a"))
def test_any_text_survives_being_written(text):
    (written,) = as_files([config_map(text=text)]).values()
    assert yaml.load(written, yaml.CSafeLoader)["data"]["text"] == text


def test_an_embedded_file_keeps_its_lines():
    (written,) = as_files([config_map(cfg="[core]\nempty = \nnext = 1\n")]).values()
    assert "\n    empty = \n    next = 1\n" in written


def test_a_render_replaces_an_earlier_one_but_no_other_file(tmp_path):
    write(as_files([config_map("old")]), tmp_path)
    write(as_files([config_map("new")]), tmp_path)
    assert [path.name for path in tmp_path.rglob("*.yaml")] == ["configmap-new.yaml"]
    (tmp_path / "mine.yaml").write_text("mine")
    with pytest.raises(Failure, match=r"mine\.yaml"):
        write({}, tmp_path)
    assert len(list(tmp_path.rglob("*.yaml"))) == 2


@pytest.mark.parametrize(
    ("kind", "annotations", "message"),
    [("Secret", None, "would end up in git"), ("Job", {"helm.sh/hook": "post-install"}, "Helm hook")],
)
def test_a_secret_or_a_hook_stops_the_render(kind, annotations, message):
    with pytest.raises(Failure, match=message):
        for_argocd({"kind": kind, "metadata": {"name": "a", "annotations": annotations}}, "airflow", "airflow")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"host": None}, "host is missing"),
        ({"host": "https://airflow.example.org"}, "host must be"),
        ({"gitUrl": "https://me:token@example.org/a.git"}, "gitUrl must be a git URL without credentials"),
        ({"storageclass": "efs"}, "storageclass is not a setting"),
        ({"landing": "s3://bucket"}, "landing.url is missing"),
        ({}, "metadataDatabase.cidrs is still the example"),
        ({"metadataDatabase": {"cidrs": "10.0.0.0/24"}}, "metadataDatabase.cidrs must be a list"),
        ({"storageClass": "change-me"}, "storageClass is still the example"),
    ],
)
def test_a_bad_setting_is_named(change, message, tmp_path, monkeypatch):
    settings = yaml.safe_load(environments.PRODUCTION.read_text().replace("change-me", "ours"))
    monkeypatch.setattr(environments, "PRODUCTION", tmp_path / "production.yaml")
    environments.PRODUCTION.write_text(yaml.safe_dump(settings | change))
    with pytest.raises(Failure, match=message) as refusal:
        environments.production_settings(allow_placeholders=False)
    assert "token" not in refusal.value.message


@pytest.fixture
def clone(tmp_path):
    run("git", "init", "--bare", tmp_path / "origin")

    def make_clone(name):
        run("git", "clone", tmp_path / "origin", tmp_path / name)
        branch = ReleaseBranch("production", tmp_path / name)
        branch.git("-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--allow-empty", "-m", name)
        return branch

    return make_clone


def test_a_release_follows_what_others_have_pushed(clone):
    theirs, ours = clone("theirs"), clone("ours")
    assert theirs.commit(as_files([config_map("gone"), config_map(version="1")]))
    theirs.push()

    files = as_files([config_map(version="2")])
    assert "-  version: '1'\n+  version: '2'" in ours.diff(files)
    assert ours.commit(files)
    ours.push()
    assert ours.git("rev-parse", f"{ours.ref}^") == theirs.git("rev-parse", theirs.ref)
    assert ours.git("ls-tree", "-r", "--name-only", ours.ref) == "airflow/configmap-a.yaml"
    assert f"Source-Commit: {ours.git('rev-parse', 'HEAD')}" in ours.git("log", "-1", ours.ref)
    assert (ours.commit(files), ours.diff(files), ours.git("status", "--porcelain")) == (False, "", "")


def test_only_local_is_released_with_uncommitted_changes(clone):
    branch = clone("ours")
    (branch.repository / "draft.py").touch()
    with pytest.raises(Failure, match=r"draft\.py"):
        branch.commit({})
    local = ReleaseBranch("local", branch.repository)
    assert local.commit(as_files([config_map()]))
    assert "with uncommitted changes" in local.git("log", "-1", local.ref)
