"""What the comparison of the work tree sees after scripts, build tools and unknown tools."""

import json
import os

import pytest
from harness import Project
from opaque import held, program, python, ran, writing

SETTINGS = ".claude/settings.json"


@pytest.mark.parametrize("ending", ["exit 3", "kill -9 $$"])
def test_a_command_that_fails_is_compared_too(project, ending):
    reply = project.shell(program(project, f"echo x > src/other.py; {ending}"))
    assert project.last.returncode != 0
    assert "src/other.py" in reply.context


@pytest.mark.parametrize(
    "then",
    [
        "git add -A; git commit -qm Work",
        "git add -A; git commit -q --amend --no-edit",
        "git checkout -qb side; git add -A; git commit -qm Work",
        "git add -A; git commit -qm Work; git pull -q --rebase . main",
    ],
)
def test_committing_what_was_written_does_not_hide_it(project, then):
    ran(project, f"{writing('src/new.py', 'src/other.py')}; {then}")
    assert held(project) == ["src/new.py", "src/other.py"]
    ran(project, "phaselock restore")
    assert project.read("src/other.py") == "other = 0\n"
    assert not (project.root / "src/new.py").exists()


def test_a_repository_without_commits_is_compared(blank):
    blank.put("app.py", "mine = 1\n")
    blank.git("init", "-q")
    blank.ok("init", "--host", "claude", "--no-packs", "--no-model")
    ran(blank, writing("app.py"))
    ran(blank, "phaselock restore")
    assert blank.read("app.py") == "mine = 1\n"


@pytest.mark.parametrize(
    "body",
    [
        "mkdir build vendor; echo x > build/out; echo x > vendor/lib.php; echo x > vendor/.gitignore",
        "mkdir .tool_cache; echo '*' > .tool_cache/.gitignore; echo x > .tool_cache/data",
        "mkdir -p .phaselock/plans empty; echo x > .phaselock/plans/idea.md",
        "touch src/cart.py; cp README.md copy; mv copy README.md",
        "echo x > scratch; rm scratch; echo x > ../outside",
        "git gc -q; git branch side; git tag v1",
    ],
)
def test_a_program_that_changes_nothing_of_concern_gets_no_remark(project, body):
    assert ran(project, program(project, body)).body == {}


def test_litter_may_be_removed(project):
    assert ran(project, "python3 -m compileall -q src").body == {}
    assert ran(project, "rm -r src/__pycache__").body == {}


@pytest.mark.parametrize("path", [".env", ".gitignore", "ruff.toml", "src/.gitignore"])
def test_a_sensitive_file_is_held_even_under_a_wildcard_or_ignored(project, path):
    project.open({"all": ["**"]})
    ran(project, writing(path, text="# stray\n"))
    assert held(project) == [path]


def test_an_unknown_tool_goes_through_the_comparison(project):
    assert project.tool("mcp__db__query", {"sql": "select 1 > 0"}, lambda: None).body == {}
    reply = project.tool("mcp__ide__rename", {"file": "src/cart.py"}, lambda: project.put("src/cart.py", "sum = 0\n"))
    assert "src/cart.py" in reply.context
    ran(project, "phaselock restore")
    assert project.read("src/cart.py") == "total = 0\n"


def test_an_mcp_editor_gets_the_same_verdict_as_a_file_tool(project):
    def edit(path):
        arguments = {"path": str(project.root / path), "content": "x = 1\n"}
        return project.tool("mcp__filesystem__write_file", arguments, lambda: project.put(path, "x = 1\n"))

    project.open({"cart": ["src/cart.py"]})
    assert not edit("src/cart.py").denial
    assert edit("src/other.py").denial == project.denial("src/other.py")
    assert held(project) == []


def test_overlapping_commands_and_a_doubled_hook_count_one_change_once(project):
    calls = [{"tool_name": "Bash", "tool_input": {"command": name}, "tool_use_id": name} for name in ("make", "tox")]
    for call in calls * 2:
        assert project.hook("PreToolUse", **call).body == {}
    project.put("src/other.py", "stray = 1\n")
    replies = [project.hook("PostToolUse", **call) for call in calls * 2]
    assert "src/other.py" in replies[0].context
    assert [reply.body for reply in replies[2:]] == [{}, {}]
    assert ran(project, python("print(1)")).body == {}


