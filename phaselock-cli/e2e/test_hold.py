"""A stray change starts a hold; `restore` and `accept` end it."""

import os

import pytest
from opaque import held, program, python, ran, writing

CONTENTS = {
    "bom-crlf": b"\xef\xbb\xbfa = 1\r\nb = 2\r\n",
    "utf-16": "é = 1\n".encode("utf-16"),
    "latin-1": b"# caf\xe9",
    "empty": b"",
    "large-binary": bytes(range(256)) * 12_000,
}


def kept(project):
    return [file.read_text() for file in (project.root / ".phaselock/local/replaced").rglob("*") if file.is_file()]


def test_a_stray_change_is_named_and_logged(project):
    reply = ran(project, writing("src/cart.py", "src/new.py"))
    assert all(word in reply.context for word in ("hold", "src/cart.py", "src/new.py", "phaselock restore"))
    assert held(project) == ["src/cart.py", "src/new.py"]
    assert "src/new.py" in project.ok("log")


@pytest.mark.parametrize("command", ["git commit -am Work", "git push", "cd src && git add -A && git commit -m Work"])
def test_a_hold_denies_commits_and_pushes(project, command):
    ran(project, writing("src/other.py"))
    assert "src/other.py" in project.shell(command).denial


def test_a_hold_stops_slice_done_but_not_work_in_the_slice(project):
    project.open({"cart": ["src/cart.py"]})
    ran(project, writing("src/other.py"))
    assert not project.write("src/cart.py").denial
    assert ran(project, python("print(1)")).body == {}
    done = project.run("slice", "done")
    assert done.returncode == 1
    assert "src/other.py" in done.stdout + done.stderr
    ran(project, "phaselock restore")
    ran(project, "phaselock slice done")
    assert project.state == "in_review"


def test_only_the_part_outside_the_slice_is_held_and_the_rest_is_linted(project):
    project.put("ruff.toml", "")
    project.commit()
    project.open({"cart": ["src/cart.py"]})
    reply = ran(project, writing("src/cart.py", "src/other.py", text="print(missing)\n"))
    assert [(finding["path"], finding["rule"]) for finding in reply.findings] == [("src/cart.py", "F821")]
    assert held(project) == ["src/other.py"]


def test_a_slice_in_review_is_closed_to_scripts(project):
    project.open({"cart": ["src/cart.py"]})
    project.write("src/cart.py")
    project.ok("slice", "done")
    ran(project, writing("src/cart.py"))
    ran(project, "phaselock restore")
    assert project.read("src/cart.py") == "x = 1\n"
    project.approve()
    assert project.state == "locked"


@pytest.mark.parametrize("content", CONTENTS.values(), ids=CONTENTS)
@pytest.mark.parametrize("place", ["committed", "staged", "unstaged", "untracked"])
def test_restore_brings_back_the_bytes_from_just_before_the_command(project, place, content):
    path = "src/draft.txt" if place == "untracked" else "src/cart.py"
    project.put(path, content)
    if place == "committed":
        project.commit()
    elif place == "staged":
        project.git("add", path)
    status = project.git("status", "--porcelain")
    ran(project, writing(path))
    assert ran(project, "phaselock restore").body == {}
    assert (project.root / path).read_bytes() == content
    assert project.git("status", "--porcelain") == status


def test_restore_brings_back_the_line_endings_that_git_converts(project):
    project.put(".gitattributes", "*.bat text eol=crlf\n")
    project.put("run.bat", "echo\r\n")
    project.commit()
    ran(project, writing("run.bat"))
    ran(project, "phaselock restore")
    assert (project.root / "run.bat").read_bytes() == b"echo\r\n"


@pytest.mark.parametrize("name", ["with space.txt", "naïve 文.txt", "-dash", "star*[x].txt", ":colon"])
def test_awkward_names_are_held_and_restored(project, name):
    project.put(name, "mine\n")
    project.commit()
    ran(project, writing(name))
    assert held(project) == [name]
    ran(project, "phaselock restore")
    assert project.read(name) == "mine\n"


@pytest.mark.parametrize(
    "change",
    [
        "rm src/cart.py",
        "rm -r src",
        "mv src lib",
        "chmod +x src/cart.py",
        "chmod -x run.sh",
        "echo more >> run.sh",
        "rm link",
        "ln -sf run.sh link",
        "rm link; echo text > link",
        "ln -sf ../README.md src/cart.py",
        "ln -s nowhere dangling",
        "rm README.md; mkdir README.md; echo text > README.md/inner",
        "rm -r src; echo text > src",
        "mv src lib; ln -s lib src",
        "mkdir -p deep/er; echo text > deep/er/new.txt",
        "git mv src/cart.py src/basket.py",
    ],
)
def test_removals_modes_and_links_are_held_and_restored(project, change):
    project.put("run.sh", "true\n")
    (project.root / "run.sh").chmod(0o755)
    (project.root / "link").symlink_to("README.md")
    project.commit()
    project.put("src/draft.txt", "uncommitted\n")
    assert "hold" in ran(project, program(project, change)).context
    done = project.person("restore")
    assert done.returncode == 0, done.stdout
    assert held(project) == []
    project.git("reset", "-q")
    assert project.git("status", "--porcelain", "-uall") == "?? src/draft.txt"
    assert project.read("src/draft.txt") == "uncommitted\n"


def test_a_restored_secret_stays_private(project):
    project.put(".env", "KEY=1\n")
    (project.root / ".env").chmod(0o600)
    ran(project, python("os.remove('.env')"))
    ran(project, "phaselock restore")
    assert project.read(".env") == "KEY=1\n"
    assert (project.root / ".env").stat().st_mode & 0o777 == 0o600


