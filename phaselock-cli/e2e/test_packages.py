"""Each package, installed by its real tool with no Rust on PATH, and the plugin in real Claude Code."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from harness import BINARY, TOOLS, WORKSPACE
from test_clients import SHOP, guard, news, requests, write
from test_install import INIT, MACHINE, SETTINGS, put_impostor, try_write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    binary = folder / MACHINE / "phaselock"
    binary.parent.mkdir()
    subprocess.run(["strip", "-o", binary, BINARY], check=True)
    subprocess.run([sys.executable, WORKSPACE / "phaselock-cli/packaging/pack.py", folder / "out", binary], check=True)
    return folder / "out"


@pytest.fixture
def newcomer(blank):
    """A repository on a machine with neither Rust nor Phaselock."""
    unwanted = ("cargo", "rustc", "phaselock")
    folders = [it for it in os.environ["PATH"].split(":") if not any(shutil.which(name, path=it) for name in unwanted)]
    blank.env["PATH"] = ":".join([str(blank.home / ".local/bin"), *folders])
    blank.put("src/cart.py", "total = 0\n")
    blank.put(".gitignore", "node_modules/\nvendor/\n.venv/\n")
    blank.git("init", "-q", "-b", "main")
    return blank


def succeed(project, *words):
    done = project.execute(*words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def by_npm(project, release):
    project.put("package.json", "{}")
    succeed(project, "npm", "install", "--offline", "--save-dev", "--ignore-scripts", *release.glob("*.tgz"))
    return "node_modules/.bin/phaselock"


def by_pip(project, release):
    succeed(project, sys.executable, "-m", "venv", ".venv")
    succeed(project, ".venv/bin/pip", "install", "--no-index", "--find-links", release, "phaselock-cli")
    return ".venv/bin/phaselock"


def by_composer(project, release):
    project.put("composer.json", json.dumps({"repositories": [{"type": "composer", "url": release.as_uri()}]}))
    project.env["COMPOSER_DISABLE_NETWORK"] = "1"
    succeed(project, "composer", "config", "repo.packagist", "false")
    succeed(project, "composer", "require", "--dev", "--no-interaction", "--no-audit", "phaselock/phaselock")
    return "vendor/bin/phaselock"


def by_script(project, release):
    succeed(project, "sh", release / "install.sh", "--from", release.as_uri())
    return "phaselock"


@pytest.mark.parametrize("install", [by_npm, by_pip, by_composer, by_script])
def test_a_package_gets_from_init_to_a_denied_write(newcomer, release, install):
    command = install(newcomer, release)
    succeed(newcomer, command, *INIT)
    newcomer.commit()
    assert newcomer.execute(command, "no-such-command").returncode == 2
    assert "denied a sample write" in newcomer.execute(command, "doctor").stdout
    assert newcomer.shell(f"{command} approve").denial
    assert not newcomer.shell(f"{command} plan new discount").denial and newcomer.last.returncode == 0
    assert newcomer.state != "held"

    for interpreter in ("node", "php", "python", "python3"):
        put_impostor(newcomer.home / ".local/bin" / interpreter)
    newcomer.env["PATH"] = f"{newcomer.root}/node_modules/.bin:{newcomer.root}/vendor/bin:{newcomer.env['PATH']}"
    assert "Phaselock rule" in try_write(newcomer)
    # A teammate installs the packages, and never runs `init`.
    shutil.rmtree(newcomer.home / "phaselock")
    assert "Phaselock rule" in try_write(newcomer)


def test_the_script_installs_nothing_that_fails_its_checksum(newcomer, release, tmp_path):
    shutil.copy(release / "SHA256SUMS", tmp_path)
    (tmp_path / f"phaselock-{MACHINE}.tar.gz").write_text("cut short")
    done = newcomer.execute("sh", release / "install.sh", "--from", tmp_path)
    assert done.returncode == 1 and "SHA-256" in done.stderr and not (newcomer.home / ".local/bin").exists()


@pytest.mark.parametrize("has_project_hooks", [False, True])
def test_claude_code_is_gated_by_the_plugin_and_hears_things_once(blank, has_project_hooks):
    project = guard(blank, "claude")
    if not has_project_hooks:
        shutil.rmtree((project.root / SETTINGS).parent)
        project.commit()
    plugin = WORKSPACE / "phaselock-cli/packaging/claude-plugin"
    status = {"tool": "mcp__plugin_phaselock_phaselock__status", "input": {}}
    flags = ("--plugin-dir", plugin, "--allowedTools", status["tool"])
    prompt, denied, answered = map(news, requests(project, "claude", [write("src/cart.py"), status], *flags))
    assert prompt.count("[SHOP-001]") == 1 and "phaselock:phaselock" in prompt
    assert denied.count("Phaselock rule") == 1 and project.read("src/cart.py") == SHOP["src/cart.py"]
    assert "locked" in answered.lower()


def test_claude_code_accepts_the_marketplace(blank):
    blank.root.mkdir()
    blank.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    claude = ("unshare", "-rn", TOOLS / "node/node_modules/.bin/claude", "plugin")
    succeed(blank, *claude, "marketplace", "add", WORKSPACE)
    succeed(blank, *claude, "install", "phaselock@phaselock")
    assert "enabled" in succeed(blank, *claude, "list")
