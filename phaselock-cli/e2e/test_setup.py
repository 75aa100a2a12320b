"""`init` and `uninstall`, in each host's settings."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from conftest import FILES
from harness import BINARY

QUIET = ("--no-packs", "--no-model")
GROUP = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./audit.sh"}]}
# The settings file, the event before a write, a hook of the user's own, and a sample write.
HOSTS = {
    "claude": (".claude/settings.json", "PreToolUse", GROUP, "PreToolUse-Write"),
    "codex": (".codex/hooks.json", "PreToolUse", GROUP, "PreToolUse-apply_patch"),
    "copilot": (".github/hooks/phaselock.json", "preToolUse", GROUP["hooks"][0], "preToolUse-create"),
    "cursor": (".cursor/hooks.json", "preToolUse", {"command": "./audit.sh"}, "preToolUse-Write"),
    "devin": (".devin/hooks.v1.json", "PreToolUse", GROUP, "PreToolUse-write"),
    "gemini": (".gemini/settings.json", "BeforeTool", GROUP, "BeforeTool-write_file"),
    "windsurf": (".windsurf/hooks.json", "pre_write_code", {"command": "./audit.sh"}, "pre_write_code-create"),
}
USER_FILES = {
    **{host: HOSTS[host][0] for host in ("claude", "codex", "cursor", "gemini")},
    "copilot": ".copilot/hooks/phaselock.json",
    "windsurf": ".codeium/windsurf/hooks.json",
}
LAYOUTS = {
    "spaces": lambda settings: json.dumps(settings, indent=2) + "\n",
    "tabs-crlf-bom": lambda settings: "\ufeff" + json.dumps(settings, indent="\t").replace("\n", "\r\n"),
    "comments": lambda settings: "// Ours\n" + json.dumps(settings, indent=4).replace("\n", " // why\n", 3) + "\n",
    "one-line": json.dumps,
}


@pytest.fixture
def repository(blank):
    """Not guarded yet."""
    for path, content in FILES.items():
        blank.put(path, content)
    blank.git("init", "-q", "-b", "main")
    blank.commit()
    return blank


def own_settings(host):
    _, event, entry, _ = HOSTS[host]
    version = {"version": 1} if host in ("cursor", "copilot") else {}
    return {event: [entry]} if host == "devin" else {**version, "zoom": 1, "hooks": {event: [entry]}, "ask": "é"}


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    found = {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
    return {path: content for path, content in found.items() if not path.startswith((".git/", ".phaselock/local/"))}


def wired(project):
    return {host for host, (file, *_) in HOSTS.items() if b"phaselock hook" in files_in(project.root).get(file, b"")}


def hooks_of(project, host):
    """Each event's last hook."""
    settings = json.loads(project.read(HOSTS[host][0]))
    return {event: entries[-1].get("hooks", entries)[-1] for event, entries in settings.get("hooks", settings).items()}


def sample(project, host, name):
    text = (Path(__file__).parent / "payloads" / host / f"{name}.json").read_text()
    return json.dumps(json.loads(text.replace("/home/dev/shop", str(project.root))))


@pytest.mark.parametrize(
    ("signs", "hosts"),
    [
        ([], {"claude"}),
        ([".cursor/rules/style.mdc"], {"cursor"}),
        (["GEMINI.md", "CLAUDE.md"], {"gemini", "claude"}),
        ([".codex/config.toml", ".github/workflows/ci.yml"], {"codex"}),
        ([".github/copilot-instructions.md"], {"copilot"}),
        ([".windsurf/rules/style.md"], {"windsurf", "devin"}),
        ([".devin/rules/style.md"], {"devin"}),
    ],
)
def test_init_detects_the_hosts_in_use_and_a_second_run_changes_nothing(repository, signs, hosts):
    for sign in signs:
        repository.put(sign, "\n")
    assert set(re.findall(r"Host: (\w+)", repository.ok("init", *QUIET))) == wired(repository) == hosts
    before = files_in(repository.root)
    assert "No file needs to change" in repository.ok("init", *QUIET)
    assert files_in(repository.root) == before


