"""Switching, stashing, pulling, rebasing and merging, with and without a plan."""

import pytest
from harness import Project
from opaque import held, program, ran, writing


def branch(project, name, files):
    """A person's branch, with one commit."""
    project.git("switch", "-qc", name)
    for path, content in files.items():
        project.put(path, content)
    project.commit(name)
    project.git("switch", "-q", "-")


@pytest.fixture
def forked(project):
    branch(project, "side", {"src/other.py": "other = 1\n", "src/side.py": "side = 1\n"})
    project.put("README.md", "# Shop, later\n")
    project.commit()
    return project


@pytest.fixture
def clashing(forked):
    forked.put("src/other.py", "other = 2\n")
    forked.commit()
    return forked


@pytest.fixture
def teammate(project):
    """Has pushed a commit that the project has not fetched."""
    remote, mate = project.root.parent / "remote.git", Project(project.root.parent / "mate", project.home / "mate")
    project.git("clone", "-q", "--bare", ".", remote)
    project.git("remote", "add", "origin", remote)
    project.git("push", "-qu", "origin", "main")
    project.git("clone", "-q", remote, mate.root)
    mate.put("src/other.py", "other = 1\n")
    mate.commit()
    mate.git("push", "-q")
    return mate


def assert_moved(project, command, *paths):
    reply = ran(project, command)
    assert held(project) == [], reply.context
    assert all(path in reply.context for path in paths), reply.body


@pytest.mark.parametrize(
    "command",
    [
        "git switch side",
        "git checkout side",
        "git checkout --detach side",
        "git checkout -b new side",
        "git merge side",
        "git merge --no-ff --no-commit side",
        "git merge --squash side",
        "git rebase side",
        "git rebase -i side",
        "git cherry-pick side",
        "git reset --hard side",
        "cd src && git switch side 2>&1 | tail -1",
        "git switch side && python3 -S src/side.py",
        "git merge side && python3 -S src/side.py",
        "git merge --no-commit side && python3 -S src/side.py",
        "git rebase side && python3 -S src/side.py",
        "GIT_EDITOR=true git merge side",
        'git switch "$(git branch --format="%(refname:short)" | tail -1)"',
    ],
)
def test_a_move_to_known_commits_names_its_files_and_holds_nothing(forked, command):
    assert_moved(forked, command, "src/other.py", "src/side.py")


@pytest.mark.parametrize("then", ["", " && python3 -S -c pass"])
def test_stashing_and_popping_hold_nothing(project, then):
    project.put("src/cart.py", "mine = 1\n")
    project.put("notes.txt", "mine\n")
    assert_moved(project, "git stash -u" + then, "src/cart.py", "notes.txt")
    assert_moved(project, "git stash apply" + then, "src/cart.py", "notes.txt")
    assert project.read("notes.txt") == "mine\n"


@pytest.mark.parametrize(
    "command",
    [
        "git pull --no-rebase",
        "git pull --rebase --autostash origin main",
        "git fetch && git merge origin/main",
        "git fetch origin main && git merge FETCH_HEAD",
        "git fetch --all --prune && git rebase --autostash origin/main",
        "git stash && git pull --rebase && git stash pop && python3 -S src/other.py",
        "git pull --no-rebase && python3 -S src/other.py",
    ],
)
def test_pulling_from_a_configured_remote_keeps_the_slice_open(project, teammate, command):
    project.open({"cart": ["src/cart.py"]})
    project.commit()
    project.write("src/cart.py")
    assert_moved(project, command, "src/other.py")
    ran(project, "phaselock slice done")
    assert [file["path"] for file in project.json("review")["files"]] == ["src/cart.py"]


def test_pulling_from_elsewhere_is_held(project, teammate):
    ran(project, f"git pull {teammate.root} main")
    assert held(project) == ["src/other.py"]


def test_pulled_rules_and_approvals_hold_nothing_and_open_nothing(project, teammate):
    teammate.put(".phaselock/rules/team.md", "---\nid: TEAM-1\n---\n# Be kind\nWrite clear messages.\n")
    teammate.open({"cart": ["src/cart.py"]})
    teammate.commit()
    teammate.git("push", "-q")
    assert_moved(project, "git pull", ".phaselock/rules/team.md")
    assert project.denial("src/cart.py")


@pytest.mark.parametrize("command", ["git push -qu origin HEAD:topic", "git fetch -q", "git switch -c new origin/main"])
def test_bookkeeping_with_a_remote_gets_no_remark(project, teammate, command):
    assert ran(project, command).body == {}


@pytest.mark.parametrize("path", ["src/cart.py", "src/other.py"])
def test_a_script_beside_a_move_is_still_held(forked, path):
    ran(forked, f"git switch side && {writing(path)}")
    assert held(forked) == [path]


def test_a_stray_change_stashed_in_the_same_command_does_not_come_back_unnoticed(project):
    ran(project, f"{writing('src/other.py')} && git stash")
    project.shell("git stash pop")
    assert held(project) == ["src/other.py"]


@pytest.mark.parametrize("command", ["gh pr checkout 1", "git bisect start side main~1 && git bisect reset side"])
def test_other_ways_of_switching_hold_nothing(forked, command):
    program(forked, "git switch -q side", "gh")
    assert_moved(forked, command, "src/side.py")


def test_a_change_by_a_git_hook_during_a_commit_is_held(project):
    project.put(".git/hooks/pre-commit", "#!/bin/sh\necho formatted > src/other.py; git add -u\n")
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    ran(project, "git commit -q --allow-empty -m Work")
    assert held(project) == ["src/other.py"]


