"""An ordinary week, in which the guard speaks only when it should."""

from gate_support import decisions, held, overwrite, shell_call, shell_verdict, verdict, worktree
from harness import plan_text

# Stands in for the package manager, which would need the network.
COMPOSER = """#!/bin/sh
mkdir -p vendor/money && echo '<?php' > vendor/money/Money.php
echo '{"require": {"acme/money": "^1"}}' > composer.json
echo '{"packages": ["acme/money"]}' > composer.lock
"""


def run(project, command):
    """A command of the agent that must pass, succeed and leave nothing held."""
    reply = project.shell(command)
    assert not reply.denial, reply.denial
    assert project.last.returncode == 0, project.last.stdout + project.last.stderr
    assert held(project) == [], reply.context
    return reply


def write(project, path, content):
    reply = project.write(path, content)
    assert not reply.denial and not reply.findings, reply.body


def propose(project, name, slices, tier="standard"):
    write(project, f".phaselock/plans/{name}.md", plan_text(slices, tier))
    run(project, "phaselock plan check")
    assert project.hook("Stop").body == {}
    project.approve()


def hand_in(project):
    run(project, "phaselock slice done")
    assert project.state == "in_review" and project.hook("Stop").body == {}
    return project.approve()


def test_an_ordinary_week(project, tmp_path):
    project.put(project.home / "bin/composer", COMPOSER)
    (project.home / "bin/composer").chmod(0o755)
    project.env["PATH"] = f"{project.home}/bin:{project.env['PATH']}"

    # Monday: a feature in two slices, on a new branch, with a dependency.
    assert verdict(project, "src/cart.py") == "no-plan"
    propose(project, "totals", {"cart": ["src/cart.py"], "tax": ["src/tax.py"]})
    run(project, "git switch -c totals")
    write(project, "src/cart.py", "total = 1\n")
    run(project, "composer require acme/money")
    assert "composer.lock" in hand_in(project)
    assert verdict(project, "src/cart.py") == "outside-slice"
    assert run(project, "git add -A && git commit -m 'Add the total'").body == {}

    # Tuesday: the person edits between commands, and interrupts one.
    project.put("src/other.py", "other = 1\n")
    assert run(project, "python3 -c 'print(1)'").body == {}
    run(project, overwrite("src/tax.py", "tax = 0"))
    project.hook("PreToolUse", **shell_call("./slow-tests"))
    project.prompt("Skip those tests")
    assert "src/other.py" in hand_in(project)
    assert project.state == "locked"
    run(project, "git add -A && git commit -m 'Add tax'")

    # Wednesday: a typo on main costs one approval, and the person changes the cart there.
    assert "src/tax.py" in run(project, "git switch main").context
    propose(project, "typo", {"typo": ["README.md"]}, "patch")
    write(project, "README.md", "# The shop\n")
    run(project, "phaselock slice done")
    assert verdict(project, "README.md") == "no-plan"
    project.put("src/cart.py", "total = 2\n")
    project.commit()

    # Thursday: the merge has a conflict, and only that file opens.
    assert "src/cart.py" in project.shell("git merge totals").context
    assert project.last.returncode == 1 and held(project) == []
    assert project.denial("src/tax.py")
    write(project, "src/cart.py", "total = 3\n")
    run(project, "git add src/cart.py && git commit --no-edit")
    assert verdict(project, "src/cart.py") == "no-plan"

    # Friday: a script strays over the person's uncommitted notes.
    propose(project, "rates", {"rates": ["src/tax.py"]})
    project.put("README.md", "# The shop\nMy notes.\n")
    assert "README.md" in project.shell(overwrite("README.md")).context
    assert shell_verdict(project, "git commit -am Rates") == "hold"
    run(project, "phaselock restore")
    assert project.read("README.md") == "# The shop\nMy notes.\n"

    # An urgent fix in a second worktree leaves the open slice alone.
    urgent = worktree(project, tmp_path / "urgent")
    assert verdict(urgent, "src/tax.py") == "no-plan"
    propose(urgent, "urgent", {"fix": ["src/other.py"]}, "patch")
    write(urgent, "src/other.py", "other = 2\n")
    run(urgent, "phaselock slice done && git add -A && git commit -m Fix")
    write(project, "src/tax.py", "tax = 20\n")
    hand_in(project)
    run(project, "git add -A && git commit -m Rates")
    run(project, "git merge --no-edit urgent")

    assert (project.state, project.git("status", "--porcelain")) == ("locked", "")
    assert project.read("src/other.py") == "other = 2\n"
    logged = [decision for decision, _ in decisions(project)]
    assert (logged.count("approve"), logged.count("hold"), logged.count("void")) == (6, 1, 0)