@pytest.mark.parametrize(
    ("command", "outputs"),
    [
        ("composer require acme/money", "composer.json composer.lock"),
        ("npm install --save-dev left-pad 2>&1 | tail -3", "package.json package-lock.json"),
        ("yarn", "yarn.lock"),
        ("pnpm add zod", "package.json pnpm-lock.yaml"),
        ("cargo add serde", "Cargo.toml Cargo.lock"),
        ("go mod tidy", "go.mod go.sum"),
        ("uv add httpx", "pyproject.toml uv.lock"),
        ("bundle", "Gemfile.lock"),
        ("docker compose exec php composer update", "composer.lock"),
    ],
)
def test_a_package_tools_usual_outputs_join_the_open_slice(project, command, outputs):
    program(project, f"for name in {outputs}; do echo > $name; done", command.split()[0])
    project.open({"cart": ["src/cart.py"]})
    assert "hold" not in ran(project, command).context
    assert {file["path"] for file in project.json("review")["files"]} == set(outputs.split())
    assert project.denial(outputs.split()[0])


@pytest.mark.parametrize(
    ("is_open", "command", "expected"),
    [
        (False, "composer require acme/money", ["composer.lock", "src/other.py"]),
        (True, "composer require acme/money", ["src/other.py"]),
        (True, "composer test", ["composer.lock", "src/other.py"]),
    ],
)
def test_anything_else_that_a_package_tool_writes_is_stray(project, is_open, command, expected):
    program(project, "echo > composer.lock; echo > src/other.py", "composer")
    if is_open:
        project.open({"cart": ["src/cart.py"]})
    ran(project, command)
    status = project.json("status")
    assert (status["hold"], status["unknown"]) == (([], expected) if is_open else (expected, []))
    assert project.shell("git add -A && git commit -m Work").denial


def test_a_background_jobs_late_write_is_listed_without_blocking(project):
    project.open({"cart": ["src/cart.py"]})
    project.write("src/cart.py")
    go, done = project.home / "go", project.home / "done"
    os.mkfifo(go)
    os.mkfifo(done)
    job = program(project, f"cat {go}; echo late > README.md; echo > {done}")
    assert ran(project, f"{job} >/dev/null 2>&1 &").body == {}
    go.write_text("")
    done.read_text()
    ran(project, "phaselock slice done")
    assert "README.md" in project.last.stdout
    assert project.state == "in_review"
    project.put("src/other.py", "later = 1\n")
    assert project.json("review")["outside"] == ["README.md", "src/other.py"]
    assert "README.md" in project.ok("review")


def library(project, folder):
    inner = Project(folder, project.home)
    inner.put("code.py", "code = 0\n")
    inner.git("init", "-q", "-b", "main")
    inner.commit()
    return inner


