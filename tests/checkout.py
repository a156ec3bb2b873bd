"""A throwaway clone of the project, uncommitted files included, for tests that edit, commit and release."""

import shutil

import yaml

from ops.process import run
from ops.project import LOCAL, ROOT
from tests.cluster import make


class Checkout:
    """It shares the named entries of .local with the project."""

    def __init__(self, path, shared):
        self.path = path
        for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
            if (ROOT / name).is_file():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, path / name)
        (path / ".local").mkdir()
        for name in shared:
            (path / ".local" / name).symlink_to(LOCAL / name)
        self.git("init", "--initial-branch=main")
        for key, value in {"user.name": "test", "user.email": "test@localhost", "commit.gpgsign": "false"}.items():
            self.git("config", key, value)
        self.commit("Start")

    def git(self, *arguments):
        return run("git", *arguments, cwd=self.path).strip()

    def commit(self, message):
        self.git("add", "--all")
        self.git("commit", "--message", message)

    def make(self, target, **options):
        return make(target, cwd=self.path, **options)

    def write(self, name, text):
        (self.path / name).write_text(text)

    def replace(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def set_value(self, name, dotted, value):
        """Set one key of a YAML file."""
        tree = branch = yaml.safe_load((self.path / name).read_text())
        *parents, key = dotted.split(".")
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[key] = value
        self.write(name, yaml.safe_dump(tree))
