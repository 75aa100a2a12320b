"""Each host's installed command, started as that host starts it, in a POSIX shell and in PowerShell."""

import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import FILES
from harness import BINARY
from powershell import PWSH, PWSH_ENV
from test_setup import HOSTS, QUIET, hooks_of, sample

SHELLS = {"claude": "sh", "devin": "sh"}
# Codex reads through its shell tool, which needs the binary.
READERS = {
    "claude": ["Read", "Grep", "Glob"],
    "codex": ["view_image"],
    "copilot": ["view", "rg", "glob", "list_dir", "file_search"],
    "cursor": ["Read", "Grep", "List"],
    "devin": ["read", "grep", "find_file_by_name"],
    "gemini": ["read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content"],
}
DAMAGE = {
    "missing": None,
    "empty": lambda: b"",
    "cut-short": lambda: head_of(BINARY),
    "zeros": lambda: bytes(4096),
    "rubbish": lambda: b"<html>(not found\n",
}


def head_of(file):
    with file.open("rb") as opened:
        return opened.read(100_000)


def install(blank, host, language, damage=None):
    """A guarded project whose PATH holds only what the hook needs, and this binary or a damaged one."""
    project = blank.create(FILES, "--host", host, *QUIET)
    folder = project.home / "a folder"
    folder.mkdir()
    for program in ("sh", "bash", "grep", "git"):
        (folder / program).symlink_to(shutil.which(program))
    binary = folder / ("phaselock.exe" if language == "powershell" else "phaselock")
    if damage is None:
        binary.symlink_to(BINARY)
    elif DAMAGE[damage]:
        binary.write_bytes(DAMAGE[damage]())
        binary.chmod(0o755)
    project.env.update(PATH=str(folder), **PWSH_ENV)
    return project


def launch(project, host, language, event, payload):
    command = hooks_of(project, host)[event]["command"]
    if host == "gemini":
        command = re.sub(r"\$(?:(\w+)|\{([^}]+)\})", lambda it: project.env.get(it[1] or it[2], it[0]), command)
    if language == "posix":
        if host == "cursor":
            command, payload = f"{command} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF", ""
        return project.execute(SHELLS.get(host, "bash"), "-c", command, stdin=payload)
    if host == "cursor":
        file = project.home / "payload.json"
        file.write_text(payload)
        command, payload = f"Get-Content -LiteralPath '{file}' -Raw | & {{ $input | {command} }}", ""
    elif host == "gemini":
        command += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
    return project.execute(*PWSH, command, stdin=payload)


def try_write(project, host, language):
    _, gate, _, name = HOSTS[host]
    return launch(project, host, language, gate, sample(project, host, name))


def try_read(project, host, language, tool):
    if host == "windsurf":
        payload = {"agent_action_name": "pre_read_code", "tool_info": {"file_path": "README.md"}}
        return launch(project, host, language, "pre_read_code", json.dumps(payload))
    _, gate, _, name = HOSTS[host]
    payload = json.loads(sample(project, host, name))
    keys = ("toolName", "toolArgs") if host == "copilot" else ("tool_name", "tool_input")
    payload.update(zip(keys, (tool, {"path": "README.md"}), strict=True))
    return launch(project, host, language, gate, json.dumps(payload))


def assert_passes(done, host):
    assert (done.returncode, done.stdout) == (0, "" if host == "windsurf" else "{}\n"), done.stderr


def assert_says_how_to_install(done, host):
    if host == "copilot":
        # It loses the reason that comes with status 2.
        assert done.returncode == 0 and "cargo install" in json.loads(done.stdout)["permissionDecisionReason"]
    else:
        assert done.returncode == 2 and "cargo install" in done.stderr


def in_both_languages(quick_in_powershell):
    """PowerShell takes long to start, so most of its cases are slow tests."""
    marks = {host: [] if host in quick_in_powershell else [pytest.mark.slow] for host in HOSTS}
    cases = [pytest.param(host, "powershell", marks=marks[host]) for host in HOSTS]
    return pytest.mark.parametrize(("host", "language"), [*((host, "posix") for host in HOSTS), *cases])


@in_both_languages(["cursor", "windsurf"])
def test_a_write_is_denied_and_a_read_passes(blank, host, language):
    project = install(blank, host, language)
    done = try_write(project, host, language)
    assert done.returncode == (2 if host == "windsurf" else 0)
    assert "no-plan" in (done.stderr if host == "windsurf" else json.dumps(json.loads(done.stdout)))
    assert_passes(try_read(project, host, language, READERS.get(host, [None])[0]), host)


@in_both_languages(["copilot"])
def test_without_the_binary_reads_go_on_and_a_write_says_how_to_get_it(blank, host, language):
    project = install(blank, host, language, "missing")
    assert_says_how_to_install(try_write(project, host, language), host)
    for tool in READERS.get(host, [None])[: None if language == "posix" else 1]:
        assert_passes(try_read(project, host, language, tool), host)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("damage", ["empty", "cut-short", "zeros", "rubbish"])
def test_a_damaged_binary_stops_writes_and_nothing_else(blank, host, damage):
    project = install(blank, host, "posix", damage)
    assert_says_how_to_install(try_write(project, host, "posix"), host)
    assert_passes(try_read(project, host, "posix", READERS.get(host, [None])[0]), host)
    for event in hooks_of(project, host).keys() - {HOSTS[host][1], "pre_run_command", "pre_mcp_tool_use"}:
        assert_passes(launch(project, host, "posix", event, "{}"), host)


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["empty", "cut-short"])
def test_a_damaged_binary_in_powershell(blank, damage):
    project = install(blank, "gemini", "powershell", damage)
    assert_says_how_to_install(try_write(project, "gemini", "powershell"), "gemini")
    assert_passes(try_read(project, "gemini", "powershell", "glob"), "gemini")


def test_powershell_finds_a_local_install_and_keeps_a_name_that_is_not_ascii(blank):
    project = install(blank, "claude", "powershell", "missing")
    folder = Path(project.root, "node_modules/@phaselock/win32-x64")
    folder.mkdir(parents=True)
    (folder / "phaselock.exe").symlink_to(BINARY)
    write = project.payload("PreToolUse", tool_name="Write", tool_input={"file_path": "src/größe.py"})
    done = launch(project, "claude", "powershell", "PreToolUse", json.dumps(write, ensure_ascii=False))
    assert "src/größe.py" in done.stdout
