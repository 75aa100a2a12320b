"""Finding, running and reporting linters, whichever they are."""

import fcntl
import json

import jsonschema
import pytest
from harness import TOOLS
from linting import hide_linters, lint, outcome, phpstan_report, places, program, rules, slice_done, stand_in

SARIF_SCHEMA = TOOLS / "node/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
LINES = r"'^(?<path>.+?):(?<line>\d+):(?<column>\d+): (?<severity>\w+) (?<rule>\S+) (?<message>.*)$'"
# Answers as ruff, with its own path and working folder for a message.
TELLTALE = """
place = {"row": 1, "column": 1}
said = f"{sys.argv[0]} in {os.getcwd()}/."
print(json.dumps([{"code": "X1", "message": said, "filename": args[-1], "location": place}]))
"""


def custom(project, code, name="spell", settings=f"pattern = {LINES}"):
    """Adds a linter for README.md."""
    program(project, f"build/{name}", code)
    project.configure(f'[linters.{name}]\ncommand = ["build/{name}"]\nfiles = ["*.md"]\n{settings}')
    project.commit()


def test_each_package_gets_its_own_binary_or_else_the_roots(blank):
    project = blank.create({"api/ruff.toml": "", "api/src/a.py": "", "web/ruff.toml": "", "web/b.py": ""})
    program(project, ".venv/bin/ruff", TELLTALE)
    program(project, "api/.venv/bin/ruff", TELLTALE)
    assert {found["path"]: found["message"] for found in lint(project, "api/src", "web")["findings"]} == {
        "api/src/a.py": "api/.venv/bin/ruff in api/.",
        "web/b.py": ".venv/bin/ruff in web/.",
    }


def test_the_nearest_config_decides_even_for_a_tool_that_reads_only_its_working_folder(blank):
    ruleset = '<ruleset name="a"><rule ref="Generic.PHP.{}CaseConstant"/></ruleset>'
    code = "<?php\n$a = TRUE;\n$b = true;\n"
    files = {"phpcs.xml": ruleset.format("Lower"), "old/phpcs.xml.dist": ruleset.format("Upper")}
    project = blank.create({**files, "new/src/a.php": code, "old/src/a.php": code})
    assert places(lint(project)["findings"]) == [
        ("Generic.PHP.LowerCaseConstant.Found", "new/src/a.php", 2),
        ("Generic.PHP.UpperCaseConstant.Found", "old/src/a.php", 3),
    ]


def test_paths_are_taken_from_the_working_folder_and_reported_from_the_root(project):
    project.put("src/cart.py", "a = b\n")
    done = project.execute("sh", "-c", "cd src && phaselock lint --format json cart.py")
    assert places(json.loads(done.stdout)["findings"]) == [("F821", "src/cart.py", 1)]


def test_a_prefix_and_a_path_map_reach_a_tool_in_a_container(blank):
    project = blank.create({"shop/phpstan.neon": "", "shop/A.php": "<?php\n", "shop/vendor/bin/phpstan": ""})
    report = phpstan_report({"/var/www/A.php": [("variable.undefined", 1, "Undefined variable: $a")]})
    record = project.home / "words.json"
    program(project, "container", f"open({str(record)!r}, 'w').write(json.dumps(args)); print({json.dumps(report)!r})")
    prefix = json.dumps([str(project.root / "container"), "exec"])
    project.configure(f'[linters.phpstan]\nprefix = {prefix}\npath_map = {{ shop = "/var/www" }}\nargs = ["-l", "8"]')
    assert places(lint(project, "shop/A.php")["findings"]) == [("variable.undefined", "shop/A.php", 1)]
    words = json.loads(record.read_text())
    assert words[:2] == ["exec", "/var/www/vendor/bin/phpstan"]
    assert {"/var/www/phpstan.neon", "/var/www/A.php", "-l", "8"} <= set(words)
    assert not any(str(project.root) in word for word in words)


def test_any_tool_joins_through_sarif(blank):
    project = blank.create({"my dir/prüf.py": "\na = b\n"})
    command = '["ruff", "check", "--no-cache", "--output-format=sarif"]'
    project.configure(f'[linters.other]\ncommand = {command}\nfiles = ["*.py"]\nformat = "sarif"')
    project.configure("[linters.ruff]\nenabled = false")
    (found,) = lint(project)["findings"]
    assert (found["tool"], found["severity"], found["column"]) == ("other", "error", 5)
    assert places([found]) == [("F821", "my dir/prüf.py", 2)]


