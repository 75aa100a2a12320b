"""`verify` proves from git alone that signed reviews cover every change."""

from pathlib import Path

import pytest
from harness import Project

LINES = "".join(f"line{number} = {number}\n" for number in range(40))
LONG = "src/long.py"


def make_key(project, name):
    key = project.home / name
    assert project.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", key).returncode == 0
    return f"{key}.pub"


@pytest.fixture
def team(project):
    """On a feature branch, whose base lists the person's key."""
    project.put(LONG, LINES)
    project.ok("signers", "add", make_key(project, "ada"))
    project.commit()
    project.git("switch", "-qc", "feature")
    return project


def edit(project, line, path=LONG):
    project.put(path, project.read(path).replace(f"line{line} = {line}\n", f"line{line} = None\n"))


def review(project, *lines, name="cart"):
    """One reviewed and committed slice for each edited line."""
    project.open({f"line{line}": [LONG] for line in lines}, name=name)
    for line in lines:
        edit(project, line)
        project.ok("slice", "done")
        project.approve()
        project.commit()


def uncovered(project, *flags):
    done = project.run("verify", "--base", "main", *flags)
    paths = [line.removeprefix("not covered: ") for line in done.stdout.splitlines() if line.startswith("not covered")]
    assert done.returncode == (1 if paths else 0), done.stdout + done.stderr
    return paths


def move_main(project):
    project.git("switch", "-q", "main")
    project.put(LONG, "import os\n\n" + project.read(LONG))
    project.put("README.md", "# Moved on\n")
    project.commit()
    project.git("switch", "-q", "feature")


def squash(project):
    project.git("reset", "-q", "--soft", project.git("merge-base", "main", "HEAD"))
    project.commit()


def clone(project, tmp_path, *flags):
    """As in CI: no local state, no key, and none of the objects that only the author has."""
    project.git("clone", "-q", *flags, project.root.as_uri(), tmp_path / "ci")
    return Project(tmp_path / "ci", tmp_path / "ci-home")


def in_ci(project, tmp_path):
    runner = clone(project, tmp_path)
    runner.git("branch", "main", "origin/main")
    return runner


def test_a_fresh_clone_verifies_without_local_state(team, tmp_path):
    assert uncovered(team) == []
    review(team, 10, 20)
    runner = in_ci(team, tmp_path)
    verified = runner.json("verify", "--base", "origin/main")
    assert [verified[key] for key in ("covered", "uncovered", "notes")] == [[LONG], [], []]
    assert runner.git("status", "--porcelain") == ""
    assert runner.state == "locked"


HISTORIES = {
    "squash": [squash],
    "base moves": [move_main],
    "rebase": [move_main, lambda project: project.git("rebase", "main")],
    "merge": [move_main, lambda project: project.git("merge", "main")],
    "squash and rebase": [squash, move_main, lambda project: project.git("rebase", "main")],
}


@pytest.mark.parametrize("history", HISTORIES)
def test_approvals_survive_a_new_history_and_not_a_later_edit(team, tmp_path, history):
    review(team, 10, 12, 30)
    for step in HISTORIES[history]:
        step(team)
    runner = in_ci(team, tmp_path)
    assert uncovered(runner) == []
    edit(runner, 38)
    runner.commit()
    assert uncovered(runner) == [LONG]


def test_reviews_before_and_after_a_rebase_add_up_in_a_squash(team, tmp_path):
    review(team, 10)
    move_main(team)
    team.git("rebase", "main")
    review(team, 30, name="later")
    squash(team)
    assert uncovered(in_ci(team, tmp_path)) == []


@pytest.mark.parametrize("when", ["before", "between"])
def test_a_review_covers_an_earlier_edit_of_its_file_only_by_showing_it(team, when):
    if when == "between":
        review(team, 10, name="first")
    edit(team, 20)
    team.commit()
    team.open({"long": [LONG]})
    edit(team, 30)
    team.ok("slice", "done")
    assert uncovered(team) == [LONG]
    shown = team.approve()
    assert "* +line20 = None" in shown and "  +line30 = None" in shown and "line10" not in shown
    assert uncovered(team) == []


def test_each_kind_of_change_is_listed_until_it_is_signed(team, tmp_path):
    team.put("new file é.py", "x = 1\n")
    team.put("logo.png", b"\x89PNG\0\1")
    team.git("mv", "src/other.py", "src/moved.py")
    (team.root / "src/cart.py").chmod(0o755)
    (team.root / "link").symlink_to("README.md")
    team.configure("[plan]\nmax_files = 9")
    changed = [".phaselock/config.toml", "link", "logo.png", "new file é.py"]
    changed += ["src/cart.py", "src/moved.py", "src/other.py"]
    assert uncovered(team) == changed
    shown = team.approve("--diff", "main")
    assert all(path in shown for path in changed)
    team.commit()
    assert uncovered(in_ci(team, tmp_path)) == []


