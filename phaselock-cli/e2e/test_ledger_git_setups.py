"""A whole slice, `restore` and `verify`, in git as people have it set up."""

import os

import pytest
from ledger_support import (
    CART,
    OTHER,
    assert_commit_verifies,
    begin,
    changed_lines,
    earlier_lines,
    hand_in,
    sh,
    strays,
    unreviewed,
    unseen,
)
from opaque import held, ran, writing

pytestmark = pytest.mark.slow

CHECK_OUT_AGAIN = "git add -A; git commit -qm Setup --allow-empty; rm -r src; git checkout -q src"
SUBMODULE = """git init -q -b main ../library; echo one > ../library/code.txt
git -C ../library add -A; git -C ../library commit -qm One
git -c protocol.file.allow=always submodule -q add ../library lib; git commit -qm Library"""
SPARSE = """mkdir docs; echo text > docs/far.md; git add -A; git commit -qm Docs
git sparse-checkout set {} src .phaselock .claude .agents"""
SETUPS = {
    "no file mode": "git config core.fileMode false; chmod +x src/* README.md",
    "autocrlf true": f"git config core.autocrlf true; {CHECK_OUT_AGAIN}",
    "autocrlf input": "git config core.autocrlf input; sed -i 's/$/\\r/' src/*; git add -A",
    "eol attribute": f"echo '*.py text eol=crlf' > .gitattributes; {CHECK_OUT_AGAIN}",
    "crlf committed before text=auto": "sed -i 's/$/\\r/' src/*; git commit -qam Ends; "
    f"echo '* text=auto' > .gitattributes; {CHECK_OUT_AGAIN}",
    "no diff attribute": f"echo '*.py -diff' > .gitattributes; {CHECK_OUT_AGAIN}",
    "submodule": SUBMODULE,
    "submodule not checked out": f"{SUBMODULE}; git submodule -q deinit lib",
    "sparse checkout": SPARSE.format(""),
    "sparse index": SPARSE.format("--sparse-index"),
    "reftable": "rm -r .git/logs; git refs migrate --ref-format=reftable",
    "sha256": "rm -rf .git; git init -q -b main --object-format=sha256; git add -A; git commit -qm Start",
    "split index": "git config core.splitIndex true; git config core.untrackedCache true; git status",
    "untracked files hidden": "git config status.showUntrackedFiles no; git config diff.noprefix true",
    "assume unchanged": f"git update-index --assume-unchanged {CART}",
}


@pytest.mark.parametrize("setup", SETUPS.values(), ids=SETUPS)
def test_a_slice_is_restored_reviewed_and_verified(project, setup):
    sh(project, setup)
    project.git("switch", "-qc", "feature")
    assert unreviewed(project) == []
    other = project.root / OTHER
    before = (other.read_bytes(), other.stat().st_mode)
    end = "\r\n" if b"\r" in before[0] else "\n"
    project.open({"cart": [CART, "src/new.py"]})
    project.write(CART, f"total = 0{end}rate = 1{end}")
    project.write("src/new.py", f"new = 1{end}")
    ran(project, writing(OTHER))
    assert strays(project) == ([OTHER], [])
    ran(project, "phaselock restore")
    assert (other.read_bytes(), other.stat().st_mode) == before
    assert unreviewed(project) == [CART, "src/new.py"]
    files = hand_in(project)
    assert {path: (changed_lines(file), earlier_lines(file)) for path, file in files.items()} == {
        CART: (["+rate = 1"], []),
        "src/new.py": (["+new = 1"], []),
    }
    project.approve()
    assert unreviewed(project) == []
    project.git("update-index", "--no-assume-unchanged", CART)
    assert_commit_verifies(project, "main")


def test_an_approval_outlasts_a_checkout_that_converts_line_ends(project):
    sh(project, "git config core.autocrlf true; git switch -qc feature")
    begin(project).commit()
    sh(project, "git switch -q main; git switch -q feature")
    assert b"\r\n" in (project.root / ".phaselock/gates/cart/plan.approved").read_bytes()
    assert project.state == "open"
    file = hand_in(project)[CART]
    assert (changed_lines(file), earlier_lines(file)) == (["-total = 0", "+total = 1"], [])
    project.approve()
    assert_commit_verifies(project, "main")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_is_told_to_overlook_is_still_unreviewed(project, flag):
    project.git("update-index", flag, OTHER)
    ran(begin(project), writing(OTHER))
    assert unreviewed(project) == [CART, OTHER]


def test_a_mode_that_git_does_not_track_is_no_stray_change(project):
    project.git("config", "core.fileMode", "false")
    project.put(OTHER, "mine = 1\n")
    unseen(project, "chmod +x src/* README.md")
    assert strays(project) == ([], [])


def test_a_name_that_is_not_utf8_is_held_restored_reviewed_and_verified(project):
    name = os.fsdecode(b"src/caf\xe9.txt")
    twin = os.fsdecode(b"src/caf\xe8.txt")
    project.put(name, "one\n")
    project.commit()
    project.git("switch", "-qc", "feature")
    unseen(project, "for file in src/caf*; do echo stray > $file; done")
    assert len(held(project)) == 1
    assert project.person("restore").returncode == 0
    assert project.read(name) == "one\n"
    project.open({"cart": ["src/**"]})
    project.put(name, "two\n")
    project.put(twin, "twin\n")
    assert len(unreviewed(project)) == 2
    assert sorted(map(changed_lines, hand_in(project).values())) == [["+twin"], ["-one", "+two"]]
    project.approve()
    assert_commit_verifies(project, "main")
    project.put(twin, "unseen\n")
    assert len(unreviewed(project)) == 1


def test_a_change_inside_a_submodule_is_held_and_restored(project):
    sh(project, SUBMODULE)
    ran(project, writing("lib/code.txt"))
    assert held(project) == ["lib/code.txt"]
    ran(project, "phaselock restore")
    assert project.read("lib/code.txt") == "one\n"


def test_a_submodules_new_commit_needs_a_review(project):
    sh(project, f"{SUBMODULE}; git switch -qc feature; git config submodule.lib.ignore all")
    sh(project, "git -C lib commit -q --allow-empty -m Two")
    assert unreviewed(project) == ["lib"]
    assert "submodule" in hand_in(begin(project, "lib"))["lib"]["note"]
    project.approve()
    assert_commit_verifies(project, "main")


def test_widening_a_sparse_checkout_during_a_command_changes_nothing(project):
    sh(project, SPARSE.format(""))
    unseen(begin(project), "git sparse-checkout add docs")
    assert strays(project) == ([], [])
    assert unreviewed(project) == [CART]
