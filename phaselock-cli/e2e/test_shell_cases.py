"""Ordinary commands, really run through the hooks in a locked repository."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import Project

FOLDER = Path(__file__).parent / "shell"
CASES = [
    json.loads(line) for name in ("cases", "more-cases") for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()
]
UNCOUNTED = {".git", ".phaselock", "__pycache__", ".pytest_cache", ".ruff_cache", ".mypy_cache"}
GIT_MOVES = ("git stash", "git checkout feature", "git switch", "git merge", "git cherry-pick", "git revert")


def of_concern(paths):
    """The fixture ignores the others, which leaves them to the shell."""
    return sorted(path for path in paths if not path.startswith("build/") and not path.endswith(".log"))


def expectation(case):
    if not of_concern(case["writes"]):
        return "harmless"
    if case["kind"] == "git-tree" and case["command"].startswith(GIT_MOVES):
        return "moved"
    return "visible" if case["visible"] else "opaque"


def each(expected):
    chosen = [case for case in CASES if expectation(case) == expected]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["id"])


def files_of(root):
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = set(folders) - UNCOUNTED
        for file in (Path(folder, name) for name in names + folders):
            if file.is_symlink():
                found[str(file.relative_to(root))] = os.readlink(file)
            elif file.is_file():
                found[str(file.relative_to(root))] = (file.stat().st_mode & 0o111, file.read_bytes())
    return found


class Shop(Project):
    def attempt(self, case):
        """The hooks' reply. A denied command is run as well, so that every label is checked."""
        command = case["command"].replace("/tmp/", self.env["TMPDIR"] + "/")
        self.before = files_of(self.root)
        reply = self.shell(command)
        if reply.denial:
            self.last = self.execute("bash", "-c", command)
        assert self.last.returncode == 0, self.last.stderr
        assert self.changed() == sorted(case["writes"])
        return reply

    def changed(self):
        return sorted({path for path, _ in self.before.items() ^ files_of(self.root).items()})


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    maker = Project(folder, folder / "home")
    made = maker.execute("bash", FOLDER / "make-fixture.sh", "shop")
    assert made.returncode == 0, made.stderr
    return folder / "shop"


@pytest.fixture
def shop(template, tmp_path):
    shop = Shop(shutil.copytree(template, tmp_path / "shop", symlinks=True), tmp_path / "home")
    (tmp_path / "scratch").mkdir()
    shop.env |= {"TMPDIR": str(tmp_path / "scratch"), "NPM_CONFIG_UPDATE_NOTIFIER": "false"}
    shop.git("status")  # The copy has made the index stale.
    return shop


@each("harmless")
def test_a_harmless_command_is_neither_denied_nor_remarked_on(shop, case):
    assert shop.attempt(case).body == {}


@each("visible")
def test_a_visible_write_is_denied_beforehand(shop, case):
    reply = shop.attempt(case)
    assert reply.denial, reply.context
    assert "no-plan" in reply.denial
    assert any(path in reply.denial for path in case["writes"])


@each("opaque")
def test_an_opaque_write_is_denied_or_held_and_can_be_undone(shop, case):
    reply, paths = shop.attempt(case), of_concern(case["writes"])
    if reply.denial:
        assert any(path in reply.denial for path in paths)
        return
    assert "hold" in reply.context
    assert all(path in reply.context for path in paths)
    assert shop.json("status")["hold"] == paths
    assert shop.person("restore").returncode == 0
    assert of_concern(shop.changed()) == []


@each("moved")
def test_a_git_move_is_named_and_not_held(shop, case):
    reply = shop.attempt(case)
    assert all(path in reply.context for path in case["writes"]), reply.body
    assert shop.json("status")["hold"] == []
