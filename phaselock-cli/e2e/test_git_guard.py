"""Git never switches the guard off."""

import pytest
from opaque import held, ran


@pytest.fixture
def uncommitted(blank):
    """Guarded just now; the branch `old` is from before that."""
    blank.put("app.py", "x = 0\n")
    blank.git("init", "-q", "-b", "main")
    blank.commit()
    blank.git("branch", "old")
    blank.ok("init", "--host", "claude", "--no-packs", "--no-model")
    return blank


@pytest.fixture
def guarded(uncommitted):
    uncommitted.commit()
    return uncommitted


@pytest.mark.parametrize(
    "command",
    [
        "git switch old",
        "git checkout HEAD~1",
        "git checkout -b fix old",
        "git checkout -f old",
        "git reset --hard old",
    ],
)
def test_a_move_to_before_init_is_denied_with_the_repair(guarded, command):
    reply = guarded.shell(command)
    assert "merge" in (reply.denial or ""), reply.body


def test_a_remote_branch_from_before_init_is_denied_too(guarded):
    guarded.git("remote", "add", "origin", guarded.root)
    guarded.git("fetch", "-q")
    guarded.git("branch", "-D", "old")
    reply = guarded.shell("git switch old")
    assert "merge" in (reply.denial or ""), reply.body


def test_reverting_init_is_denied_or_held(guarded):
    assert guarded.shell("git revert --no-edit HEAD").denial or ".claude/settings.json" in held(guarded)
    assert guarded.denial("app.py")


def test_on_a_branch_older_than_init_the_denial_names_a_repair_that_works(guarded):
    guarded.git("switch", "-q", "old")
    assert "merge" in guarded.denial("app.py")
    assert not guarded.shell("cat app.py").denial
    guarded.git("merge", "-q", "main")
    assert "no-plan" in guarded.denial("app.py")


@pytest.mark.parametrize("command", ["git stash -u", "git stash --all", "git clean -fd", "git add -A && git stash"])
def test_uncommitted_wiring_is_not_stashed_or_cleaned_away(uncommitted, command):
    reply = uncommitted.shell(command)
    assert reply.denial, reply.body


def test_uncommitted_wiring_travels_with_a_switch(uncommitted):
    assert ran(uncommitted, "git switch old").body == {}
    assert "no-plan" in uncommitted.denial("app.py")


@pytest.mark.parametrize("command", ["git stash --all", "git clean -fdx"])
def test_the_local_records_are_not_stashed_or_cleaned_away(project, command):
    project.open({"cart": ["src/cart.py"]})
    project.commit()
    project.shell(command)
    assert project.state == "open"


@pytest.mark.parametrize("command", ["git switch bare", "git merge bare"])
def test_a_branch_without_the_hooks_is_denied_or_held(project, command):
    project.git("switch", "-qc", "bare")
    project.put(".claude/settings.json", "{}\n")
    project.commit()
    project.git("switch", "-q", "-")
    assert project.shell(command).denial or held(project) == [".claude/settings.json"]