@pytest.mark.parametrize("command", ["git reset --hard", "git checkout -f side", "git switch --discard-changes side"])
def test_discarded_work_is_held_and_can_be_brought_back(forked, command):
    forked.put("src/cart.py", "mine = 1\n")
    ran(forked, command)
    assert held(forked) == ["src/cart.py"]
    assert forked.person("restore").returncode == 0
    assert forked.read("src/cart.py") == "mine = 1\n"


@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize(
    "resolve",
    [
        lambda project: project.write("src/other.py", "other = 3\n"),
        lambda project: project.shell("echo 'other = 3' > src/other.py"),
        lambda project: project.shell("git checkout --theirs src/other.py"),
        lambda project: project.shell("git checkout --ours -- ."),
        lambda project: project.shell(writing("src/other.py")),
    ],
    ids=["tool", "shell", "theirs", "ours", "script"],
)
def test_a_conflict_is_writable_until_it_is_resolved(clashing, verb, resolve):
    reply = clashing.shell(f"git {verb} side")
    assert "conflict" in reply.context
    assert "src/other.py" in reply.context
    assert clashing.denial("src/cart.py")
    assert not resolve(clashing).denial
    ran(clashing, f"git add src/other.py && GIT_EDITOR=true git {verb} --continue || git {verb} --skip")
    assert held(clashing) == []
    assert clashing.denial("src/other.py")


@pytest.mark.parametrize("start", ["git merge side", "git rebase side", "git cherry-pick side"])
@pytest.mark.parametrize("then", ["", "; python3 -S -c pass"])
def test_a_conflict_can_be_abandoned(clashing, start, then):
    clashing.shell(start + then)
    assert held(clashing) == []
    assert_moved(clashing, start.replace("side", "--abort") + then, "src/side.py")
    assert clashing.git("status", "--porcelain") == ""


def test_a_conflict_from_a_stash_has_a_way_through(forked):
    forked.put("src/other.py", "mine = 1\n")
    assert "conflict" in forked.shell("git stash && git switch side && git stash pop").context
    assert not forked.write("src/other.py").denial
    ran(forked, "git add src/other.py && git stash drop && git commit -m Work")
    assert held(forked) == []


def test_a_conflict_over_a_removed_file_has_a_way_through(forked):
    forked.git("rm", "src/other.py")
    forked.commit()
    forked.shell("git merge side")
    ran(forked, "git rm src/other.py && git commit --no-edit")
    assert held(forked) == []


def test_a_conflict_does_not_open_a_protected_file(project):
    branch(project, "side", {".phaselock/rules/team.md": "# Theirs\n"})
    project.put(".phaselock/rules/team.md", "# Ours\n")
    project.commit()
    reply = project.shell("git merge side")
    assert "protected" in project.denial(".phaselock/rules/team.md")
    assert "are writable" not in reply.context
    assert_moved(project, "git merge --abort")


@pytest.mark.parametrize(
    "command",
    [
        "git restore src/cart.py",
        "git restore -s side src",
        "git restore --staged --worktree .",
        "git checkout -- src/cart.py",
        "git checkout HEAD src/cart.py",
        "git checkout side -- 'src/c*'",
        "git -C src checkout side -- cart.py",
        "cd src && git restore :/",
    ],
)
def test_restoring_paths_with_git_is_an_ordinary_write(project, command):
    branch(project, "side", {"src/cart.py": "total = 1\n"})
    project.put("src/cart.py", "mine = 1\n")
    assert "src/cart.py" in project.shell(command).denial
    project.open({"cart": ["src/cart.py"]})
    ran(project, command)
    assert project.read("src/cart.py") != "mine = 1\n"
    assert held(project) == []


@pytest.mark.parametrize("command", ["git switch -c work", "git checkout -b work main", "git branch -m work"])
def test_the_plan_follows_onto_a_new_branch(forked, command):
    forked.open({"cart": ["src/cart.py"]})
    ran(forked, command)
    assert not forked.write("src/cart.py").denial


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("who", ["agent", "person"])
def test_the_plan_is_parked_on_another_branch_and_comes_back(forked, who, is_committed):
    def switch(name):
        return ran(forked, f"git switch {name}") if who == "agent" else forked.git("switch", name)

    forked.open({"cart": ["src/cart.py"]})
    if is_committed:
        forked.commit()
    switch("side")
    assert forked.denial("src/cart.py")
    assert "parked" in forked.ok("status")
    switch("-")
    assert not forked.write("src/cart.py").denial
    assert held(forked) == []


def test_the_plan_follows_through_a_rebase_with_a_conflict(clashing):
    clashing.open({"cart": ["src/cart.py"]})
    clashing.write("src/cart.py")
    ran(clashing, "git add -A && git commit -m Cart")
    clashing.shell("git rebase side")
    assert not clashing.write("src/other.py", "other = 3\n").denial
    ran(clashing, "git add -u && git rebase --continue")
    ran(clashing, "phaselock slice done")
    assert "src/cart.py" in [file["path"] for file in clashing.json("review")["files"]]


def test_a_checkout_does_not_revive_a_revoked_plan(project):
    project.open({"cart": ["src/cart.py"]})
    project.commit()
    project.git("branch", "earlier")
    assert project.person("revoke").returncode == 0
    project.commit()
    ran(project, "git switch earlier")
    assert project.denial("src/cart.py")
