"""`doctor` finds each fault of an installation, and its repair works."""

import json
import os
import shutil

import pytest
from conftest import FILES
from harness import BINARY

HOSTS = ["claude", "codex", "copilot", "cursor", "devin", "gemini", "opencode", "windsurf"]
INIT = ("init", "--no-packs", "--no-model")
SETTINGS = ".claude/settings.json"


def complaints(project):
    """All but the missing model and user-level hooks, which most of these projects lack."""
    done = project.run("doctor", "--json")
    checks = json.loads(done.stdout)["checks"]
    assert done.returncode == any(check["health"] == "failure" for check in checks)
    found = [f"{check['health']} {check['name']}: {check['detail']}" for check in checks if check["health"] != "ok"]
    return "\n".join(line for line in found if not line.startswith(("warning model", "warning subfolders")))


def test_a_sound_installation_passes_every_check(blank, with_model):
    project = blank.create({**FILES, "ruff.toml": ""}, *(f"--host={host}" for host in HOSTS))
    project.ok("init", "--user", "--host=claude")

    checks = {check["name"]: check["health"] for check in project.json("doctor")["checks"]}
    assert set(checks.values()) == {"ok"}
    assert {"config", "model", "index", "ruff", "keys", *(f"{host} hooks" for host in HOSTS)} <= checks.keys()
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "spoil", [lambda text: text.replace("{", '{"model": "opus" ', 1), lambda text: text.encode("utf-16")]
)
def test_settings_that_the_host_cannot_read(project, spoil):
    project.put(SETTINGS, spoil((project.root / SETTINGS).read_text()))
    assert f"failure claude hooks: {SETTINGS} is not valid JSON" in complaints(project)
    done = project.person("uninstall")
    assert "remove Phaselock's hooks from it yourself" in done.stdout + done.stderr


def test_a_binary_that_the_hooks_cannot_find(project):
    folders = project.env["PATH"].split(os.pathsep)
    project.env["PATH"] = os.pathsep.join(path for path in folders if not shutil.which(BINARY.name, path=path))
    assert "failure claude hooks" in complaints(project) and "PATH" in complaints(project)


def drop_event(settings):
    del settings["hooks"]["PostToolUse"]


def drop_all(settings):
    del settings["hooks"]


@pytest.mark.parametrize("damage", [drop_event, drop_all])
def test_missing_hooks_are_repaired_by_init(project, damage):
    settings = json.loads(project.read(SETTINGS))
    damage(settings)
    project.put(SETTINGS, json.dumps(settings))
    assert "failure" in complaints(project) and "phaselock init" in complaints(project)
    project.ok(*INIT)
    assert complaints(project) == ""


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("hook claude", "hook clod", "no verdict"),
        ("hook claude", "hook gemini", "no verdict"),
        ("hook claude", "hook windsurf", "no verdict"),
        ('"matcher": "*"', '"matcher": "Read"', "matcher"),
        ("{", '{"disableAllHooks": true,', "switches all hooks off"),
        ("{", "{{", "not valid JSON"),
    ],
)
def test_hooks_that_would_not_stop_a_write(project, old, new, named):
    project.put(SETTINGS, project.read(SETTINGS).replace(old, new, 1 if old == "{" else -1))
    assert "failure" in complaints(project) and named in complaints(project)


def test_double_registration(blank):
    project = blank.create(FILES, "--host=claude", "--host=gemini", *INIT[1:])
    project.ok(*INIT, "--user", "--host=claude")
    assert complaints(project) == ""
    project.ok(*INIT, "--user", "--host=gemini")
    assert "twice" in complaints(project) and "uninstall --user" in complaints(project)
    project.ok("uninstall", "--user")
    assert complaints(project) == ""


def test_an_unguarded_worktree(project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "guarded"))
    assert complaints(project) == ""
    project.git("worktree", "add", "-q", str(tmp_path / "bare"))
    (tmp_path / "bare" / SETTINGS).unlink()
    assert f"failure worktree: {tmp_path / 'bare'}" in complaints(project)
    project.git("rm", "-q", SETTINGS)
    project.ok(*INIT, "--user", "--host=claude")
    assert "unguarded" not in complaints(project)


def test_a_missing_or_damaged_model(project, packed_model):
    (model,) = (check for check in project.json("doctor")["checks"] if check["name"] == "model")
    assert model["health"] == "warning" and "phaselock init" in model["detail"]
    content = bytearray(packed_model.read_bytes())
    content[len(content) // 2] ^= 0xFF
    (project.home / "phaselock" / packed_model.name).write_bytes(content)
    assert "failure model" in complaints(project) and "phaselock init" in complaints(project)


def test_a_damaged_index(project):
    project.put(".phaselock/local/index.writ", "rubbish")
    assert "phaselock rules index" in complaints(project)
    project.ok("rules", "index")
    assert complaints(project) == ""


def test_a_linter_that_does_not_run(project):
    project.put("ruff.toml", "[lint\n")
    assert "failure ruff" in complaints(project) and "linters.ruff" in complaints(project)


def test_a_damaged_key(project):
    project.open({"one": ["src/cart.py"]})
    (project.home / "phaselock/keys/approval").write_text("rubbish")
    assert "failure keys" in complaints(project) and "remove it" in complaints(project)


def test_a_broken_config(project):
    project.configure("[rules")
    assert "failure config" in complaints(project) and "config.toml" in complaints(project)


def test_a_git_that_is_too_old(project):
    git = project.home / "bin/git"
    git.parent.mkdir()
    real = shutil.which("git")
    git.write_text(f'#!/bin/sh\n[ "$2" = version ] && echo git version 2.25.1 || exec {real} "$@"\n')
    git.chmod(0o755)
    project.env["PATH"] = f"{git.parent}:{project.env['PATH']}"
    assert complaints(project) == "failure git: git version 2.25.1 is too old; install git 2.30 or later"


@pytest.mark.parametrize(("bits", "is_named"), [(384, False), (521, True)])
def test_a_signer_whose_key_cannot_be_verified(project, bits, is_named):
    key = project.home / "key"
    project.execute("ssh-keygen", "-q", "-t", "ecdsa", "-b", bits, "-N", "", "-C", "dana", "-f", key)
    project.put(".phaselock/signers", key.with_suffix(".pub").read_text())
    assert (f"dana's key of type ecdsa-sha2-nistp{bits}" in complaints(project)) == is_named


def test_the_command_is_tried_as_cursor_runs_it(blank):
    project = blank.create(FILES, "--host=cursor", *INIT[1:])
    settings = json.loads(project.read(".cursor/hooks.json"))
    settings["hooks"]["preToolUse"][0]["command"] = "phaselock hook cursor; true"
    project.put(".cursor/hooks.json", json.dumps(settings))
    assert "failure cursor hooks" in complaints(project)


def test_a_typescript_config_in_commonjs_turns_eslint_on(project):
    project.put("app.js", "let total = 0;\n")
    assert "eslint" not in project.run("doctor").stdout
    project.put("eslint.config.cts", "module.exports = [];\n")
    assert "eslint" in project.run("doctor").stdout
