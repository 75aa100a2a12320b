"""PHP in a container, and Magento's everyday commands. The container tools are stand-ins."""

import json
import shutil

import pytest
from linting import hide_linters, lint, outcome, places, program, slice_done

RULESET = '<ruleset name="shop"><rule ref="Generic.PHP.ForbiddenFunctions"/></ruleset>'
COMPOSE = """services:
  nginx: {image: nginx, volumes: &code ["./:/srv/shop:cached"]}
  php: {image: "php:8.3-fpm", volumes: *code}
"""
# For each tool: the file that shows it, its wrapper, the shared folder, and its path inside.
TOOLS = {
    "DDEV": ({".ddev/config.yaml": "type: magento2\n"}, "ddev exec", "", "/var/www/html"),
    "Warden": ({".env": "WARDEN_ENV_NAME=shop\r\n"}, "warden env exec -T php-fpm", "", "/var/www/html"),
    "docker-magento": ({"bin/clinotty": ""}, "bin/clinotty", "src/", "/var/www/html"),
    "Compose": ({"compose.yaml": COMPOSE}, "docker compose exec -T php", "", "/srv/shop"),
}


def shop(blank, tool, sees=None):
    """The wrapper accepts only its tool's own words, and runs the rest on the folder `sees`."""
    signs, wrapper, shared, inside = TOOLS[tool]
    files = {"composer.json": "{}", "phpcs.xml": RULESET, "vendor/a/A.php": "<?php\n", "app/Closed.php": "<?php\n"}
    project = blank.create({**signs, ".gitignore": "vendor/\n", **{shared + path: files[path] for path in files}})
    (project.root / shared / "vendor/bin").mkdir()
    (project.root / shared / "vendor/bin/phpcs").symlink_to(shutil.which("phpcs"))
    name, *words = wrapper.split()
    code = f"""import subprocess
assert args[:{len(words)}] == {words!r}
seen = {str(sees or project.root / shared)!r}
open({str(project.home / "calls")!r}, 'a').write(args[{len(words)}] + '\\n')
inner = [word.replace({inside!r}, seen) for word in args[{len(words)}:]]
done = subprocess.run(inner, cwd=seen, stdout=subprocess.PIPE, text=True)
sys.stdout.write(done.stdout.replace(seen, {inside!r}))
sys.exit(done.returncode)"""
    program(project, name if "/" in name else f"tools/{name}", code)
    project.env["PATH"] = f"{project.root / 'tools'}:{project.env['PATH']}"
    project.commit()
    return project


@pytest.mark.parametrize("tool", TOOLS)
def test_init_sets_up_the_container_and_the_gate_sees_through_it(blank, tool):
    project, (_, wrapper, shared, inside) = shop(blank, tool), TOOLS[tool]
    project.open({"cart": [f"{shared}app/Cart.php"]})
    assert places(project.write(f"{shared}app/Cart.php", "<?php\n$a = ;\n").findings) == [
        ("syntax", f"{shared}app/Cart.php", 2)
    ]
    assert not (project.home / "calls").exists()
    project.write(f"{shared}app/Cart.php", "<?php\nsizeof([]);\n")
    assert [found[1:] for found in places(slice_done(project)["findings"])] == [(f"{shared}app/Cart.php", 2)]
    for inner in ("sed -i s/a/b/ vendor/a/A.php", f"bash -c 'cd {inside}/app && echo > Closed.php'"):
        assert ".php" in project.shell(f"{wrapper} {inner}").denial
    for inner in ("touch app/Cart.php", "touch /tmp/app/Closed.php"):
        assert project.tool("Bash", {"command": f"{wrapper} {inner}"}, lambda: None).denial is None


def test_doctor_names_a_container_that_came_after_init(project):
    project.put(".ddev/config.yaml", "type: php\n")
    assert "uses DDEV, but" in project.run("doctor").stdout


def test_a_container_that_lags_gives_no_findings_on_old_content(blank, tmp_path):
    project = shop(blank, "DDEV", sees=tmp_path / "volume")
    config = project.read(".phaselock/config.toml")
    project.put(".phaselock/config.toml", config.replace('when = "slice-done"', "timeout = 1"))
    project.put("app/Cart.php", "<?php\nsizeof([]);\n")
    shutil.copytree(project.root, tmp_path / "volume", symlinks=True)
    project.put("app/Cart.php", "<?php\n")
    report = lint(project, "app/Cart.php")
    assert (report["findings"], outcome(report, "phpcs")) == ([], "failed")
    assert "file sync" in json.dumps(report["runs"])


def test_each_file_of_a_batch_gets_a_verdict(blank):
    project = shop(blank, "DDEV")
    for name in "ABC":
        project.put(f"app/{name}.php", "<?php\nfunction a() {}\n" + "function a() {}\n" * (name == "C"))
    assert places(lint(project, "app")["findings"]) == [("compile", "app/C.php", 3)]
    assert (project.home / "calls").read_text().count("phpcs") == 1


def test_syntax_is_checked_with_nothing_installed(blank):
    project = blank.create({"a.phtml": "<p>\n<?php if ($a): ?>\n", "b.xml": "<a>\n</b>", "c.php": "<?php\n"})
    hide_linters(project)
    assert [found[:2] for found in places(lint(project)["findings"])] == [("syntax", "a.phtml"), ("syntax", "b.xml")]


@pytest.mark.parametrize(
    ("old", "new", "has_slice", "is_held"),
    [("=> 1", "=> 0", True, False), ("=> 1", "=> 0", False, False), ("'local'", "'live'", True, True)],
)
def test_an_everyday_command_may_change_env_php_but_not_its_credentials(blank, old, new, has_slice, is_held):
    text = "<?php\nreturn ['host' => 'local', 'layout' => 1];\n"
    project = blank.create({".gitignore": "env.php\n", "app/etc/env.php": text})
    if has_slice:
        project.open({"cart": ["a.txt"]})
    command = {"command": "bin/cli php bin/magento c:dis layout"}
    reply = project.tool("Bash", command, lambda: project.put("app/etc/env.php", text.replace(old, new)))
    assert ("env.php" in reply.context) == is_held
