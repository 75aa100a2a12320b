"""In a large work tree, git is asked only about the files whose stamps have changed."""

import contextlib
import fcntl
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import FILES
from opaque import held, program, python, ran, writing

LONG = "a-long-name-so-that-few-files-make-a-large-index-" * 4
IDLE = python("pass")
WHOLE_TREE = "--ignore-submodules=none -- .\n"


def spy_on_git(project, before=""):
    calls = project.home / "git-calls"
    program(project, f'echo "$*" >>{calls}\n{before}\nexec {shutil.which("git")} "$@"', "git")
    return calls


def settle():
    """Only a file that is older than one tick of the clock is trusted by its stamp."""
    time.sleep(0.1)


@pytest.fixture
def large(blank):
    files = {f"lib/{n // 100}/{LONG}{n}.txt": "" for n in range(2200)}
    project = blank.create({**FILES, **files, "build/out.js": "", "vendor/patched.py": "a = 1\n"})
    project.git("add", "-f", "vendor/patched.py")
    project.commit()
    project.calls = spy_on_git(project)
    # The first command makes Phaselock's own folder, and the second surveys the tree.
    for _ in range(2):
        settle()
        ran(project, IDLE)
    project.calls.write_text("")
    return project


def test_git_is_not_started_while_nothing_changes_and_later_hears_only_of_what_did(large):
    assert ran(large, writing("build/out.js", "build/new.js")).body == {}
    assert "status" not in large.calls.read_text()
    large.put("src/other.py", "by a person\n")
    large.put("src/notes.txt", "by a person\n")
    assert ran(large, IDLE).body == {}
    assert "-- src/notes.txt src/other.py\n" in large.calls.read_text()
    assert WHOLE_TREE not in large.calls.read_text()
    assert held(large) == []


STRAYS = {
    "an edit that keeps the size and the time": (
        "s = os.stat('src/cart.py'); open('src/cart.py', 'w').write('total = 1\\n');"
        " os.utime('src/cart.py', ns=(s.st_atime_ns, s.st_mtime_ns)); os.chmod('src/cart.py', 0o755)",
        ["src/cart.py"],
    ),
    "a rename": ("os.rename('src/cart.py', 'src/basket.py')", ["src/basket.py", "src/cart.py"]),
    "a new folder": ("os.mkdir('src/new'); open('src/new/a.py', 'w').write('a')", ["src/new/a.py"]),
    "a tracked file in an ignored folder": ("open('vendor/patched.py', 'w').write('b')", ["vendor/patched.py"]),
    "an ignored secret": ("open('.env', 'w').write('KEY=1')", [".env"]),
}


def test_every_kind_of_stray_change_is_still_found(large):
    for name, (code, paths) in STRAYS.items():
        ran(large, python(code))
        assert held(large) == paths, name
        assert large.person("restore", *paths).returncode == 0
        settle()


def test_a_survey_that_is_renewed_after_a_commit_knows_what_came_and_changed_meanwhile(large):
    large.put("src/new/added.py", "by a person\n")
    large.put("vendor/patched.py", "by a person\n")
    large.commit()
    settle()
    ran(large, python("os.remove('src/new/added.py'); open('vendor/patched.py', 'w').write('a = 1\\n')"))
    assert held(large) == ["src/new/added.py", "vendor/patched.py"]
    assert large.calls.read_text().count(WHOLE_TREE) == 1


def test_a_command_cannot_hide_a_change_by_spoiling_the_survey(large):
    ran(
        large, writing("src/cart.py") + "; " + program(large, "grep -l git_files .phaselock/local/objects/* | xargs rm")
    )
    assert held(large) == ["src/cart.py"]


def test_the_survey_is_not_taken_from_a_snapshot_that_a_script_can_name(large):
    latest = large.root / ".phaselock/local/last-snapshot"
    latest.unlink()
    assert ran(large, IDLE).body == {}
    assert "status" not in large.calls.read_text()


