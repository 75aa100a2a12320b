"""A work tree that an earlier release left, in any state, carries on.

Each file in `frozen/states/` holds what that release wrote as one plan went from start to end, on the default
branch with no remote. The states share their file contents, which they name by position in `contents`.
"""

import base64
import json
from pathlib import Path

import pytest
from gate_support import shell_call
from ledger_support import CART, OTHER, assert_commit_verifies, changed_lines, hand_in, sh, strays, unreviewed
from opaque import held, ran, writing

RELEASES = sorted((Path(__file__).parent / "frozen/states").glob("*.json"))
DRAFT = "# Shop\nA draft.\n"


@pytest.fixture(params=RELEASES, ids=lambda file: file.stem)
def thaw(request, blank):
    release = json.loads(request.param.read_text())

    def thawed(name):
        state, contents = release["states"][name], release["contents"]
        for path, number in state["files"].items():
            content = contents[number]
            blank.put(f"../{path}", content if isinstance(content, str) else base64.b64decode(content["base64"]))
        blank.git("init", "-q", "-b", "main")
        assert blank.execute("git", "fast-import", stdin=contents[state["history"]]).returncode == 0
        blank.git("reset", "-q")
        assert blank.git("rev-parse", "HEAD") == state["head"]
        status = blank.json("status")
        assert {key: status[key] for key in state["status"]} == state["status"]
        assert status["warnings"] == []
        return blank

    return thawed


def first_commit(project):
    return project.git("rev-list", "--max-parents=0", "HEAD")


def finish(project):
    """Takes the plan from its open slice to the end, where old and new gate files verify together."""
    if project.json("status")["slice"] == "cart":
        project.write(CART, "total = 1\nlater = 2\n")
        assert changed_lines(hand_in(project)[CART]) == ["-total = 0", "+total = 1", "+later = 2"]
        project.approve()
    project.write(OTHER, "other = 1\nlater = 2\n")
    assert changed_lines(hand_in(project)[OTHER]) == ["-other = 0", "+other = 1", "+later = 2"]
    project.approve()
    assert project.state == "locked"
    assert_commit_verifies(project, first_commit(project))


def test_a_locked_tree_takes_a_plan(thaw):
    project = thaw("locked")
    assert project.denial(CART)
    project.open({"cart": [CART], "other": [OTHER]})
    finish(project)


def test_a_waiting_plan_is_approved(thaw):
    project = thaw("waiting")
    assert project.denial(CART)
    project.approve()
    finish(project)


@pytest.mark.parametrize(("state", "begun"), [("open", CART), ("open_with_commits", OTHER)])
def test_an_open_slice_keeps_the_work_that_was_begun(thaw, state, begun):
    project = thaw(state)
    assert unreviewed(project) == [begun]
    assert project.denial("README.md")
    finish(project)


def test_a_slice_in_review_is_signed_as_it_was_handed_in(thaw):
    project = thaw("in_review")
    assert project.denial(CART)
    assert "+total = 1" in project.approve()
    finish(project)


def test_a_hold_stands_until_it_is_restored(thaw):
    project = thaw("held")
    assert "README.md" in project.shell("git commit -qam Work").denial
    ran(project, "phaselock restore")
    assert project.read("README.md") == DRAFT
    project.git("checkout", "README.md")
    finish(project)


@pytest.mark.parametrize("is_reported", [True, False])
def test_a_command_in_flight_is_compared(thaw, is_reported):
    project, command = thaw("in_flight"), writing("README.md")
    sh(project, command)
    if is_reported:
        project.hook("PostToolUse", **shell_call(command, "in-flight"))
    else:
        project.prompt("Go on.")
    # The snapshot names the key by its full path, which thawing has changed.
    assert project.person("accept", *(path for path in held(project) if path.endswith("approval.pub"))).returncode == 0
    # The release kept no text of a command, so without the report nothing says that it named the file.
    assert strays(project) == ((["README.md"], []) if is_reported else ([], ["README.md"]))
    assert project.person("restore", "README.md").returncode == 0
    assert project.read("README.md") == DRAFT
    project.git("checkout", "README.md")
    finish(project)


def test_a_closed_plans_review_verifies_and_its_unreviewed_work_does_not(thaw):
    project = thaw("closed")
    assert project.denial(OTHER)
    verified = project.json("verify", "--base", first_commit(project))
    assert (verified["covered"], verified["uncovered"]) == ([CART], [OTHER])
    project.git("branch", "-m", "feature")
    project.git("branch", "main", first_commit(project))
    project.open({"other": [OTHER]}, name="again")
    finish(project)


def test_a_finished_plan_verifies_and_the_next_one_builds_on_it(thaw):
    project = thaw("finished")
    assert project.json("verify", "--base", first_commit(project), "--head", "HEAD")["covered"] == [CART, OTHER]
    project.open({"more": [CART]}, name="more")
    project.write(CART, "total = 2\n")
    assert changed_lines(hand_in(project)[CART]) == ["-total = 1", "+total = 2"]
    project.approve()
    assert_commit_verifies(project, first_commit(project))
