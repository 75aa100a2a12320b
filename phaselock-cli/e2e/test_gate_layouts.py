"""The project is found from the file: worktrees, monorepos, nested repositories and clones."""

import shutil
import time

import pytest
from gate_support import CONFIG, GATE, SETTINGS, TWO_SLICES, before, held, overwrite, reads_go_on, verdict, worktree
from harness import Project

INIT = ("init", "--host", "claude", "--no-packs", "--no-model")


@pytest.fixture
def packages(blank):
    """One repository with two guarded packages."""
    for name in ("api", "web", "docs"):
        blank.put(f"{name}/src/cart.py", "total = 0\n")
    blank.git("init", "-q", "-b", "main")
    guarded = [Project(blank.root / name, blank.home) for name in ("api", "web")]
    for package in guarded:
        package.ok(*INIT, "--here")
    blank.commit()
    return guarded


def clone(project, tmp_path):
    project.git("clone", "-q", ".", tmp_path / "clone")
    return Project(tmp_path / "clone", tmp_path / "teammate")


@pytest.mark.parametrize("place", ["../second", ".claude/worktrees/second"])
def test_each_worktree_has_a_gate_of_its_own(project, place):
    project.open(TWO_SLICES)
    project.commit()
    second = worktree(project, (project.root / place).resolve())
    assert second.state != "open"
    second.open({"readme": ["README.md"]}, name="readme")
    for agent in (project, second):
        assert verdict(agent, project.root / "src/cart.py") is None
        assert verdict(agent, project.root / "README.md") == "outside-slice"
        assert verdict(agent, second.root / "src/cart.py") == "outside-slice"
        assert verdict(agent, second.root / "README.md") is None
    assert not project.shell(overwrite(second.root / "README.md")).denial
    assert held(project) == held(second) == []


def test_a_worktree_cannot_write_the_shared_git_folder(project, tmp_path):
    second = worktree(project, tmp_path / "second")
    for path in (second.root / ".git", project.root / ".git/hooks/pre-commit"):
        assert verdict(second, path) == "protected"


def test_a_worktree_of_a_branch_older_than_init_is_denied_with_the_repair(blank, tmp_path):
    blank.put("src/cart.py", "total = 0\n")
    blank.git("init", "-q", "-b", "main")
    blank.commit()
    blank.git("branch", "old")
    project = blank.create({})
    old = worktree(project, tmp_path / "old", "old")
    assert CONFIG in (project.denial(old.root / "src/cart.py") or "")


def test_a_branch_older_than_init_is_denied_with_the_repair(blank):
    blank.put("README.md", "# Shop\n")
    blank.git("init", "-q", "-b", "main")
    blank.commit()
    project = blank.create({})
    project.git("switch", "-q", "-c", "old", "HEAD~")
    assert all(text in project.denial("README.md") for text in (CONFIG, "merge"))
    assert reads_go_on(project)
    project.git("merge", "-q", "main")
    assert verdict(project, "README.md") == "no-plan"


def test_packages_of_a_monorepo_open_separately_wherever_the_agent_stands(blank, packages):
    api, web = packages
    api.open({"cart": ["src/cart.py"]})
    for agent in (blank, api, web):
        assert verdict(agent, api.root / "src/cart.py") is None
        assert verdict(agent, web.root / "src/cart.py") == "no-plan"
        assert verdict(agent, blank.root / "docs/src/cart.py") is None
    assert verdict(api, blank.root / ".git/hooks/pre-commit") == "protected"


def test_a_package_holds_only_its_own_files(blank, packages):
    api, web = packages
    assert api.shell(overwrite("../docs/src/cart.py")).body == {}
    assert "src/cart.py" in api.shell(overwrite("../web/src/cart.py")).context
    assert (held(api), held(web)) == ([], ["src/cart.py"])


def test_a_script_run_from_the_top_of_a_monorepo_is_watched_in_its_packages(blank, packages):
    assert "src/cart.py" in blank.shell(overwrite("api/src/cart.py")).context
    assert held(packages[0]) == ["src/cart.py"]


