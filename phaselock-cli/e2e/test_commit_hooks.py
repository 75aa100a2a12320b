"""A reviewed feature passes through the project's real commit hooks with its approvals whole."""

import json

import pytest
from harness import TOOLS, plan_text

PLAN = ".phaselock/plans/cart.md"
PRE_COMMIT = """repos:
  - repo: local
    hooks:
      - {id: lint, name: lint, entry: ruff check --no-cache, language: system, types: [python]}
      - {id: tidy, name: tidy, entry: ruff format --no-cache, language: system, types: [python]}
      - {id: ends, name: ends, entry: "sed -i 's/[ \\\\t]*$//; $a\\\\'", language: system, types: [text]}
"""


def with_husky(blank):
    package = {"private": True, "lint-staged": {"*": "prettier --ignore-unknown --write"}}
    files = {"package.json": json.dumps(package), ".husky/pre-commit": "lint-staged\n", ".gitignore": "node_modules\n"}
    project = blank.create(files)
    (project.root / "node_modules").symlink_to(TOOLS / "node/node_modules")
    assert project.execute("node_modules/.bin/husky").stdout == ""
    return project


def with_pre_commit(blank):
    project = blank.create({".pre-commit-config.yaml": PRE_COMMIT})
    assert project.execute("pre-commit", "install").returncode == 0
    return project


def commit(project):
    """The agent's commit, which gives what the hooks printed."""
    assert project.shell("git add -A && git commit -m Work").denial is None
    assert project.last.returncode == 0, project.last.stdout + project.last.stderr
    assert not project.json("status")["hold"]
    assert project.git("status", "--porcelain") == ""
    assert project.run("verify", "--base", "main", "--head", "HEAD").returncode == 0
    return project.last.stdout + project.last.stderr


@pytest.mark.parametrize(
    ("set_up", "extension", "untidy", "tidy", "proof"),
    [
        (with_husky, "js", "export const rate = {name:'gold'}\n", 'export const rate = { name: "gold" };', "prettier"),
        (with_pre_commit, "py", "rate = {'name':1}\n", 'rate = {"name": 1}', "Passed"),
    ],
    ids=["husky", "pre-commit"],
)
def test_a_feature_needs_no_extra_approval(blank, set_up, extension, untidy, tidy, proof):
    project = set_up(blank)
    project.git("switch", "-qc", "feature")
    slices = {name: [f"src/{name}.{extension}"] for name in ("rate", "cart")}
    project.open(slices)
    for (path,) in slices.values():
        assert project.write(path, untidy).denial is None
        project.shell("phaselock slice done")
        project.approve()
        assert proof in commit(project)
        assert project.git("show", f"HEAD:{path}") == tidy
    assert (project.read(PLAN) != plan_text(slices)) == (set_up is with_husky)
    assert project.state == "locked"

    project.put(path, f"{tidy}\n{tidy.replace('rate', 'extra')}\n")
    project.commit()
    assert project.run("verify", "--base", "main", "--head", "HEAD").returncode == 1
