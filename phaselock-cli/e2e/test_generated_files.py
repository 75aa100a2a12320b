"""What Phaselock writes into a project passes its formatter, and reaches git."""

import json

import pytest

HOSTS = [
    word
    for host in ("claude", "cursor", "codex", "gemini", "copilot", "windsurf", "opencode")
    for word in ("--host", host)
]
SETTINGS = ".claude/settings.json"
OWN_HOOKS = {"hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}}
OWN_STYLE = {"useTabs": True, "tabWidth": 4, "singleQuote": True, "proseWrap": "always"}


@pytest.mark.parametrize("pack", ["general", "magento2"])
@pytest.mark.parametrize("style", [None, OWN_STYLE], ids=["default", "own-style"])
def test_init_and_plan_new_pass_prettier(blank, pack, style):
    blank.put(SETTINGS, json.dumps(OWN_HOOKS))
    if style:
        blank.put(".prettierrc", json.dumps(style))
    blank.execute("prettier", "--write", ".")
    before = blank.read(SETTINGS)
    project = blank.create({"untidy.js": "let a={}"}, *HOSTS, "--pack", pack, "--no-model")
    for tier in ("patch", "standard", "complex"):
        project.ok("plan", "new", tier, "--tier", tier)
    assert project.execute("prettier", "--list-different", ".").stdout.split() == ["untidy.js"]

    project.ok("uninstall")
    assert project.read(SETTINGS) == before
    assert not list(project.root.glob(".phaselock/config*"))


@pytest.mark.parametrize("ignores", ["/*\n!/.gitignore\n", "*\n!.gitignore\n", ".claude/\n", "*.approved\n", "*.md\n"])
def test_the_advice_about_ignored_files_works(blank, ignores):
    project = blank.create({".gitignore": ignores})
    advice = project.ok("init", "--host", "claude", "--no-packs", "--no-model")
    lines = [line.strip() for line in advice.splitlines() if line.strip().startswith(("!/", "/"))]
    assert lines[-1] in project.run("doctor").stdout

    project.put(".gitignore", ignores + "\n".join(lines) + "\n")
    project.put(".claude/settings.local.json", "{}")
    assert "git ignores" not in project.run("doctor").stdout
    project.open({"cart": ["a.py"]})
    project.commit()
    tracked = set(project.git("ls-files").split())
    own = {".phaselock/config.toml", ".phaselock/plans/cart.md", ".phaselock/gates/cart/plan.approved"}
    assert tracked >= {SETTINGS, *own}
    assert not any(path.startswith(".phaselock/local/") for path in tracked)
    assert (".claude/settings.local.json" in tracked) == ignores.startswith("*.")