def test_a_slice_in_a_package_goes_through_review(packages):
    api, _ = packages
    api.open({"cart": ["src/cart.py"]})
    api.write("src/cart.py", "total = 7\n")
    api.ok("slice", "done")
    assert "total = 7" in api.approve()
    assert api.state == "locked"


def test_init_in_a_subfolder_guards_the_whole_repository(blank):
    blank.put("api/main.py", "")
    blank.git("init", "-q")
    Project(blank.root / "api", blank.home).ok(*INIT)
    assert verdict(blank, "README.md") == "no-plan"


def test_a_nested_guarded_repository_answers_for_itself(project):
    inner = Project(project.root / "libs/inner", project.home).create({"a.py": "", "b.py": ""})
    project.open({"all": ["libs/**"]})
    assert verdict(project, "libs/inner/a.py") == "no-plan"
    project.ok("revoke")
    inner.open({"a": ["a.py"]})
    assert [verdict(project, f"libs/inner/{name}") for name in ("a.py", "b.py")] == [None, "outside-slice"]
    assert not inner.shell(overwrite("a.py")).denial
    assert held(project) == held(inner) == []


@pytest.mark.parametrize("is_submodule", [False, True])
def test_a_nested_unguarded_repository_is_part_of_the_outer_project(project, is_submodule):
    inner = Project(project.root / "libs/inner", project.home)
    inner.put("a.py", "")
    inner.git("init", "-q")
    inner.commit()
    if is_submodule:
        project.git("submodule", "add", "./libs/inner", "libs/inner")
        project.commit()
    assert verdict(inner, "a.py") == "no-plan"
    assert "libs/inner" in inner.shell(overwrite("a.py")).context
    inner.git("checkout", "a.py")
    assert held(project) == []
    project.open({"inner": ["libs/inner/a.py"]})
    assert verdict(inner, "a.py") is None
    assert verdict(inner, ".git/config") == "protected"


def test_outside_a_guarded_project_the_hook_has_no_opinion(project, tmp_path):
    # Its name begins like the guarded folder's.
    other = Project(tmp_path / "shop2", project.home)
    other.put("a.py", "")
    other.git("init", "-q")
    replies = [other.write("a.py"), other.write(SETTINGS), other.shell(overwrite("a.py")), other.prompt("Add a cart")]
    assert [reply.body for reply in replies] == [{}] * 4
    assert not (other.root / ".phaselock").exists()
    assert verdict(other, project.root / "src/cart.py") == "no-plan"


def test_a_teammates_clone_starts_locked_whatever_was_approved(project, tmp_path):
    project.open(TWO_SLICES)
    project.commit()
    teammate = clone(project, tmp_path)
    assert (teammate.root / GATE).exists()
    assert teammate.state == "locked"
    assert teammate.denial("src/cart.py")
    assert teammate.git("status", "--porcelain") == ""
    teammate.approve("cart")
    assert teammate.denial("src/cart.py") is None


def test_copying_the_local_state_to_a_teammate_opens_nothing(project, tmp_path):
    project.open(TWO_SLICES)
    shutil.copytree(project.root, tmp_path / "copy")
    assert Project(tmp_path / "copy", tmp_path / "teammate").denial("src/cart.py")


@pytest.mark.parametrize("event", ["SessionStart", "PreToolUse"])
def test_the_first_hook_in_a_clone_builds_the_index(project, tmp_path, event):
    project.put(".phaselock/rules/money.md", "---\nid: MONEY-1\n---\n# Round money once\nRound money in the total.\n")
    project.commit()
    teammate = clone(project, tmp_path)
    if event == "PreToolUse":
        before(teammate, "Write", {"file_path": "src/cart.py", "content": ""})
    else:
        teammate.hook(event, source="startup")
    deadline = time.monotonic() + 60
    while not (teammate.root / ".phaselock/local/index.writ").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert "[MONEY-1]" in teammate.prompt("Round the money in the total once").context


def test_a_moved_project_is_remembered_in_its_new_place(project, tmp_path):
    moved = Project(project.root.rename(tmp_path / "moved"), project.home)
    assert verdict(moved, "README.md") == "no-plan"
    shutil.rmtree(moved.root / ".phaselock")
    assert verdict(moved, "README.md") == "broken"
