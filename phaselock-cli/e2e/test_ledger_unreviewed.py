"""A review shows all that nobody has reviewed, and `status` and `verify` agree on what that is."""

import pytest
from ledger_support import (
    CART,
    OTHER,
    add_upstream,
    assert_commit_verifies,
    begin,
    changed_lines,
    earlier_lines,
    hand_in,
    lose_state,
    push_change,
    sh,
    unreviewed,
)

FIRST = "total = 0\nfirst = 1\n"


def during_a_pause(project):
    assert project.person("pause", "--for", "1h").returncode == 0
    assert not project.write(CART, FIRST).denial
    assert project.person("resume").returncode == 0


def under_a_plan(project):
    project.open({"attempt": [CART]}, name="attempt")
    assert not project.write(CART, FIRST).denial


def under_a_closed_plan(project):
    under_a_plan(project)
    assert project.person("plan", "close").returncode == 0


def before_the_state_was_lost(project):
    under_a_plan(project)
    lose_state(project)


def committed_before_the_state_was_lost(project):
    under_a_plan(project)
    project.commit()
    lose_state(project)


def committed_under_a_closed_plan(project):
    under_a_closed_plan(project)
    project.commit()


def committed_under_a_plan_that_was_deleted(project):
    committed_under_a_closed_plan(project)
    (project.root / ".phaselock/plans/attempt.md").unlink()


def by_the_person(project):
    project.put(CART, FIRST)


def committed_on_a_branch(project):
    project.git("switch", "-qc", "feature")
    project.put(CART, FIRST)
    project.commit()


def committed_ahead_of_the_upstream(project):
    add_upstream(project)
    project.put(CART, FIRST)
    project.commit()


def pushed_on_a_branch(project):
    add_upstream(project)
    committed_on_a_branch(project)
    project.git("push", "-qu", "origin", "feature")


def committed_on_a_detached_head(project):
    project.git("switch", "-q", "--detach")
    project.put(CART, FIRST)
    project.commit()


@pytest.mark.parametrize(
    "write_first",
    [
        during_a_pause,
        under_a_closed_plan,
        before_the_state_was_lost,
        committed_before_the_state_was_lost,
        committed_under_a_closed_plan,
        committed_under_a_plan_that_was_deleted,
        by_the_person,
        committed_on_a_branch,
        committed_ahead_of_the_upstream,
        pushed_on_a_branch,
        committed_on_a_detached_head,
    ],
)
def test_earlier_work_is_shown_marked_and_signed(project, write_first):
    base = project.git("rev-parse", "HEAD")
    write_first(project)
    assert unreviewed(project) == [CART]
    project.open({"cart": [CART]})
    assert not project.write(CART, FIRST + "later = 2\n").denial
    file = hand_in(project)[CART]
    assert changed_lines(file) == ["+first = 1", "+later = 2"]
    assert earlier_lines(file) == ["+first = 1"]
    assert "first = 1" in project.approve()
    assert unreviewed(project) == []
    assert_commit_verifies(project, base)


def test_a_plan_approved_again_after_lost_state_still_counts_its_commits(project):
    base = project.git("rev-parse", "HEAD")
    begin(project).commit()
    lose_state(project)
    project.approve()
    project.write(CART, "total = 1\nlater = 2\n")
    assert changed_lines(hand_in(project)[CART]) == ["-total = 0", "+total = 1", "+later = 2"]
    project.approve()
    assert_commit_verifies(project, base)


def test_earlier_work_that_the_slice_never_touches_is_shown_only_in_the_slices_files(project):
    project.put("src/draft.py", "draft = 1\n")
    (project.root / OTHER).unlink()
    project.put("README.md", "# Mine\n")
    files = hand_in(begin(project, "src/**"))
    assert {path: earlier_lines(file) for path, file in files.items()} == {
        CART: [],
        "src/draft.py": ["+draft = 1"],
        OTHER: ["-other = 0"],
    }
    project.approve()
    assert unreviewed(project) == ["README.md"]


