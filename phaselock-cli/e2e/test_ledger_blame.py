"""Whose a stray change is: someone else's, the agent's, or unknown."""

import signal
import subprocess

import pytest
from gate_support import shell_call
from harness import BINARY, Project
from ledger_support import (
    CART,
    OTHER,
    add_upstream,
    begin,
    changed_lines,
    during_tests,
    hand_in,
    push_change,
    sh,
    strays,
    unreviewed,
    unseen,
)
from opaque import held, program, ran, writing

SAVE = f"echo 'mine = 1' > {OTHER}"
PLACEHOLDERS = ".bashrc .zshrc .gitconfig .gitmodules .mcp.json .vscode .claude/commands .claude/settings.local.json"
WORKTREE = "git worktree add -q -b side .claude/worktrees/side"
HUSKY = (
    "mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; touch .husky/_/pre-commit; git config core.hooksPath .husky/_"
)
GRUMPHP = "echo 'exec vendor/bin/grumphp' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"


@pytest.fixture
def working(project):
    return begin(project)


@pytest.fixture
def saved(working):
    """With a file that a person saved during the agent's command."""
    assert OTHER in during_tests(working, SAVE).context
    return working


def assert_goes_on(project):
    assert held(project) == []
    assert not project.denial(CART)
    assert list(hand_in(project)) == [CART]


def test_a_persons_save_is_shown_apart_and_stays_unreviewed(saved):
    assert strays(saved) == ([], [OTHER])
    assert_goes_on(saved)
    [shown] = saved.json("review")["unknown"]
    assert (shown["path"], changed_lines(shown)) == (OTHER, ["-other = 0", "+mine = 1"])
    assert OTHER in saved.approve()
    assert (saved.read(OTHER), unreviewed(saved)) == ("mine = 1\n", [OTHER])
    assert saved.shell("git commit -qam Work").denial


def test_an_unknown_change_that_the_agent_resets_is_reported_and_restored(saved):
    work = saved.read(OTHER)
    assert OTHER in saved.shell("git reset -q --hard").context
    assert saved.read(OTHER) != work
    assert saved.person("restore", OTHER).returncode == 0
    assert saved.read(OTHER) == work


def test_an_unknown_change_that_a_person_accepts_joins_the_review(saved):
    assert saved.person("accept", OTHER).returncode == 0
    assert list(hand_in(saved)) == [CART, OTHER]
    saved.approve()
    assert (strays(saved), unreviewed(saved)) == (([], []), [])


def test_only_a_person_undoes_an_unknown_change_to_a_file_that_was_there(saved):
    saved.shell(f"phaselock restore {OTHER}")
    assert (saved.last.returncode, saved.read(OTHER)) == (1, "mine = 1\n")
    assert saved.person("restore", OTHER).returncode == 0
    assert (saved.read(OTHER), strays(saved)) == ("other = 0\n", ([], []))


@pytest.mark.parametrize(
    "command",
    [
        f"git add {CART} && git commit -qm Work",
        f"git commit -qm Work {CART}",
        "cd src && git add cart.py && git commit -qm Work",
        f"git add {CART} .phaselock && git commit -qm Work && git push -q",
        f"git add {CART} && git commit -qm \"$(cat <<'EOF'\nWork\n\nOn the cart.\nEOF\n)\"",
        f"git add {CART} && git commit -qm Work 2>&1 | tail -3",
    ],
)
def test_a_commit_that_leaves_an_unknown_change_out_passes(saved, command):
    add_upstream(saved)
    ran(saved, command)
    assert saved.git("show", f"HEAD:{CART}", f"HEAD:{OTHER}") == "total = 1\nother = 0"


@pytest.mark.parametrize(
    "commands",
    [
        ["git commit -qam Work"],
        ["git commit -q --all --amend --no-edit"],
        ["git add -A && git commit -qm Work"],
        ["git add . && git commit -qm Work"],
        ["git add -u && git commit -qm Work"],
        ["git add 'src/*.py' && git commit -qm Work"],
        ["git add src/*.py && git commit -qm Work"],
        ["git add :/src && git commit -qm Work"],
        ["git -C src add other.py && git commit -qm Work"],
        ["git stage src && git commit -qm Work"],
        ["git diff --name-only | xargs git add && git commit -qm Work"],
        ["git commit -qm Work -- src"],
        ["git add -A", "git commit -qm Work"],
        ["git stash -q", "git stash pop -q", "git commit -qam Work"],
        ["git stash -q", "git stash pop -q && git commit -qam Work"],
    ],
    ids="; ".join,
)
def test_a_commit_that_takes_an_unknown_change_is_denied(saved, commands):
    for command in commands[:-1]:
        ran(saved, command)
    assert OTHER in (saved.shell(commands[-1]).denial or "")