def test_sarif_may_leave_out_the_region_and_the_level(project):
    place = [{"physicalLocation": {"artifactLocation": {"uri": "README.md", "uriBaseId": "%SRCROOT%"}}}]
    results = [{"ruleId": name, "message": {"text": "Typo"}, "locations": place} for name in "AB"]
    driver = {"name": "spell", "rules": [{"id": "A", "defaultConfiguration": {"level": "error"}}]}
    log = json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]})
    custom(project, f"print({log!r})", settings='format = "sarif"')
    found = lint(project, "README.md")["findings"]
    assert [(one["rule"], one["severity"], one["line"]) for one in found] == [("A", "error", 1), ("B", "warning", 1)]


def test_any_tool_joins_through_a_line_pattern_and_only_its_new_findings_count(project):
    project.put("README.md", "teh old\n")
    code = """
for n, line in enumerate(open(args[-1]), 1):
    if "teh" in line:
        print(f"{args[-1]}:{n}:3: warning S1 Did you mean the?")
"""
    custom(project, code)
    project.open({"docs": ["README.md"]})
    (found,) = project.write("README.md", "# Shop\nteh new\nteh old\n").findings
    assert found == {
        **{"tool": "spell", "rule": "S1", "severity": "warning", "path": "README.md"},
        **{"line": 2, "column": 3, "message": "Did you mean the?"},
    }


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ('[linters.rufff]\nwhen = "write"', "rufff"),
        ('[linters.spell]\ncommand = ["true"]\nfiles = ["*.md"]', "pattern"),
        ('[linters.spell]\ncommand = ["true"]\nfiles = ["*.md"]\npattern = "(?<message>"', "pattern"),
        ('[linters.ruff]\nwhen = "never"', "never"),
        ("[linters.ruff]\ntimeoutt = 1", "timeoutt"),
    ],
)
def test_faulty_settings_are_named(project, settings, named):
    project.configure(settings)
    done = project.run("lint")
    assert done.returncode == 2
    assert named in done.stderr


TROUBLES = {
    "crash": ("sys.exit('out of order')", "failed", "out of order"),
    "signal": ("os.kill(os.getpid(), 9)", "failed", "signal"),
    "flood": ("sys.stdout.write('x' * 40_000_000)", "failed", "MiB"),
    "long-complaint": ("sys.exit('no ' * 100_000)", "failed", "no no"),
    "absent-behind-a-wrapper": ("sys.exit(127)", "not_installed", "not installed"),
}


@pytest.mark.parametrize("case", TROUBLES)
def test_a_tool_that_could_not_run_is_told_briefly_and_blocks_the_slice(project, case):
    code, expected, words = TROUBLES[case]
    custom(project, code)
    report = lint(project, "README.md")
    assert (outcome(report, "spell"), report["status"]) == (expected, 2)
    project.open({"docs": ["README.md"]})
    context = project.write("README.md", "# Cart\n").context
    assert words in context
    assert len(context) < 2000
    (problem,) = slice_done(project)["problems"]
    assert "phaselock waive spell" in problem


def test_a_time_out_ends_all_that_the_tool_started(project):
    lock = project.home / "lock"
    # The child inherits the lock, and holds it for as long as it lives.
    code = f"""
import fcntl, time
lock = open({str(lock)!r}, "w")
fcntl.flock(lock, fcntl.LOCK_EX)
os.fork()
time.sleep(60)
"""
    custom(project, code, settings=f"pattern = {LINES}\ntimeout = 2")
    report = lint(project, "README.md")
    assert (outcome(report, "spell"), report["status"]) == ("timed_out", 2)
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_tools_run_side_by_side(project):
    # Each waits for the other, so one after the other they would time out.
    for name, other in (("a", "b"), ("b", "a")):
        code = f"import time; open('{name}.up', 'w')\nwhile not os.path.exists('{other}.up'): time.sleep(0.01)"
        custom(project, code, name, f"pattern = {LINES}\ntimeout = 20")
    assert [run["outcome"] for run in lint(project, "README.md")["runs"]] == ["clean", "clean"]


def test_a_tool_does_not_inherit_stdin(project):
    custom(project, "sys.exit(len(sys.stdin.read()))")
    assert project.run("lint", "README.md", stdin="text").returncode == 0


