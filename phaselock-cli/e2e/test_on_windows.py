"""The build for Windows under Wine. Its git is a stand-in, which passes each call to the git of Linux."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from conftest import FILES
from emulation import CROSS, DRIVE, WINDOWS_BINARY, WINE, OnWindows, on_drive
from harness import TOOLS, Terminal, plan_text
from linting import lint, outcome
from rulebook import found, put_rule, put_topics

pytestmark = pytest.mark.emulated


@pytest.fixture(scope="module", autouse=True)
def wine(tmp_path_factory):
    DRIVE.unlink(missing_ok=True)
    DRIVE.symlink_to(tmp_path_factory.getbasetemp())
    # Wine's services would otherwise start with each command, and hold its pipes open.
    for words in (["wineserver", "--persistent"], ["wineboot"]):
        subprocess.run(words, env=os.environ | WINE, stdin=subprocess.DEVNULL, check=True)
    yield
    subprocess.run(["wineserver", "--kill"], env=os.environ | WINE, check=True)


@pytest.fixture
def blank(tmp_path):
    return OnWindows(tmp_path / "my shop", tmp_path / "home")


def eventually(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_write_is_denied_then_approved_then_passed_and_reviewed(project):
    assert "no plan is approved" in project.write("src/rate.txt").denial
    project.open({"rate": ["src/rate.txt"]})
    assert project.write("src/rate.txt").denial is None
    assert "src/other.py" in project.write("src/other.py").denial
    assert project.json("slice", "done")["problems"] == []
    assert "src/rate.txt" in project.approve()
    assert project.write("src/rate.txt").denial


def test_every_spelling_of_a_path_gets_one_verdict(project):
    project.open({"cart": ["src/cart.py"]})
    root = on_drive(project.root)
    below = root[2:].replace("\\", "/")
    for folder in [root, f"d:{below}", f"/d{below}", f"/d:{below}", f"\\\\?\\{root}", "."]:
        for ending in ["", ". ", "::$DATA"]:
            assert project.denial(f"{folder}\\src\\cart.py{ending}") is None, (folder, ending)
            assert "src/other.py" in project.denial(f"{folder}\\src\\other.py{ending}"), (folder, ending)
    assert project.denial(f"{root.upper()}\\SRC\\OTHER.PY")
    assert project.denial(r"C:\elsewhere\notes.txt") is None


def test_no_case_unprotects_a_file(project):
    project.open({"all": ["**"]})
    assert project.denial("notes.txt") is None
    home = on_drive(project.home / "phaselock").upper()
    for path in [r".PHASELOCK\Config.toml", r".Claude\SETTINGS.local.json", r".GIT.\hooks\pre-commit", home + r"\new"]:
        assert "protected" in project.denial(path), path
    assert project.hook("PreToolUse", tool_name="Read", tool_input={"file_path": home + r"\KEYS\any"}).denial


def test_commands_are_judged_in_both_shells(project):
    def denial(tool, command):
        return project.hook("PreToolUse", tool_name=tool, tool_input={"command": command}).denial

    file = on_drive(project.root / "src/cart.py")
    in_bash = "/d" + file[2:].replace("\\", "/")
    assert "src/cart.py" in denial("Bash", f"echo 1 > '{in_bash}'")
    assert "src/cart.py" in denial("PowerShell", f"Set-Content -Path '{file}' -Value 1")
    assert denial("Bash", f"cat '{in_bash}' 2>/dev/null") is None
    assert denial("PowerShell", r"Get-Content src\cart.py") is None


def test_a_change_by_an_opaque_command_is_found_and_restored(project):
    reply = project.shell("python3 -c \"open('src/c' + 'art.py', 'w').write('stray')\"")
    assert "src/cart.py" in reply.context
    assert project.person("restore", r"src\cart.py").returncode == 0
    assert project.read("src/cart.py") == FILES["src/cart.py"]


def test_a_grant_takes_a_path_with_a_drive(project):
    assert project.person("allow", on_drive(project.root / "src/cart.py"), "--for", "5m").returncode == 0
    assert project.write("src/cart.py").denial is None
    assert project.write("src/other.py").denial


def test_neither_a_pipe_nor_the_null_device_is_a_person(project):
    project.put(".phaselock/plans/cart.md", plan_text({"cart": ["src/cart.py"]}))
    piped = project.run("approve", stdin="y\r\n")
    project.put("build/approve.bat", f'@"Z:{WINDOWS_BINARY}" approve <NUL\r\n'.replace("/", "\\"))
    null = Terminal(["wine", "cmd", "/c", r"build\approve.bat"], project.root, project.env).finish()
    assert "terminal" in piped.stderr and "terminal" in null.stdout
    assert project.state == "waiting"


def test_a_child_of_the_host_is_not_a_person_even_at_a_console(project):
    project.put(".phaselock/plans/cart.md", plan_text({"cart": ["src/cart.py"]}))
    project.put("build/payload.json", json.dumps(project.payload("SessionStart", source="startup")))
    binary = f'@"Z:{WINDOWS_BINARY}"'.replace("/", "\\")
    project.put("build/day.bat", f"{binary} hook claude <build\\payload.json\r\n{binary} approve\r\n")
    shutil.copy(CROSS / "wine/drive_c/windows/system32/cmd.exe", project.root / "build/claude.exe")
    env = project.env | {"CLAUDE_PROJECT_DIR": on_drive(project.root)}
    done = Terminal(["wine", r"build\claude.exe", "/c", r"build\day.bat"], project.root, env).finish()
    assert "agent's" in done.stdout
    assert project.state == "waiting"
    project.approve()


def add_hanging_linter(project, seconds):
    (project.root / "build").mkdir()
    source = Path(__file__).with_name("linger.c")
    subprocess.run(["x86_64-w64-mingw32-gcc", "-o", project.root / "build/linger.exe", source], check=True)
    settings = f"command = ['build/linger']\nfiles = ['*.md']\npattern = '(?<message>.+)'\ntimeout = {seconds}"
    project.configure(f"[linters.linger]\n{settings}")
    project.commit()


def lingering(project):
    """How many processes of the hanging linter run in the project."""
    count = 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            count += "linger" in (process / "comm").read_text() and (process / "cwd").samefile(project.root)
    return count


def test_a_time_out_ends_all_that_a_linter_started(project):
    add_hanging_linter(project, 5)
    assert outcome(lint(project, "README.md"), "linger") == "timed_out"
    assert (project.root / "build/child-started").exists()
    eventually(lambda: lingering(project) == 0)


def test_a_linter_does_not_outlive_a_killed_phaselock(project):
    add_hanging_linter(project, 100)
    with subprocess.Popen([*project.command, "lint", "README.md"], cwd=project.root, env=project.env) as running:
        eventually(lambda: lingering(project) == 2)
        running.kill()
    eventually(lambda: lingering(project) == 0)


def test_the_index_is_replaced_while_it_is_mapped(blank):
    project = put_topics(blank).create(FILES, "--host", "claude", "--no-packs", "--model", f"Z:{TOOLS}/model")
    assert project.json("rules", "index")["retrieval"] == "hybrid"
    assert found(project, "-k", "1", "invoice off by a penny") == ["MONEY-1"]
    # A build keeps the old index mapped, to reuse its vectors.
    put_rule(project, "CAT-1", "Feed the cat", "When the kitten is hungry, fill its bowl.")
    project.ok("rules", "index")
    assert found(project, "-k", "1", "starving pet") == ["CAT-1"]


def test_a_full_journal_is_set_aside(project):
    project.put(".phaselock/local/journal.jsonl", "\n" * (1 << 21))
    assert project.write("src/cart.py").denial
    assert (project.root / ".phaselock/local/journal.old.jsonl").exists()


def test_the_demo_runs_to_its_end(blank):
    blank.root.mkdir()
    story = blank.ok("demo")
    assert re.search(r"\[SHOP-MONEY-001\].*denied.*Approve\?.*findings.*verify", story, re.S), story