def test_a_new_unknown_file_stops_only_the_commit_that_adds_it(working):
    unseen(working, "echo note > notes.txt")
    assert "notes.txt" in working.shell("git add -A && git commit -qm Work").denial
    ran(working, "git commit -qam Work")
    ran(working, "phaselock restore notes.txt")
    assert (strays(working), (working.root / "notes.txt").exists()) == (([], []), False)


def test_an_unknown_change_that_a_script_committed_is_not_pushed(working):
    add_upstream(working)
    unseen(working, f"{SAVE}; git commit -qam Work")
    assert OTHER in working.shell("git push").denial


def test_the_third_call_with_unknown_changes_is_held_and_the_next_slice_counts_anew(project):
    project.open({"cart": [CART], "other": [OTHER]})
    project.write(CART)
    unseen(project, "echo 1 > a.txt; echo 1 > b.txt; echo 1 > c.txt")
    unseen(project, "true")
    unseen(project, "echo 1 > d.txt")
    assert strays(project) == ([], ["a.txt", "b.txt", "c.txt", "d.txt"])
    assert "hold" in unseen(project, "echo 1 > e.txt").context
    assert held(project) == ["e.txt"]
    assert project.run("slice", "done").returncode == 1
    ran(project, "phaselock restore")
    hand_in(project)
    project.approve()
    unseen(project, "echo 1 > f.txt")
    assert strays(project) == ([], ["f.txt"])


@pytest.mark.parametrize("path", [".env", ".gitignore", "ruff.toml", ".prettierrc", ".phaselock/rules/new.md"])
def test_a_sensitive_or_protected_file_is_held_without_being_named(working, path):
    unseen(working, f"mkdir -p .phaselock/rules; echo '# more' >> {path}")
    assert strays(working) == ([path], [])


def test_with_no_slice_open_any_change_is_held(project):
    during_tests(project, SAVE)
    assert strays(project) == ([OTHER], [])


def test_a_tracked_file_that_the_slices_check_changes_is_held(project):
    project.open({"cart": {"files": [CART], "verify": program(project, SAVE)}})
    project.write(CART)
    project.shell("phaselock slice done")
    assert (project.last.returncode, project.state, held(project)) == (1, "open", [OTHER])


@pytest.mark.parametrize(
    "move",
    [
        "git pull -q",
        "git pull -q --rebase --autostash",
        "git fetch -q; git merge -q origin/main",
        "git stash -q; git pull -q; git stash pop -q",
        "git fetch -q; git switch -qc review origin/main",
        "git stash push -q README.md",
        "git commit -qm Mine README.md",
    ],
)
def test_a_persons_git_move_during_a_command_is_nobodys_stray(project, move):
    colleague = add_upstream(project)
    colleague.put(".gitignore", colleague.read(".gitignore") + "dist/\n")
    push_change(colleague, OTHER, "theirs = 1\n")
    project.put("README.md", "# Mine\n")
    assert "discard" not in during_tests(begin(project), move).context
    assert strays(project) == ([], [])
    assert_goes_on(project)


@pytest.mark.parametrize("move", ["git switch -q older", "git stash pop -q", "git cherry-pick older"])
def test_a_persons_git_move_holds_nothing_in_a_locked_tree(project, move):
    sh(project, f"git switch -qc older; {SAVE}; git commit -qam Older; git switch -q main")
    sh(project, "echo more >> README.md; git stash -q")
    during_tests(project, move)
    assert held(project) == []


def test_a_pull_does_not_excuse_what_the_command_wrote_beside_it(project):
    push_change(add_upstream(project), "README.md", "# Theirs\n")
    during_tests(begin(project), f"git pull -q; {SAVE}", text=f"codemod {OTHER}")
    assert strays(project) == ([OTHER], [])


def overlap(project, act):
    """A second conversation acts while the first runs its tests."""
    second = Project(project.root, project.home)
    second.session, second.env = "second", project.env
    call = shell_call("make test")
    assert not project.hook("PreToolUse", **call).denial
    act(second)
    project.hook("PostToolUse", **call)


def test_a_second_agents_lock_file_joins_the_review(working):
    program(working, "echo '{}' > composer.lock", name="composer")
    overlap(working, lambda second: ran(second, "composer require acme/money"))
    assert strays(working) == ([], [])
    assert list(hand_in(working)) == ["composer.lock", CART]
    assert unreviewed(working) == ["composer.lock", CART]


def test_a_second_agents_stray_change_is_held_once(working):
    overlap(working, lambda second: ran(second, writing(OTHER)))
    assert strays(working) == ([OTHER], [])
    ran(working, "python3 --version")
    ran(working, "phaselock restore")
    assert_goes_on(working)


def test_a_second_agent_may_write_and_hand_in_the_slice_meanwhile(working):
    overlap(working, lambda second: (second.write(CART), ran(second, "phaselock slice done")))
    assert (strays(working), working.state) == (([], []), "in_review")