@pytest.mark.parametrize("host", HOSTS)
def test_init_keeps_other_hooks_comments_and_order(repository, host):
    file, event, entry, _ = HOSTS[host]
    repository.put(file, LAYOUTS["comments"](own_settings(host)))
    repository.ok("init", "--host", host, *QUIET)
    text = repository.read(file)
    assert text.startswith("// Ours\n") and text.count("// why") == 3
    merged = json.loads(re.sub("// .*", "", text))
    assert list(merged)[: len(own_settings(host))] == list(own_settings(host))
    theirs, ours = merged.get("hooks", merged)[event]
    assert theirs == entry and f"phaselock hook {host}" in json.dumps(ours)
    repository.ok("init", "--host", host, *QUIET)
    assert repository.read(file) == text


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("per_user_folder", ["kept", "gone"])
def test_uninstall_leaves_every_hosts_settings_byte_for_byte(repository, layout, per_user_folder):
    for host, (file, *_) in HOSTS.items():
        repository.put(file, LAYOUTS[layout](own_settings(host)))
    before = files_in(repository.root)
    repository.ok("init", *QUIET)
    assert wired(repository) == set(HOSTS)
    if per_user_folder == "gone":
        shutil.rmtree(repository.home / "phaselock")
    repository.ok("uninstall")
    after = files_in(repository.root)
    if (layout, per_user_folder) == ("one-line", "gone"):
        # Adding to a one-line list breaks its lines, and only the per-user folder knows the original.
        before, after = ({path: re.sub(rb"\s", b"", text) for path, text in files.items()} for files in (before, after))
    assert after == before


def test_uninstall_leaves_no_file_or_folder_that_init_made(repository):
    before = sorted(repository.root.iterdir())
    repository.ok("init", *(f"--host={host}" for host in HOSTS), *QUIET)
    repository.ok("uninstall")
    assert sorted(repository.root.iterdir()) == before


def test_uninstall_keeps_later_edits_rules_and_plans(project):
    settings = json.loads(project.read(".claude/settings.json"))
    settings["hooks"]["PreToolUse"].append(GROUP)
    project.put(".claude/settings.json", json.dumps({**settings, "model": "opus"}, indent=2))
    project.put(".phaselock/rules/ours.md", "---\nid: OURS-1\n---\n# Ours\nKeep it.\n")
    project.open({"one": ["src/cart.py"]})
    assert "remove" in project.ok("uninstall", "--dry-run") and wired(project) == {"claude"}
    project.ok("uninstall")
    assert json.loads(project.read(".claude/settings.json")) == {"hooks": {"PreToolUse": [GROUP]}, "model": "opus"}
    assert {".phaselock/rules/ours.md", ".phaselock/plans/cart.md"} <= files_in(project.root).keys()
    assert project.denial("src/other.py") is None


def test_a_dry_run_names_the_files_and_writes_nothing(repository):
    repository.put(".claude/settings.json", "{}")
    before = sorted(repository.root.parent.rglob("*")), files_in(repository.root)
    shown = repository.ok("init", "--dry-run")
    assert re.search(r"update +\.claude/settings\.json", shown) and re.search(r"create +\.phaselock/config", shown)
    assert (sorted(repository.root.parent.rglob("*")), files_in(repository.root)) == before


@pytest.mark.parametrize(("answer", "hosts"), [("n\n", set()), ("y\nn\n", {"claude"})])
def test_at_a_terminal_init_shows_the_changes_and_asks(repository, answer, hosts):
    assert ".claude/settings.json" in repository.person("init", *QUIET, answer=answer).stdout
    assert wired(repository) == hosts


@pytest.mark.parametrize(
    "content", [b'{"hooks": {', b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": {}}}', b'{"a": "\xe9"}', b"{} {}"]
)
def test_settings_that_cannot_be_parsed_are_named_and_left_alone(repository, content):
    repository.put(".claude/settings.json", content)
    done = repository.run("init", "--host=claude", "--host=codex", *QUIET)
    assert done.returncode == 1 and ".claude/settings.json" in done.stderr
    assert files_in(repository.root)[".claude/settings.json"] == content
    assert wired(repository) == {"codex"}


def test_linked_and_private_settings_stay_so(repository):
    real, link = repository.home / "dotfiles.json", repository.home / ".claude/settings.json"
    real.write_text('{"env": {}}\n')
    real.chmod(0o600)
    link.parent.mkdir()
    link.symlink_to(real)
    for command, is_wired in [(("init", "--user", *QUIET), True), (("uninstall", "--user"), False)]:
        repository.ok(*command)
        assert ("phaselock hook" in real.read_text()) == is_wired
        assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("host", "file"), USER_FILES.items())
def test_a_user_level_install_goes_to_the_home_folder_and_comes_out_again(repository, host, file):
    settings, before = repository.home / file, LAYOUTS["spaces"](own_settings(host))
    settings.parent.mkdir(parents=True)
    settings.write_text(before)
    repository.ok("init", "--user", "--host", host, *QUIET)
    assert f"phaselock hook {host}" in settings.read_text() and host not in wired(repository)
    repository.ok("uninstall", "--user")
    assert settings.read_text() == before


