"""Linters keep the scope and the settings that the project gave them. PHPStan is a stand-in."""

import json

from linting import lint, outcome, phpstan_report, places, program, slice_done

FAULTY = "<?php\nsizeof([]);\n"


def test_phpcs_keeps_its_files_and_writes_no_report(blank):
    settings = {"basepath": "src", "report-file": "out.log", "report-checkstyle": "out.xml", "cache": "out.cache"}
    arguments = "".join(f'<arg name="{name}" value="{value}"/>' for name, value in settings.items())
    files = {
        "phpcs.xml": f'<ruleset name="a"><file>./src</file>{arguments}<rule ref="./base.xml"/></ruleset>',
        "base.xml": '<ruleset name="b"><rule ref="Generic.PHP.ForbiddenFunctions"/></ruleset>',
    }
    project = blank.create({**files, "src/A.php": FAULTY, "tools/B.php": FAULTY, "out.xml": "<kept/>"})
    assert [found[1:] for found in places(lint(project, "src", "tools")["findings"])] == [("src/A.php", 2)]
    assert outcome(lint(project, "tools"), "phpcs") == "skipped"
    assert project.git("status", "--porcelain") == ""


def test_phpstan_keeps_its_paths_and_finds_a_broken_caller_at_the_end(blank):
    module = "app/code/Other/Module"
    files = {f"{module}/{name}.php": "<?php\n" for name in ("A", "Caller")}
    configs = {"phpstan.neon": "parameters:\n\tpaths:\n\t\t- app/code\n", f"{module}/phpstan.neon": ""}
    project = blank.create({**files, **configs, ".gitignore": "vendor/\n"})
    broken = json.dumps(phpstan_report({f"{module}/Caller.php": [("method.notFound", 1, "No such method")]}))
    code = f"""assert 'Module' not in args[args.index('-c') + 1] and 'tools' not in args[-1]
is_broken = not args[-1].endswith('.php') and 'renamed' in open('{module}/A.php').read()
print({broken!r} if is_broken else {json.dumps(phpstan_report({}))!r})"""
    program(project, "vendor/bin/phpstan", code)
    project.open({"cart": [f"{module}/A.php", "tools/B.php"]})
    for path in ("tools/B.php", f"{module}/A.php"):
        assert "phpstan" not in project.write(path, "<?php\n// renamed\n").context
    assert places(slice_done(project)["findings"]) == [("method.notFound", f"{module}/Caller.php", 1)]


def test_an_unused_bulk_suppression_is_no_failure(blank):
    files = {
        "eslint.config.mjs": 'export default [{ rules: { "no-var": "error" } }];\n',
        "eslint-suppressions.json": json.dumps({"a.js": {"no-var": {"count": 1}}}),
    }
    assert outcome(lint(blank.create({**files, "a.js": "export const a = 0;\n"}), "a.js"), "eslint") == "clean"


def test_an_ignored_folder_is_said_to_be_skipped(blank):
    project = blank.create({".gitignore": "vendor/\n", "vendor/a/A.php": FAULTY})
    assert "vendor/a was skipped" in project.run("lint", "vendor/a").stderr
