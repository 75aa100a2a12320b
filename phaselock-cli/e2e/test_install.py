"""Which binary a hook runs, upgrading an earlier release's files, and the least version."""

import json
import os
import re
import shutil

import pytest
from harness import BINARY, WORKSPACE

INIT = ("init", "--no-packs", "--no-model")
SETTINGS, SKILL = ".claude/settings.json", ".claude/skills/phaselock/SKILL.md"
PLUGIN = WORKSPACE / "phaselock-cli/packaging/claude-plugin"
FROZEN = json.loads((WORKSPACE / "phaselock-cli/e2e/frozen/0.1.0.json").read_text())
FIRST_SKILL = (WORKSPACE / "phaselock-core/assets/earlier/SKILL-0.1.0.md").read_text()
MACHINE = f"{os.uname().sysname}-{os.uname().machine}"
LOCAL_INSTALLS = ["node_modules/@phaselock/linux-x64", f"vendor/phaselock/phaselock/native/{MACHINE}", ".venv/bin"]


def first_settings():
    tables = [FROZEN, *(value for value in FROZEN.values() if isinstance(value, dict))]
    return next(table[f"shop/{SETTINGS}"] for table in tables if f"shop/{SETTINGS}" in table)


def gate_command(settings):
    return json.loads(settings.read_text())["hooks"]["PreToolUse"][-1]["hooks"][0]["command"]


def try_write(project, settings=None):
    """What the installed hook says to a write."""
    write = project.payload("PreToolUse", tool_name="Write", tool_input={"file_path": f"{project.root}/src/cart.py"})
    done = project.execute("sh", "-c", gate_command(settings or project.root / SETTINGS), stdin=json.dumps(write))
    return done.stdout + done.stderr


def put_impostor(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    file.write_text("#!/bin/sh\necho impostor\n")
    file.chmod(0o755)


def take_off_path(project):
    folders = project.env["PATH"].split(":")
    project.env["PATH"] = ":".join(folder for folder in folders if not shutil.which("phaselock", path=folder))


def warnings(project):
    checks = [check for check in project.json("doctor")["checks"] if check["name"] != "subfolders"]
    return {check["name"]: check["detail"] for check in checks if check["health"] != "ok"}


@pytest.mark.parametrize("folder", LOCAL_INSTALLS)
def test_a_local_install_is_found_and_swapping_it_changes_nothing(project, folder):
    take_off_path(project)
    project.put(".venv/pyvenv.cfg", "")
    (project.root / folder).mkdir(parents=True)
    shutil.copy(BINARY, project.root / folder)
    assert "no-plan" in try_write(project)
    put_impostor(project.root / folder / "phaselock")
    assert "no-plan" in try_write(project)
    kept = project.home / "phaselock/bin/phaselock"
    assert "protected" in project.denial(kept) and "protected" in project.shell(f"rm {kept}").denial
    kept.unlink()


def test_neither_a_planted_binary_nor_a_launcher_comes_before_the_one_on_path(project):
    launchers = [project.root / "node_modules/.bin", project.root / "vendor/bin", project.home / "node/bin"]
    (project.home / "node/lib/node_modules/phaselock").mkdir(parents=True)
    for folder in [*launchers, *LOCAL_INSTALLS]:
        put_impostor(project.root / folder / "phaselock")
    project.env["PATH"] = ":".join([*map(str, launchers), project.env["PATH"]])
    assert "no-plan" in try_write(project)


def test_the_plugin_runs_nothing_of_a_folders_own_and_blocks_only_guarded_projects(project):
    take_off_path(project)
    put_impostor(project.root / ".venv/bin/phaselock")
    assert "was not found" in try_write(project, PLUGIN / "hooks/hooks.json")
    shutil.rmtree(project.root / ".phaselock")
    assert try_write(project, PLUGIN / "hooks/hooks.json") == "{}\n"


def test_doctor_names_a_kept_binary_that_differs_and_init_replaces_it(project):
    kept = project.home / "phaselock/bin/phaselock"
    put_impostor(kept)
    assert "differs from this command" in project.run("doctor").stdout
    project.ok(*INIT)
    assert warnings(project).keys() == {"model"} and "no-plan" in try_write(project)
    kept.unlink()


def test_the_command_holds_no_variable_that_gemini_would_replace(project):
    command = gate_command(project.root / SETTINGS)
    plain = re.findall(r"\$(\w+)", re.sub(r"\$\{\w+-[^}]*\}", "", command))
    of_powershell = {"global", "OutputEncoding", "payload", "null", "LASTEXITCODE"}
    assert ":-" not in command and set(plain) == {"b", "d", "r", "ZSH_NAME", *of_powershell}


def test_init_upgrades_the_hooks_and_the_skill_of_the_first_release(project):
    fresh = json.loads(project.read(SETTINGS)), project.read(SKILL)
    project.put(SETTINGS, first_settings())
    project.put(SKILL, FIRST_SKILL.replace("\n", "\r\n"))
    assert warnings(project).keys() == {"model", "skill", "claude hooks"}
    project.ok(*INIT)
    assert (json.loads(project.read(SETTINGS)), project.read(SKILL)) == fresh
    assert warnings(project).keys() == {"model"}


def test_an_upgrade_keeps_what_a_team_has_edited(project):
    settings, skill = json.loads(first_settings()), FIRST_SKILL + "\nAsk Dana about billing.\n"
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 90
    settings["hooks"]["SessionStart"][0]["hooks"][0]["command"] += " ; ./greet"
    project.put(SETTINGS, json.dumps(settings))
    project.put(SKILL, skill)
    said = project.ok(*INIT)
    assert "edited hook" in said and SKILL in said and project.read(SKILL) == skill
    hooks = json.loads(project.read(SETTINGS))["hooks"]
    assert hooks["SessionStart"] == settings["hooks"]["SessionStart"]
    (gate,) = hooks["PreToolUse"][0]["hooks"]
    assert gate["timeout"] == 90 and "node_modules" in gate["command"]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('min_version = "0.1"', "no-plan"),
        ('min_version = "0.100.0"', "needs Phaselock 0.100.0 or later"),
        ('min_version = "99"\nlater_key = 1', "needs Phaselock 99 or later"),
        ('min_version = "^1.2"', "a version such as"),
    ],
)
def test_the_least_version(project, lines, said):
    config = project.read(".phaselock/config.toml")
    assert "min_version" not in config
    project.put(".phaselock/config.toml", f"{lines}\n{config}")
    assert said in project.denial("src/cart.py")


def test_the_plugin_holds_what_init_writes(project):
    project.ok(*INIT, "--user")
    written = {"hooks/hooks.json": project.home / SETTINGS, "skills/phaselock/SKILL.md": project.root / SKILL}
    for name, source in written.items():
        if os.environ.get("UPDATE_SNAPSHOTS"):
            (PLUGIN / name).write_text(source.read_text())
        assert (PLUGIN / name).read_text() == source.read_text()
    version = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"]
    assert project.ok("--version").split() == ["phaselock", version]
