"""Mago's linter and analyser: on reports in the shape of its source, and against the real tool."""

import os

import pytest
from harness import TOOLS
from linting import lint, outcome, places, stand_in

OPENING = "<?php\n\ndeclare(strict_types=1);\n\n"
CONFIG = 'php-version = "8.3.0"\n[source]\npaths = ["src"]\n'


def shop(blank, code, config=CONFIG):
    blank.create({"mago.toml": config, "src/a.php": OPENING + code})
    blank.configure("[linters.php]\nenabled = false")
    return blank


def issue(level, code, line):
    def annotation(kind, at):
        file = {"name": "src/a.php", "path": "ROOT/src/a.php", "size": 40, "file_type": "Host"}
        place = {"offset": 33, "line": at}
        return {"kind": kind, "span": {"file_id": file, "start": place, "end": place}}

    notes = [annotation("Secondary", 0), annotation("Primary", line)]
    return {"level": level, "code": code, "message": "It is wrong.", "annotations": notes}


def test_an_issue_stands_at_its_primary_annotation(blank):
    project = shop(blank, "echo 1;\n")
    issues = [issue("Help", "no-else-clause", 2), issue("Error", "no-eval", 4)]
    stand_in(project, "vendor/bin/mago", {"issues": issues}, status=1)
    report = lint(project, "src/a.php")
    assert places(report["findings"]) == [("no-eval", "src/a.php", 5), ("no-else-clause", "src/a.php", 3)]
    assert [found["severity"] for found in report["findings"]] == ["error", "warning"]
    assert "mago-analyze" not in [run["tool"] for run in report["runs"]]


@pytest.mark.parametrize(
    ("stderr", "status", "expected"),
    [("INFO No issues found.", 0, "clean"), ("INFO No files found to lint.", 0, "skipped"), ("ERROR", 2, "failed")],
)
def test_a_run_without_a_report(blank, stderr, status, expected):
    project = shop(blank, "echo 1;\n", CONFIG + "[analyzer]\n")
    stand_in(project, "vendor/bin/mago", stderr=stderr, status=status)
    report = lint(project, "src/a.php")
    assert outcome(report, "mago") == outcome(report, "mago-analyze") == expected


@pytest.mark.slow
def test_the_real_mago(blank):
    project = shop(blank, "echo 1;\n", CONFIG + "[analyzer]\n")
    project.env["PATH"] += f"{os.pathsep}{TOOLS / 'mago/bin'}"

    def check(code):
        project.put("src/a.php", OPENING + code)
        report = lint(project, "src/a.php")
        found = [(it["tool"], it["rule"], it["path"], it["line"]) for it in report["findings"]]
        return {outcome(report, "mago"), outcome(report, "mago-analyze")}, found

    assert check("echo 1;\n") == ({"clean"}, [])
    assert ("mago", "no-eval", "src/a.php", 5) in check("eval('echo 1;');\n")[1]
    assert ("mago-analyze", "non-existent-function", "src/a.php", 5) in check("no_such_function();\n")[1]
    assert ("mago", "parse", "src/a.php", 5) in check("$a = ;\n")[1]
    project.put("mago.toml", "[analyzer\n")
    assert check("echo 1;\n")[0] == {"failed"}
