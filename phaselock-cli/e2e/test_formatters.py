"""`slice done` runs the project's own formatters on the slice's files, and on no others."""

import json
import os
from pathlib import Path

import pytest
from linting import hide_linters, outcome, program, slice_done

JS = ('export const rate = {name:"gold"}\n', 'export const rate = { name: "gold" };\n')
PYTHON = ("rate = {'name':1}\n", 'rate = {"name": 1}\n')
RUST = ("mod other;\npub async fn rate( ){}\n", "mod other;\npub async fn rate() {}\n")
GO = ("package shop\nvar Rate=1\n", "package shop\n\nvar Rate = 1\n")
PHP = ("<?php\n\n$rate=TRUE;\n", "<?php\n\n$rate = true;\n")
WORKSPACE = '[workspace.package]\nedition = "2021"\n[package]\nname = "shop"\nedition.workspace = true\n'
BIOME = {"files": {"includes": ["**", "!src/skipped.js"]}}
RULESET = '<ruleset name="s"><rule ref="PSR12"/><exclude-pattern>src/skipped.php</exclude-pattern></ruleset>'
# Each tool's settings, extension and sample, and whether the settings exclude `src/skipped.*`.
TOOLS = {
    "prettier": ({".prettierrc": "{}", ".prettierignore": "src/skipped.js\n"}, "js", JS, True),
    "biome": ({"biome.json": json.dumps(BIOME)}, "js", JS, True),
    "ruff-format": ({"ruff.toml": "exclude = ['skipped.py']\n[format]\n"}, "py", PYTHON, True),
    "black": ({"pyproject.toml": "[tool.black]\nextend-exclude = 'skipped'\n"}, "py", PYTHON, True),
    "rustfmt": ({"rustfmt.toml": "", "Cargo.toml": WORKSPACE}, "rs", RUST, False),
    "gofmt": ({"go.mod": "module shop\n"}, "go", GO, False),
    "phpcbf": ({"phpcs.xml": RULESET, "composer.json": '{"scripts": {"fix": "phpcbf"}}'}, "php", PHP, True),
}
APPEND = "open(args[-1], 'a').write('# tidy\\n')"


@pytest.mark.parametrize("name", TOOLS)
def test_a_real_formatter_rewrites_only_what_the_slice_changed(blank, name):
    settings, extension, (untidy, tidy), has_exclusion = TOOLS[name]
    rate, skipped, other = (f"src/{stem}.{extension}" for stem in ("rate", "skipped", "other"))
    blank.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    project = blank.create({**settings, other: untidy})
    for linter in ("clippy", "go-vet", "phpcs"):
        project.configure(f"[linters.{linter}]\nenabled = false")
    project.open({"rate": ["src/**"]})
    for path in [rate, skipped][: 1 + has_exclusion]:
        project.write(path, untidy)
    assert project.read(rate) == untidy

    done = slice_done(project)
    # Biome runs twice: as the formatter, and as the linter.
    assert (done["problems"], {run["outcome"] for run in done["runs"] if run["tool"] == name}) == ([], {"clean"})
    assert (project.read(rate), project.read(other)) == (tidy, untidy)
    assert not has_exclusion or project.read(skipped) == untidy
    assert tidy.splitlines()[-1] in project.approve()


@pytest.mark.parametrize(
    ("name", "settings", "flags"),
    [
        ("pint", {"pint.json": "{}"}, ["--no-interaction"]),
        (
            "php-cs-fixer",
            {".php-cs-fixer.dist.php": "<?php return $config->setFinder($finder);"},
            ["fix", "--using-cache=no", "--no-interaction", "--path-mode=intersection"],
        ),
    ],
)
def test_the_projects_own_copy_of_a_php_formatter_is_called(blank, name, settings, flags):
    project = blank.create({**settings, ".gitignore": "vendor/\n"})
    program(project, f"vendor/bin/{name}", f"assert args[:-1] == {flags}\n{APPEND}")
    project.open({"rate": ["a.php"]})
    project.write("a.php", "<?php\n")
    assert outcome(slice_done(project), name) == "clean"
    assert project.read("a.php") == "<?php\n# tidy\n"


def finish(project, content=PYTHON[0]):
    project.open({"cart": ["src/**"]})
    project.write("src/cart.py", content)
    return slice_done(project)


def test_an_installed_formatter_that_the_project_does_not_use_stays_idle(project):
    project.put("pyproject.toml", "[tool.ruff]\nline-length = 100\n")
    assert finish(project)["problems"] == []
    assert project.read("src/cart.py") == PYTHON[0]


def test_a_hooks_flags_of_style_are_followed(project):
    project.put(".pre-commit-config.yaml", "repos: [{hooks: [{id: black, args: [-S, --check]}]}]")
    finish(project)
    assert project.read("src/cart.py") == "rate = {'name': 1}\n"


def test_a_configured_command_formats_its_files_and_follows_no_link(project):
    program(project, "bin/tidy", APPEND)
    project.configure('[formatters.tidy]\ncommand = ["bin/tidy"]\nfiles = ["*.py"]')
    project.put("outside.py", "")
    project.open({"cart": ["src/**"]})
    project.write("src/cart.py", "total = 1\n")
    (project.root / "src/link.py").symlink_to("../outside.py")
    slice_done(project)
    assert (project.read("src/cart.py"), project.read("outside.py")) == ("total = 1\n# tidy\n", "")


def test_a_formatter_can_be_switched_off(project):
    project.put("pyproject.toml", "[tool.black]\n")
    project.configure("[formatters.black]\nenabled = false")
    assert finish(project)["problems"] == []
    assert project.read("src/cart.py") == PYTHON[0]


@pytest.mark.parametrize("is_configured", [False, True])
@pytest.mark.parametrize("trouble", ["not_installed", "failed"])
def test_trouble_is_reported_and_blocks_only_a_configured_formatter(project, trouble, is_configured):
    project.put("pyproject.toml", "[tool.black]\nline-length = 'long'\n")
    project.configure("[formatters.black]" if is_configured else "")
    if trouble == "not_installed":
        hide_linters(project)
    done = finish(project)
    assert outcome(done, "black") == trouble
    assert ["waive black" in problem for problem in done["problems"]] == [True] * is_configured


def test_a_formatters_settings_open_only_when_named(project):
    project.open({"web": ["web/**"]})
    assert project.denial("web/prettier.config.js")
    assert not project.denial("web/package.json")


def test_doctor_names_the_formatters_and_runs_none(project):
    project.put("pyproject.toml", "[tool.black]\n")
    project.put("src/cart.py", PYTHON[0])
    assert "`slice done` runs black" in project.run("doctor").stdout
    assert project.read("src/cart.py") == PYTHON[0]