def test_a_folder_that_the_users_own_settings_no_longer_ignore_is_watched_at_once(large):
    ignore = large.home / ".config/git/ignore"
    ignore.parent.mkdir(parents=True)
    ignore.write_text("made/\n")
    large.put("made/a.py", "by a person\n")
    settle()
    ran(large, IDLE)
    ignore.unlink()
    ran(large, writing("made/a.py"))
    assert held(large) == ["made/a.py"]


def test_a_file_that_was_away_only_while_it_was_stamped_is_found_when_it_really_goes(large):
    (large.root / "src/cart.py").rename(large.home / "away")
    settle()
    spy_on_git(large, f'case "$*" in *status*) mv {large.home}/away src/cart.py 2>/dev/null || true; esac')
    ran(large, python("os.remove('src/cart.py')"))
    assert held(large) == ["src/cart.py"]


def test_a_persons_changes_between_commands_are_never_the_agents(large):
    draw = random.Random(7)
    steps = [
        "echo $RANDOM >src/cart.py",
        "git checkout -q HEAD -- src",
        "rm -f src/other.py",
        "echo $RANDOM >src/$RANDOM.py",
        "mkdir -p docs/$RANDOM && touch docs/a.md",
        "rm -rf docs",
        "git add -A",
        "git add -A && git commit -qm Work --allow-empty",
        "git reset -q --soft $(git rev-list --max-count=2 HEAD | tail -1)",
        "echo '*.md' >.git/info/exclude",
        "echo '*.py' >src/.gitignore",
        "rm -f src/.gitignore",
    ]
    for step in (draw.choice(steps) for _ in range(24)):
        subprocess.run(["bash", "-c", step], cwd=large.root, env=large.env, check=True)
        if draw.random() < 0.7:
            settle()
        # This makes the hook after the command ask git about everything, so the two ways must agree.
        assert ran(large, program(large, "touch .git/index")).body == {}, step
        settle()
        ran(large, IDLE)


@contextlib.contextmanager
def held_in_its_snapshot(project):
    """Runs an idle command, whose first hook stands still from when git has answered it until the block ends."""
    waiting, release = project.home / "waiting", project.home / "release"
    wait = f"touch {waiting}/now; until [ -e {release} ]; do sleep 0.05; done"
    spy_on_git(project, f'if [ $2 = status ] && mkdir {waiting}; then {shutil.which("git")} "$@"; {wait}; exit; fi')
    with ThreadPoolExecutor() as pool:
        command = pool.submit(project.shell, IDLE)
        try:
            while not ((waiting / "now").exists() or command.done()):
                time.sleep(0.05)
            yield
            assert not command.done()
        finally:
            release.touch()
        assert command.result().body == {}


def test_one_commands_snapshot_does_not_hold_up_anothers(project):
    with held_in_its_snapshot(project):
        assert ran(project, IDLE).body == {}


def test_a_restore_during_a_snapshot_is_not_taken_for_the_commands_work(project):
    ran(project, python("os.remove('src/other.py')"))
    project.put("src/cart.py", "by a person\n")
    with held_in_its_snapshot(project):
        assert project.person("restore", "src/other.py").returncode == 0
    assert held(project) == []


def test_what_a_person_saves_while_the_first_hook_waits_for_the_lock_is_not_the_commands_work(project):
    ran(project, IDLE)
    asked = project.home / "asked"
    spy_on_git(project, f'if [ $2 = status ]; then {shutil.which("git")} "$@"; touch {asked}; exit; fi')
    with ThreadPoolExecutor() as pool, open(project.root / ".phaselock/local/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = pool.submit(project.shell, IDLE)
        while not (asked.exists() or command.done()):
            time.sleep(0.05)
        project.put("src/cart.py", "by a person\n")
        time.sleep(0.3)
    assert command.result().body == {}
    assert held(project) == []