def test_a_change_that_keeps_size_and_time_is_noticed(project):
    project.put("src/cart.py", "total = 1\n")
    file = project.root / "src/cart.py"
    times = (file.stat().st_atime_ns, file.stat().st_mtime_ns)
    project.tool("mcp__sync__run", {}, lambda: file.write_text("total = 2\n") and os.utime(file, ns=times))
    assert held(project) == ["src/cart.py"]


def test_restore_keeps_everything_that_it_replaces_and_says_where(project):
    for text in ("first\n", "second\n"):
        ran(project, writing("src/cart.py", "src/new.py", text=text))
        ran(project, "phaselock restore")
        assert ".phaselock/local/replaced" in project.last.stdout
    assert sorted(kept(project)) == ["first\n", "first\n", "second\n", "second\n"]
    assert project.git("status", "--porcelain") == ""


def test_the_agent_restores_only_what_its_command_named(project):
    ran(project, f"{writing('src/cart.py')} && {program(project, 'echo saved > src/other.py')}")
    project.shell("phaselock restore")
    assert project.last.returncode == 1
    assert "src/other.py" in project.last.stdout
    assert (project.read("src/cart.py"), project.read("src/other.py")) == ("total = 0\n", "saved\n")
    assert project.person("restore").returncode == 0
    assert project.read("src/other.py") == "other = 0\n"


@pytest.mark.parametrize("spelling", ["./README.md", "{root}/README.md"])
def test_any_spelling_of_the_path_names_it(project, spelling):
    ran(project, writing(spelling.format(root=project.root)))
    ran(project, "phaselock restore")
    assert project.read("README.md") == "# Shop\n"


@pytest.mark.parametrize("named", ["README.md.bak", "OLD-README.md", "docs/README.md"])
def test_a_longer_path_does_not_name_a_file_that_a_person_saved_meanwhile(project, named):
    project.tool("Bash", {"command": f"markdownlint {named}"}, lambda: project.put("README.md", "Mine\n"))
    project.shell("phaselock restore")
    assert project.read("README.md") == "Mine\n"


def test_restore_takes_files_and_folders_and_refuses_what_is_not_held(project):
    ran(project, writing("README.md", "src/cart.py", "src/other.py"))
    ran(project, "cd src && phaselock restore cart.py")
    assert held(project) == ["README.md", "src/other.py"]
    assert project.run("restore", "src/cart.py").returncode == 1
    ran(project, "phaselock restore src")
    assert held(project) == ["README.md"]


@pytest.mark.parametrize("second", ["src/cart.py", "src/other.py"])
def test_a_further_stray_change_closes_opaque_commands_until_restored(project, second):
    ran(project, writing("src/cart.py"))
    ran(project, writing(second, text="again = 1\n"))
    assert "hold" in project.shell(python("print(1)")).denial
    assert project.tool("mcp__files__sync", {}, lambda: None).denial
    assert ran(project, "git diff | head; phaselock status").body == {}
    ran(project, "phaselock restore 2>&1 | tail -5")
    assert project.git("status", "--porcelain") == ""
    assert ran(project, python("print(1)")).body == {}


def test_putting_a_file_back_by_hand_ends_its_hold(project):
    ran(project, writing("src/cart.py", "src/other.py"))
    project.put("src/cart.py", "total = 0\n")
    assert ran(project, writing("src/other.py", text="other = 0\n")).body == {}
    assert held(project) == []


def test_a_person_accepts_some_changes_into_the_slice(project):
    project.open({"cart": ["src/cart.py"]})
    project.write("src/cart.py")
    ran(project, writing("README.md", "src/other.py"))
    assert "person" in project.shell("phaselock accept").denial
    assert project.run("accept").returncode != 0
    assert project.person("accept", "src/other.py").returncode == 0
    assert held(project) == ["README.md"]
    ran(project, "phaselock restore")
    assert project.denial("README.md") and not project.denial("src/other.py")
    ran(project, "phaselock slice done")
    assert [file["path"] for file in project.json("review")["files"]] == ["src/cart.py", "src/other.py"]
    assert "accept" in project.ok("log")


def test_accepting_without_a_plan_lets_the_agent_commit(project):
    ran(project, writing("README.md"))
    assert project.person("accept").returncode == 0
    assert ran(project, "git commit -qam Work").body == {}
    assert project.git("show", "HEAD:README.md") == "stray = 1"


def test_a_hold_outlasts_the_conversation_and_many_commands(project):
    project.put("src/cart.py", "uncommitted = 1\n")
    ran(project, writing("src/cart.py"))
    project.session = "next"
    assert "src/cart.py" in project.hook("SessionStart", source="startup").context
    for _ in range(35):  # Enough for old snapshots to be swept.
        project.tool("Bash", {"command": "make"}, lambda: None)
    ran(project, "phaselock restore")
    assert project.read("src/cart.py") == "uncommitted = 1\n"


def test_stashing_a_held_change_and_bringing_it_back_does_not_clear_it(project):
    ran(project, writing("src/other.py"))
    for command in ("git stash", "git status", "git stash pop"):
        project.shell(command)
    assert held(project) == ["src/other.py"]


def test_a_persons_edits_between_commands_raise_nothing(project):
    ran(project, python("print(1)"))
    project.put("src/other.py", "mine = 1\n")
    (project.root / "README.md").unlink()
    assert ran(project, python("print(1)")).body == {}
    assert ran(project, "git commit -qam Work").body == {}