def test_approve_diff_shows_only_what_is_left_and_signs_only_on_yes(team):
    review(team, 10)
    team.put("README.md", "# Mine\n")
    assert "phaselock approve --diff main" in team.run("verify", "--base", "main").stdout
    declined = team.person("approve", "--diff", "main", answer="n\n")
    assert declined.returncode == 1 and "+# Mine" in declined.stdout and LONG not in declined.stdout
    assert team.run("approve", "--diff", "main", stdin="y\n").returncode == 1
    assert uncovered(team) == ["README.md"]
    team.approve("--diff", "main")
    assert uncovered(team) == []
    assert "already" in team.approve("--diff", "main")


def test_patches_and_grants_are_not_covered_until_a_person_signs_them(team):
    team.open({"fix": ["README.md"]}, "patch")
    team.write("README.md", "# The shop\n")
    team.ok("slice", "done")
    assert team.person("allow", "src/cart.py").returncode == 0
    assert not team.write("src/cart.py").denial
    assert uncovered(team) == ["README.md", "src/cart.py"]
    team.approve("--diff", "main")
    assert uncovered(team) == []


def test_a_slice_that_waits_for_review_is_not_covered(team):
    team.open({"long": [LONG]})
    edit(team, 10)
    team.ok("slice", "done")
    assert uncovered(team) == [LONG]


def test_a_branch_cannot_add_its_own_signer(team):
    team.ok("signers", "add", make_key(team, "newcomer"))
    review(team, 10)
    team.approve("--diff", "main")
    team.commit()
    assert uncovered(team) == [".phaselock/signers", LONG]
    assert "does not count" in team.json("verify", "--base", "main")["notes"][0]


def test_a_signer_whom_the_base_has_since_removed_does_not_count(team):
    review(team, 10)
    team.git("switch", "-q", "main")
    team.put(".phaselock/signers", "")
    team.ok("signers", "add", make_key(team, "successor"), "--other")
    team.commit()
    team.git("switch", "-q", "feature")
    assert uncovered(team) == [LONG]


def test_an_edited_gate_file_covers_nothing(team):
    review(team, 10)
    gate, signed = ".phaselock/gates/cart/slice-line10.approved", team.git("hash-object", LONG)
    edit(team, 20)
    assert signed in team.read(gate)
    team.put(gate, team.read(gate).replace(signed, team.git("hash-object", LONG)))
    assert uncovered(team) == [LONG]


def test_a_merged_review_does_not_cover_the_same_change_again(team):
    review(team, 10)
    team.put(LONG, LINES)
    team.commit("Revert")
    team.git("branch", "-f", "main")
    edit(team, 10)
    assert uncovered(team) == [LONG]


def test_without_signers_the_local_key_counts_and_proves_nothing(project, tmp_path):
    project.put(LONG, LINES)
    project.commit()
    project.git("switch", "-qc", "feature")
    review(project, 10)
    assert "proves nothing to others" in project.ok("verify", "--base", "main")
    assert uncovered(in_ci(project, tmp_path)) == [LONG]


def test_head_checks_a_commit_and_not_the_work_tree(team):
    review(team, 10)
    edit(team, 20)
    assert uncovered(team) == [LONG]
    assert uncovered(team, "--head", "HEAD") == []
    team.commit()
    assert uncovered(team, "--head", "HEAD") == [LONG]
    assert uncovered(team, "--head", "HEAD~") == []


@pytest.mark.parametrize("flags", [["--base", "nowhere"], ["--base", "main", "--head", "nowhere"]])
def test_an_unknown_revision_is_a_failure_that_names_it(project, flags):
    done = project.run("verify", *flags)
    assert done.returncode == 2 and "nowhere" in done.stderr


def test_a_shallow_clone_is_told_to_fetch_the_history(team, tmp_path):
    review(team, 10)
    done = clone(team, tmp_path, "--depth=1", "--no-single-branch").run("verify", "--base", "origin/main")
    assert done.returncode == 2 and "fetch" in done.stderr


def install_hook(project, name, script):
    project.put(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n")
    (project.root / ".git/hooks" / name).chmod(0o755)


def test_as_a_pre_commit_hook_it_checks_what_is_staged(team):
    install_hook(team, "pre-commit", 'exec phaselock verify --base main --head "$(git write-tree)"')
    review(team, 10)
    team.put("README.md", "# Mine\n")
    team.git("commit", "--allow-empty", "-m", "Nothing staged")
    done = team.execute("git", "commit", "-am", "Mine")
    assert done.returncode == 1 and "not covered: README.md" in done.stderr
    team.approve("--diff", "main")
    team.commit()
    assert team.git("status", "--porcelain") == ""


def test_as_a_pre_push_hook_it_keeps_unreviewed_work_at_home(team, tmp_path):
    team.git("init", "-q", "--bare", tmp_path / "remote")
    manual = (Path(__file__).parents[2] / "docs/concepts.md").read_text()
    script = manual.split("#!/bin/sh\n")[1].split("```")[0].replace("origin/main", "main")
    install_hook(team, "pre-push", script)
    review(team, 10)
    team.git("push", tmp_path / "remote", "feature")
    edit(team, 20)
    team.commit()
    team.git("switch", "-q", "main")
    done = team.execute("git", "push", tmp_path / "remote", "feature")
    assert done.returncode == 1 and f"not covered: {LONG}" in done.stdout + done.stderr
