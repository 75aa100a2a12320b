"""OpenCode's plugin file: setting it up, protecting it, and what it does without a working binary."""

import json
import shutil

import pytest
from conftest import FILES

PLUGIN = ".opencode/plugins/phaselock.js"
SET_UP = ("--host=opencode", "--no-packs", "--no-model")
CALLER = """
const { Phaselock } = await import("./plugin.mjs");
const hooks = await Phaselock({ directory: process.cwd() });
const said = [];
for (const [tool, filePath] of JSON.parse(process.argv[2])) {
  const call = hooks["tool.execute.before"]({ tool, sessionID: "s", callID: "c" }, { args: { filePath } });
  said.push(await call.then(() => "passed", (error) => error.message));
}
console.log(JSON.stringify(said));
"""
NODE = shutil.which("node")


@pytest.fixture
def guarded(blank):
    return blank.create(FILES, *SET_UP)


def verdicts(project, *calls):
    (project.home / "plugin.mjs").write_text(project.read(PLUGIN))
    (project.home / "caller.mjs").write_text(CALLER)
    done = project.execute(NODE, project.home / "caller.mjs", json.dumps(calls))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_settings_and_plugins_are_protected(guarded):
    paths = [PLUGIN, ".opencode/plugin/a.ts", ".opencode/tools/a.js", "opencode.json", ".opencode/opencode.jsonc"]
    paths.append(str(guarded.home / ".config/opencode/plugins/a.js"))
    for path, said in zip(paths, verdicts(guarded, *(("write", path) for path in paths)), strict=True):
        assert "Phaselock rule protected" in said, path


@pytest.mark.parametrize("binary", [None, "", "#!/bin/sh\nexit 1\n", "#!/bin/sh\necho nonsense\n"])
def test_without_a_working_binary_only_reads_go_on(guarded, binary):
    folder = guarded.home / "elsewhere/bin"
    folder.mkdir(parents=True)
    guarded.env.update(PATH=str(folder), PHASELOCK_HOME=str(folder.parent))
    if binary is not None:
        (folder / "phaselock").write_text(binary)
        (folder / "phaselock").chmod(0o755)
    read, *others = verdicts(guarded, *((tool, "src/cart.py") for tool in ("read", "write", "bash")))
    assert read == "passed"
    assert all("guarded by Phaselock" in said for said in others)


def test_init_keeps_a_reformatted_plugin_and_replaces_an_edited_one(guarded):
    written = guarded.read(PLUGIN)
    reformatted = written.replace('"', "'").replace("  ", "\t")
    guarded.put(PLUGIN, reformatted)
    guarded.ok("init", *SET_UP)
    assert guarded.read(PLUGIN) == reformatted

    guarded.put(PLUGIN, written.replace("reply.deny", "false"))
    assert "is edited" in guarded.run("doctor").stdout
    guarded.ok("init", *SET_UP)
    assert guarded.read(PLUGIN) == written