def test_a_second_slice_shows_what_came_after_the_first_review(project):
    project.open({"one": [CART], "two": [CART]})
    project.write(CART, FIRST)
    hand_in(project)
    project.approve()
    project.write(CART, FIRST + "later = 2\n")
    file = hand_in(project)[CART]
    assert (changed_lines(file), earlier_lines(file)) == (["+later = 2"], [])


def test_an_edit_after_the_review_is_unreviewed_until_it_is_undone(project):
    hand_in(begin(project))
    assert unreviewed(project) == [CART]
    project.approve()
    project.put(CART, "total = 1\nafter = 1\n")
    assert unreviewed(project) == [CART]
    project.put(CART, "total = 1\n")
    assert unreviewed(project) == []
    lose_state(project)
    assert unreviewed(project) == []


def test_what_came_from_upstream_needs_no_review(project):
    push_change(add_upstream(project), OTHER, "theirs = 1\n")
    begin(project, OTHER)
    project.git("pull", "-q")
    assert project.json("status")["base"] == "origin/main"
    assert unreviewed(project) == [CART]
    assert list(hand_in(project)) == [CART]


def test_upstream_lines_in_the_slices_own_file_are_left_out_of_its_review(project):
    lines = "".join(f"line{number} = 0\n" for number in range(20))
    project.put(CART, lines)
    project.commit()
    push_change(add_upstream(project), CART, "theirs = 1\n" + lines)
    project.open({"cart": [CART]})
    project.write(CART, lines + "ours = 1\n")
    project.git("pull", "-q", "--rebase", "--autostash")
    assert changed_lines(hand_in(project)[CART]) == ["+ours = 1"]
    project.approve()
    assert_commit_verifies(project, "origin/main")


def test_status_counts_every_kind_of_change_that_git_would_commit(project):
    assert unreviewed(project) == []
    project.git("switch", "-qc", "feature")
    sh(project, f"git mv {OTHER} src/moved.py; git commit -qm Move; chmod +x {CART}; ln -s src link; touch empty")
    project.put("build/out.js", "ignored\n")
    project.put(".env", "KEY=1\n")
    project.put(".phaselock/plans/draft.md", "# Draft\n")
    assert unreviewed(project) == ["empty", "link", CART, "src/moved.py", OTHER]
    assert project.json("status")["base"] == "main"
    assert any("5" in line and "unreviewed" in line.lower() for line in project.ok("status").splitlines())


def test_a_change_that_is_only_staged_is_not_signed_unseen(project):
    base = project.git("rev-parse", "HEAD")
    begin(project)
    sh(project, f"echo 'staged = 1' > {CART}; git add {CART}; echo 'total = 1' > {CART}")
    hand_in(project)
    project.approve()
    sh(project, "git add .phaselock; git commit -qm Work")
    assert project.json("verify", "--base", base, "--head", "HEAD")["uncovered"] == [CART]


@pytest.mark.parametrize("path", [".phaselock/plans/a.md:x.php", ".phaselock:x/plans/a.md"])
def test_a_colon_does_not_make_a_file_a_plan(project, path):
    project.git("switch", "-qc", "feature")
    assert project.denial(path)
    project.put(path, "<?php\n")
    project.commit()
    assert unreviewed(project) == [path]


def test_an_ignore_file_that_excludes_everything_hides_no_file_of_the_slice(blank):
    kept = "".join(f"!/{name}\n" for name in (".gitignore", "src/", ".phaselock/", ".claude/", ".agents/"))
    project = blank.create({".gitignore": "/*\n" + kept, CART: "total = 0\n"})
    project.git("switch", "-qc", "feature")
    begin(project, "lib/rate.py")
    assert project.denial("src/new.py")
    project.write("lib/rate.py", "loyalty = 2\n")
    hand_in(project)
    shown = project.approve()
    assert "lib/rate.py" in shown and "ignore" in shown
    assert_commit_verifies(project, "main")