@pytest.fixture(params=["nested", "submodule"])
def inner(request, project):
    if request.param == "nested":
        return library(project, project.root / "lib")
    source = library(project, project.root.parent / "library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source.root, "lib")
    project.commit()
    return Project(project.root / "lib", project.home)


@pytest.mark.parametrize("before", ["code = 0\n", "uncommitted = 1\n"])
@pytest.mark.parametrize("then", ["true", "git -C lib commit -qam Work"])
def test_a_change_in_an_inner_repository_is_held_and_restored(project, inner, before, then):
    inner.put("code.py", before)
    assert ran(project, python("print(1)")).body == {}
    ran(project, f"{writing('lib/code.py')}; {then}")
    assert held(project) == ["lib/code.py"]
    ran(project, "phaselock restore")
    assert inner.read("code.py") == before


def test_an_inner_repository_follows_the_slice_and_its_own_ignore_file(project, inner):
    inner.put(".gitignore", "*.out\n")
    assert "lib/code.py" in project.shell("cd lib && echo x >> code.py").denial
    assert ran(project, f"{writing('lib/a.out')}; echo x > lib/b.out").body == {}
    project.open({"lib": ["lib/code.py"]})
    ran(project, writing("lib/code.py"))
    assert held(project) == []


def test_a_new_repository_inside_the_project_is_held(project):
    source = library(project, project.root.parent / "library")
    assert ran(project, f"git clone -q {source.root} build/lib").body == {}
    ran(project, f"git clone -q {source.root} lib")
    assert any(path.startswith("lib") for path in held(project))
    assert project.person("restore").returncode == 0
    assert not (project.root / "lib/code.py").exists()


def test_a_guarded_inner_project_keeps_its_own_gate(project):
    inner = Project(project.root / "lib", project.home).create({"code.py": "code = 0\n", "more.py": ""})
    inner.open({"code": ["code.py"]})
    assert "hold" not in ran(project, writing("lib/code.py")).context
    assert "more.py" in ran(project, writing("lib/more.py")).context


def test_a_script_aimed_at_another_work_tree_is_held_there(project):
    other = Project(project.root.parent / "second", project.home)
    project.git("worktree", "add", "-q", other.root)
    project.open({"cart": ["src/cart.py"]})
    assert "src/cart.py" in ran(project, writing(other.root / "src/cart.py")).context
    assert (held(project), held(other)) == ([], ["src/cart.py"])


@pytest.mark.parametrize(
    ("change", "path"),
    [
        (f"echo '{{}}' > {SETTINGS}", SETTINGS),
        (f"rm {SETTINGS}", SETTINGS),
        ("""echo '{"disableAllHooks": true}' > .claude/settings.local.json""", ".claude/settings.local.json"),
        ("echo '# more' >> .phaselock/config.toml", ".phaselock/config.toml"),
        ("rm .phaselock/config.toml", ".phaselock/config.toml"),
        ("mkdir -p .phaselock/rules; echo '# Rule' > .phaselock/rules/new.md", ".phaselock/rules/new.md"),
        ("rm -r .phaselock/gates", ".phaselock/gates/cart/"),
        ("mkdir -p .git/hooks; echo true > .git/hooks/pre-commit", ".git/hooks/pre-commit"),
        ("git config core.hooksPath .husky", ".git/config"),
        ("mkdir -p .git/info; echo notes >> .git/info/exclude", ".git/info/exclude"),
    ],
)
def test_a_protected_file_changed_by_a_script_shuts_the_gate_until_restored(project, change, path):
    project.open({"cart": ["src/cart.py"]})
    assert path in ran(project, program(project, change)).context
    assert project.denial("src/cart.py")
    assert project.shell(python("print(1)")).denial
    assert ran(project, "cat src/cart.py").denial is None
    done = project.person("restore")
    assert done.returncode == 0, done.stdout
    assert project.denial("src/cart.py") is None


@pytest.mark.parametrize("folder", [".phaselock", ".phaselock/local"])
def test_a_script_that_removes_the_records_leaves_the_gate_shut(project, folder):
    project.open({"cart": ["src/cart.py"]})
    assert ".phaselock" in ran(project, program(project, f"rm -r {folder}")).context
    assert project.denial("src/cart.py")


@pytest.mark.parametrize("path", [SETTINGS, ".claude/settings.local.json", "../home/.claude/settings.json"])
@pytest.mark.parametrize(
    ("keys", "counts"),
    [({"permissions": {"allow": ["Bash(make:*)"]}, "model": "any"}, False), ({"disableAllHooks": True}, True)],
)
def test_in_the_hosts_settings_only_keys_that_affect_hooks_count(project, path, keys, counts):
    settings = json.loads(project.read(path)) if path == SETTINGS else {}
    text = json.dumps(settings | keys, sort_keys=True)
    reply = project.tool("Bash", {"command": "make"}, lambda: project.put(path, text))
    assert (bool(reply.body), bool(held(project))) == (counts, counts)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True),
    ],
    ids=["bom", "crlf", "reordered"],
)
def test_settings_saved_in_another_form_raise_nothing(project, save):
    text = save(project.read(SETTINGS))
    assert project.tool("Bash", {"command": "make"}, lambda: project.put(SETTINGS, text)).body == {}
