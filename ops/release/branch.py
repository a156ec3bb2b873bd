"""An environment's release branch. Written with git's plumbing, so the checkout and its index are never touched."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ops.process import Failure, run
from ops.project import ROOT
from ops.release.files import write

REMOTE = "origin"
# For a machine on which git knows no user, such as a CI runner.
ANONYMOUS = {"user.name": "make release", "user.email": "release@localhost"}


@dataclass(frozen=True)
class ReleaseBranch:
    environment: str
    repository: Path = ROOT

    @property
    def name(self) -> str:
        return f"deploy/{self.environment}"

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    def git(self, *arguments: str | Path, env: Mapping[str, str] | None = None) -> str:
        return run("git", *arguments, cwd=self.repository, env=env).strip()

    def last_release(self) -> str | None:
        """The remote's commit, since that is what ArgoCD syncs; failing that, this clone's."""
        shared = self.environment != "local" and REMOTE in self.git("remote").split()
        if shared and self.git("ls-remote", REMOTE, self.ref):
            tracking = f"refs/remotes/{REMOTE}/{self.name}"
            self.git("fetch", "--quiet", REMOTE, f"+{self.ref}:{tracking}")
            return self.git("rev-parse", tracking)
        return self.git("for-each-ref", "--format=%(objectname)", self.ref) or None

    def diff(self, files: Mapping[str, str]) -> str:
        base = self.last_release() or self._tree({})
        return self.git("diff-tree", "--patch-with-stat", "--find-renames", base, self._tree(files))

    def source(self) -> str:
        """Describe the commit being released. Only `local` may be released with uncommitted changes."""
        source = self.git("log", "-1", "--no-show-signature", "--format=%h: %s")
        if changes := self.git("status", "--porcelain"):
            if self.environment != "local":
                raise Failure(f"A release names its source commit, so commit or remove these first:\n{changes}")
            return f"{source} (with uncommitted changes)"
        return source

    def commit(self, files: Mapping[str, str]) -> bool:
        """Point the branch at a commit of exactly these files. Return whether that took a new commit."""
        message = f"Release {self.source()}\n\nSource-Commit: {self.git('rev-parse', 'HEAD')}"
        last, tree = self.last_release(), self._tree(files)
        if last and self.git("rev-parse", f"{last}^{{tree}}") == tree:
            commit = last
        else:
            identity = [
                word
                for key, default in ANONYMOUS.items()
                for word in ("-c", f"{key}={self.git('config', '--default', default, key)}")
            ]
            commit = self.git(*identity, "commit-tree", tree, "-m", message, *(["-p", last] if last else []))
        self.git("branch", "--force", self.name, commit)
        return commit != last

    def push(self) -> None:
        self.git("push", "--quiet", REMOTE, self.ref)

    def _tree(self, files: Mapping[str, str]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            write(files, Path(folder, "tree"))
            env = {"GIT_INDEX_FILE": f"{folder}/index", "GIT_WORK_TREE": f"{folder}/tree"}
            self.git("add", "--all", "--force", env=env)
            return self.git("write-tree", env=env)