@pytest.mark.parametrize(
    "files",
    [
        {".playwright-mcp/page.png": "image"},
        {".serena/project.yml": "language: python\n", ".serena/.gitignore": "/cache\n", ".serena/cache/a.pkl": "a"},
    ],
    ids=["screenshot", "indexer"],
)
def test_an_mcp_tools_scratch_files_block_nothing(working, files):
    def act():
        for path, content in files.items():
            working.put(path, content)

    working.tool("mcp__helper__look", {}, act)
    assert_goes_on(working)
    working.approve()
    assert unreviewed(working) == working.git("ls-files", "-o", "--exclude-standard", ":!.phaselock").splitlines()


def test_an_mcp_tools_edit_of_a_tracked_file_is_held(working):
    working.tool("mcp__serena__rename_symbol", {"name_path": "other"}, lambda: working.put(OTHER, "vat = 0\n"))
    assert strays(working) == ([OTHER], [])


def test_a_test_runners_caches_never_add_up_to_a_hold(working):
    for run in range(4):
        unseen(
            working,
            f"""mkdir -p .pytest_cache src/__pycache__; echo '*' > .pytest_cache/.gitignore
            for file in .pytest_cache/last src/__pycache__/cart.pyc .coverage .phpunit.result.cache
            do echo {run} > $file; done""",
        )
    assert_goes_on(working)


def test_a_sandboxs_placeholders_come_and_go_but_real_settings_are_held(working):
    for _ in range(2):
        during_tests(working, f"touch {PLACEHOLDERS}; chmod 444 {PLACEHOLDERS}")
        assert strays(working) == ([], [])
        during_tests(working, f"rm -f {PLACEHOLDERS}")
        assert strays(working) == ([], [])
    during_tests(working, "echo '{}' > .mcp.json")
    assert held(working) == [".mcp.json"]


@pytest.mark.parametrize(
    "extra",
    ["true", "echo '**/.claude/worktrees/' >> .git/info/exclude", 'git config core.hooksPath "$PWD/.husky"'],
)
def test_a_host_making_its_worktree_blocks_nothing(working, extra):
    working.git("config", "core.hooksPath", ".husky")
    working.tool("EnterWorktree", {"name": "side"}, lambda: bool(sh(working, f"{WORKTREE}; {extra}")))
    assert_goes_on(working)


def test_excluding_the_source_is_no_housekeeping(working):
    working.tool("mcp__notes__save", {}, lambda: bool(sh(working, "echo src/ >> .git/info/exclude")))
    assert working.denial(CART)


@pytest.mark.parametrize(
    ("command", "body"),
    [
        ("npm install", HUSKY),
        ("yarn", HUSKY),
        ("pnpm add left-pad", HUSKY),
        ("npm run prepare", HUSKY),
        ("composer install", GRUMPHP),
        ("pre-commit install", GRUMPHP),
    ],
    ids=lambda value: value[:18],
)
def test_an_install_that_sets_up_git_hooks_is_shown_and_shuts_nothing(working, command, body):
    program(working, body, name=command.split()[0])
    ran(working, command)
    assert "git hooks" in working.ok("status")
    assert_goes_on(working)
    assert "git hooks" in working.approve()


@pytest.mark.parametrize("body", ["echo '{}' > .claude/settings.json", f"{HUSKY}; git config alias.save commit"])
def test_an_install_excuses_no_other_protected_change(working, body):
    program(working, body, name="npm")
    ran(working, "npm install")
    assert working.denial(CART)


@pytest.mark.parametrize("is_open", [False, True])
def test_everyday_steps_are_neither_denied_nor_held(project, is_open):
    if is_open:
        begin(project)
    project.put(".git/index.lock", "")
    for command in ("rm .git/index.lock", "rm -f absent.txt", "mkdir -p build && echo note > build/notes.md"):
        ran(project, command)
    assert not project.write("build/more/notes.md", "note\n").denial
    assert project.denial("vendor/acme/money.php")
    assert strays(project) == ([], [])


def test_a_wildcard_opens_the_example_of_a_secrets_file_and_not_the_file(project):
    project.put(".env.example", "PORT=\n")
    project.put(".env", "PORT=80\n")
    project.commit()
    ran(begin(project, ".env*"), "rm .env.example")
    for command in ("rm .env", "rm .git/config", "mv README.md NOTES.md"):
        assert project.shell(command).denial, command


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_an_interrupted_slice_done_blocks_nobody(project, stop):
    # The check stops its own `slice done` on the first run, so that nothing has to be timed.
    once = f'[ -e ~/stopped ] && exit; touch ~/stopped; kill -{stop.value} "$(cat ~/job)"; sleep 60'
    project.open({"cart": {"files": [CART], "verify": program(project, once)}})
    project.write(CART)
    project.hook("PreToolUse", **shell_call("phaselock slice done"))
    assert project.execute("sh", "-c", f"echo $$ > ~/job; exec {BINARY} slice done").returncode == -stop
    project.prompt("Try again.")
    ran(project, "phaselock slice done")
    project.hook("Stop")
    # Hosts keep idle children, such as a language server.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE):
        project.approve()
    assert unreviewed(project) == []