def test_init_says_what_the_person_must_still_do(repository):
    said = repository.ok("init", "--host=codex", *QUIET)
    assert "trust" in said and "/hooks" in said and "init --user" in said


def test_the_gate_fails_closed_where_the_host_has_a_switch(repository):
    repository.ok("init", "--host=claude", "--host=codex", "--host=cursor", *QUIET)
    assert hooks_of(repository, "claude")["PreToolUse"]["onFailure"] == "block"
    assert hooks_of(repository, "codex")["PreToolUse"]["onFailure"] == "block"
    assert hooks_of(repository, "cursor")["preToolUse"]["failClosed"] is True


@pytest.mark.parametrize("host", ["cursor", "windsurf"])
def test_a_host_that_may_drop_context_gets_a_rule_file(repository, host):
    repository.ok("init", "--host", host, *QUIET)
    (rule,) = repository.root.glob(f".{host}/rules/phaselock.*")
    assert "phaselock rules search" in rule.read_text()


def test_cascade_is_wired_in_the_file_that_replaces_its_own(repository):
    repository.put(".devin/hooks.json", json.dumps(own_settings("windsurf")))
    repository.ok("init", "--host=windsurf", *QUIET)
    assert "phaselock hook windsurf" in repository.read(".devin/hooks.json")


@pytest.mark.parametrize(("answer", "is_added"), [("y\ny\n", True), ("y\n\n", False)])
def test_init_offers_the_hooks_that_guard_a_subfolder_and_doctor_misses_them(repository, answer, is_added):
    assert "subfolder" in repository.person("init", *QUIET, answer=answer).stdout
    assert (repository.home / ".claude/settings.json").exists() == is_added and wired(repository) == {"claude"}
    said = repository.ok("doctor")
    assert ("subfolder" in said) != is_added and "registered twice" not in said


def test_the_plugin_guards_subfolders_too(project):
    (project.home / ".claude").mkdir()
    (project.home / ".claude/settings.json").write_text('{"enabledPlugins": {"phaselock@phaselock": true}}')
    assert "subfolder" not in project.ok("doctor")


def test_a_stray_file_named_codex_is_no_sign_of_codex(repository):
    repository.put(".codex", "")
    repository.ok("init", *QUIET)
    repository.ok("doctor")
    assert wired(repository) == {"claude"}
    done = repository.run("init", "--host=codex", *QUIET)
    assert done.returncode == 1 and ".codex is a file" in done.stderr


@pytest.mark.parametrize("folder", [".claude/skills", ".agents/skills"])
def test_the_skill_is_valid_and_names_only_real_commands(project, folder):
    start, front, body = project.read(f"{folder}/phaselock/SKILL.md").split("---\n", 2)
    keys = yaml.safe_load(front)
    assert start == "" and keys["name"] == "phaselock" and 1 <= len(keys["description"]) <= 1024
    assert keys.keys() <= {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
    assert len(body.splitlines()) < 500
    assert all(topic in body for topic in ("tier", "plan new", "slice done", '"findings"', "Stop"))
    for command in set(re.findall(r"`phaselock ([a-z]+(?: [a-z]+)?)", body)):
        project.ok(*command.split(), "--help")


def test_init_outside_a_repository_names_the_repair(blank):
    blank.root.mkdir()
    done = blank.run("init", *QUIET)
    assert done.returncode == 2 and "git init" in done.stderr
    assert not list(blank.root.iterdir())


@pytest.mark.parametrize("host", ["emacs", "generic"])
def test_init_refuses_a_host_that_it_cannot_wire(repository, host):
    done = repository.run("init", "--host", host, *QUIET)
    assert done.returncode == 2 and host in done.stderr
    assert not (repository.root / ".phaselock").exists()


def test_the_demo_tells_the_story_and_leaves_nothing_behind(blank):
    blank.root.mkdir()
    blank.env["TMPDIR"] = str(blank.root)
    story = blank.ok("demo")
    scenes = [r"\[SHOP-MONEY-001\]", "no-plan", r"Approve\?", "denied", '{"findings"', "in-review", "verify"]
    assert re.search(".*".join(scenes), story, re.S), story
    assert not list(blank.root.iterdir()) and not list(blank.home.iterdir())


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions_name_the_commands(project, shell):
    assert all(word in project.ok("completions", shell) for word in ("approve", "uninstall", "dry-run"))


def test_bash_completes_a_command(project):
    script = f"source <('{BINARY}' completions bash); COMP_WORDS=(phaselock doc); COMP_CWORD=1"
    done = project.execute("bash", "-c", f"{script}; _phaselock phaselock doc phaselock; echo ${{COMPREPLY[*]}}")
    assert done.stdout == "doctor\n"