def test_an_absent_tool_that_nobody_configured_is_mentioned_once_and_does_not_block(project):
    project.open({"cart": ["src/cart.py"]})
    hide_linters(project)
    report = lint(project, "src/cart.py")
    assert (outcome(report, "ruff"), report["status"]) == ("not_installed", 0)
    assert "ruff is not installed" in project.write("src/cart.py", "a = 1\n").context
    assert "ruff" not in project.write("src/cart.py", "a = 2\n").context
    assert slice_done(project)["problems"] == []


def test_an_absent_tool_with_a_config_blocks_until_a_person_waives_it(blank):
    project = blank.create({"ruff.toml": "", "a.py": ""})
    project.open({"cart": ["a.py"]})
    hide_linters(project)
    project.write("a.py")
    assert "not installed" in slice_done(project)["problems"][0]
    assert project.person("waive", "ruff", "no build for this laptop").returncode == 0
    assert slice_done(project)["problems"] == []
    assert "no build for this laptop" in project.ok("review")


def test_a_switched_off_linter_does_not_run(project):
    project.put("src/cart.py", "a = b\n")
    project.configure("[linters.ruff]\nenabled = false")
    assert lint(project, "src") == {"findings": [], "runs": [], "status": 0}


def test_the_environment_cannot_divert_a_report(project):
    project.put("src/cart.py", "a = b\n")
    project.env["RUFF_OUTPUT_FILE"] = "report.json"
    assert rules(lint(project, "src")["findings"]) == ["F821"]
    assert not (project.root / "report.json").exists()


TYPESCRIPT = {
    "tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "types": [], "skipLibCheck": true}}',
    "price.ts": "export const price = 1;\n",
    "cart.ts": 'import {price} from "./price";\nexport const total: number = price;\nexport const old: number = "a";\n',
}


def test_a_whole_project_tool_waits_for_slice_done_and_reports_breakage_elsewhere(blank):
    project = blank.create(TYPESCRIPT)
    project.open({"price": ["price.ts"]})
    assert project.write("price.ts", 'export const price = "1";\n').findings == []
    evidence = slice_done(project)
    assert places(evidence["findings"]) == [("TS2322", "cart.ts", 2)]
    assert evidence["problems"]


def test_deleting_a_file_is_checked_against_those_that_use_it(blank):
    project = blank.create(TYPESCRIPT)
    project.open({"price": ["price.ts"]})
    project.shell("rm price.ts")
    assert places(slice_done(project)["findings"]) == [("TS2307", "cart.ts", 1)]


def test_when_moves_a_tool_to_either_stage(blank):
    project = blank.create(TYPESCRIPT)
    project.configure('[linters.tsc]\nwhen = "write"\n[linters.ruff]\nwhen = "slice-done"')
    project.open({"price": ["price.ts", "a.py"]})
    assert rules(project.write("price.ts", 'export const price = "1";\n').findings) == ["TS2322"]
    assert project.write("a.py", "a = b\n").findings == []
    assert rules(slice_done(project)["findings"]) == ["F821", "TS2322"]


def test_text_reads_like_a_compilers_with_errors_first(blank):
    project = blank.create({"a.sh": "#!/bin/sh\necho $1\n", "b.py": "\na = b\n"})
    done = project.run("lint")
    error, warning = done.stdout.splitlines()
    assert (error, done.returncode) == ("b.py:2:5: error: Undefined name `b` [ruff F821]", 1)
    assert warning.startswith("a.sh:2:6: warning: ")


def test_ignored_files_are_left_out_and_a_missing_path_is_a_failure(project):
    project.put("build/a.py", "a = b\n")
    assert lint(project)["findings"] == []
    done = project.run("lint", "src/nope.py")
    assert done.returncode == 2
    assert "src/nope.py" in done.stderr


@pytest.mark.parametrize("is_faulty", [False, True])
def test_sarif_output_fits_the_schema(project, is_faulty):
    if is_faulty:
        project.put("src/prüf 1.py", "a = b\n")
        project.put("a.php", "<?php\n")
        project.put("phpstan.neon", "")
        stand_in(project, "vendor/bin/phpstan", stderr="out of order", status=1)
    log = json.loads(project.run("lint", "--format", "sarif").stdout)
    jsonschema.validate(log, json.loads(SARIF_SCHEMA.read_text()))
    (run,) = log["runs"]
    assert run["invocations"][0]["executionSuccessful"] is not is_faulty
    uris = [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in run["results"]]
    assert uris == ["src/pr%C3%BCf%201.py"] * is_faulty
