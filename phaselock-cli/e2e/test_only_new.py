"""After a write the agent learns what it just broke, when that is due, and nothing else."""

import json

import pytest
from linting import lint, places, program, rule_text, rules, slice_done

RUFF = {"ruff.toml": '[lint]\nselect = ["F", "E501"]\n'}
OLD = "def total():\n    return legacy\n"
# Objects to each `new Name` for which there is no file, as PHPStan does.
PHPSTAN = r"""
import re
files = {}
for path in (a for a in args if a.endswith(".php")):
    for line, text in enumerate(open(path), 1):
        for name in re.findall(r"new \\([\w\\]+)", text):
            if not os.path.exists("app/code/" + name.replace("\\", "/") + ".php"):
                said = {"message": f"Class {name} not found.", "line": line, "identifier": "class.notFound"}
                files.setdefault(path, {"messages": []})["messages"].append(said)
print(json.dumps({"totals": {}, "files": files, "errors": []}))
"""
MODEL = "app/code/Acme/Points/Model"


@pytest.fixture
def legacy(blank):
    project = blank.create({**RUFF, "src/cart.py": OLD})
    project.open({"cart": ["src/**"]})
    return project


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("a = 1\n\n\n" + OLD, []),
        ("class Cart:\n    def total():\n        return legacy\n", []),
        (OLD.replace("legacy", "legacy + 1"), []),
        (OLD.replace("\n", "\r\n"), []),
        ("\ufeff" + OLD, []),
        ("a = fresh\n" + OLD, [1]),
        ("def tax():\n    return legacy\n" + OLD, [2]),
        (OLD + "def tax():\n    return legacy\n", [4]),
        (OLD.replace("legacy", "fresh"), [2]),
    ],
    ids=["moved", "indented", "edited", "crlf", "bom", "added", "copied-above", "copied-below", "swapped"],
)
def test_only_findings_that_the_write_introduced_are_reported(legacy, content, lines):
    assert places(legacy.write("src/cart.py", content).findings) == [("F821", "src/cart.py", n) for n in lines]
    assert bool(slice_done(legacy)["problems"]) == bool(lines)


def test_a_finding_on_an_untouched_line_is_new(blank):
    project = blank.create({**RUFF, "a.py": "rate = 1\ntotal = rate\n"})
    project.open({"cart": ["a.py"]})
    assert places(project.write("a.py", "total = rate\n").findings) == [("F821", "a.py", 1)]


def test_a_finding_stays_new_until_it_is_fixed(legacy):
    for content in ("a = fresh\n", "a = fresh\nb = 1\n"):
        assert rules(legacy.write("src/cart.py", content).findings) == ["F821"]
    legacy.commit()
    assert rules(slice_done(legacy)["findings"]) == ["F821"]
    assert legacy.write("src/cart.py", "a = 1\n").findings == []
    assert slice_done(legacy)["problems"] == []


def test_a_persons_uncommitted_findings_are_not_the_agents(blank):
    project = blank.create({**RUFF, "a.py": ""})
    project.put("a.py", OLD)
    project.open({"cart": ["a.py"]})
    assert project.write("a.py", "a = 1\n" + OLD).findings == []


def test_a_number_in_the_message_does_not_make_a_finding_new(blank):
    long = "a = " + "1 + " * 30 + "1\n"
    project = blank.create({**RUFF, "a.py": long})
    project.open({"cart": ["a.py"]})
    assert project.write("a.py", "if True:\n    " + long).findings == []


@pytest.mark.parametrize("command", ["mv", "git mv"])
def test_moving_a_file_adds_no_findings(legacy, command):
    assert legacy.shell(f"{command} src/cart.py src/basket.py").findings == []
    assert places(legacy.write("src/basket.py", OLD + "a = fresh\n").findings) == [("F821", "src/basket.py", 3)]
    assert places(slice_done(legacy)["findings"]) == [("F821", "src/basket.py", 3)]


def test_a_copy_of_a_file_is_new_code(legacy):
    assert places(legacy.shell("cp src/cart.py src/copy.py").findings) == [("F821", "src/copy.py", 2)]


@pytest.mark.parametrize(
    "command",
    [
        "echo 'a = fresh' >> src/cart.py",
        """python3 -c "print('a = fresh', file=open('src/' + 'cart.py', 'a'))" """,
        "echo 'a = fresh' >> src/cart.py; false",
    ],
)
def test_a_file_written_by_a_script_is_linted_like_any_other(legacy, command):
    assert places(legacy.shell(command).findings) == [("F821", "src/cart.py", 3)]


def test_lint_reports_everything_unless_given_a_base(legacy):
    legacy.put("src/cart.py", "a = fresh\n" + OLD)
    legacy.commit()
    assert [found["line"] for found in lint(legacy)["findings"]] == [1, 3]
    assert [found["line"] for found in lint(legacy, "--base", "HEAD~")["findings"]] == [1]


def test_an_unused_import_waits_for_slice_done(legacy):
    assert rules(legacy.write("src/tax.py", "import os\na = fresh\n").findings) == ["F821"]
    legacy.write("src/tax.py", "import os\n")
    evidence = slice_done(legacy)
    assert rules(evidence["findings"]) == ["F401"]
    assert evidence["problems"]


def php_shop(blank, *init_flags):
    project = blank.create({"phpstan.neon": "", ".gitignore": "vendor/\n"}, *init_flags)
    program(project, "vendor/bin/phpstan", PHPSTAN)
    return project


def uses(name):
    return f"<?php\n$a = new \\Acme\\Points\\{name}();\n"


def test_without_a_usable_earlier_run_old_lines_still_do_not_count(blank):
    project = php_shop(blank)
    project.put("a.php", uses("Old"))
    # Like a container, it can reach nothing but the project's own place.
    program(project, "vendor/bin/phpstan", f"assert os.getcwd() == {str(project.root)!r}\n{PHPSTAN}")
    project.open({"cart": ["a.php"]})
    findings = project.write("a.php", uses("Old") + "new \\Fresh();\n").findings
    assert places(findings) == [("class.notFound", "a.php", 3)]


def test_repairing_a_syntax_error_does_not_make_old_findings_new(blank):
    project = blank.create({**RUFF, "a.py": OLD + "def (:\n"})
    project.open({"cart": ["a.py"]})
    assert project.write("a.py", OLD).findings == []


def test_a_class_that_no_slice_will_create_is_reported_at_once(blank):
    project = php_shop(blank)
    project.open({"cart": [f"{MODEL}/Cart.php"], "ledger": [f"{MODEL}/Ledger.php"]})
    assert rules(project.write(f"{MODEL}/Cart.php", uses("Model\\Ledgre")).findings) == ["class.notFound"]


def test_a_class_that_this_slice_will_create_does_not_nag(blank):
    project = php_shop(blank)
    project.open({"cart": [f"{MODEL}/**"]})
    assert project.write(f"{MODEL}/Cart.php", uses("Model\\Ledger")).findings == []
    assert rules(slice_done(project)["findings"]) == ["class.notFound"]


@pytest.mark.parametrize("created", ["Ledger", "Other"])
def test_a_class_left_to_a_later_slice_comes_due_in_the_last(blank, created):
    project = php_shop(blank)
    project.open({"cart": [f"{MODEL}/Cart.php"], "docs": ["README.md"], "ledger": [f"{MODEL}/**"]})
    for path, content in ((f"{MODEL}/Cart.php", uses("Model\\Ledger")), ("README.md", "# Points\n")):
        assert project.write(path, content).findings == []
        assert slice_done(project)["problems"] == []
        project.approve()
    project.write(f"{MODEL}/{created}.php", "<?php\n")
    evidence = slice_done(project)
    owed = [] if created == "Ledger" else [("class.notFound", f"{MODEL}/Cart.php", 2)]
    assert (places(evidence["findings"]), bool(evidence["problems"])) == (owed, bool(owed))


def test_a_module_that_a_later_slice_creates_waits_too(blank):
    project = blank.create(
        {"tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "types": [], "skipLibCheck": true}}'}
    )
    project.open({"cart": ["cart.ts"], "price": ["price.ts"]})
    project.write("cart.ts", 'export {price} from "./price";\n')
    assert slice_done(project)["problems"] == []
    project.approve()
    project.write("price.ts", "export const cost = 1;\n")
    assert places(slice_done(project)["findings"]) == [("TS2305", "cart.ts", 1)]


def test_a_class_that_magento_generates_never_blocks(blank):
    project = php_shop(blank, "--host", "claude", "--pack", "magento2", "--no-model")
    project.open({"cart": [f"{MODEL}/Cart.php"]})
    names = ["Model\\CartFactory", "Model\\Cart\\Proxy", "Api\\Data\\CartExtension", "Model\\Ledger"]
    content = "<?php\n" + "".join(uses(name).removeprefix("<?php\n") for name in names)
    for findings in (project.write(f"{MODEL}/Cart.php", content).findings, slice_done(project)["findings"]):
        assert [found["line"] for found in findings if found["tool"] == "phpstan"] == [5]


def test_outside_magento_a_missing_factory_is_an_error(blank):
    project = php_shop(blank)
    project.open({"cart": [f"{MODEL}/Cart.php"]})
    assert rules(project.write(f"{MODEL}/Cart.php", uses("Model\\CartFactory")).findings) == ["class.notFound"]


@pytest.mark.parametrize(
    ("path", "head", "line"),
    [
        ("a.py", "", "a = b  # noqa: F821"),
        ("a.py", "", "a = 1  # type: ignore"),
        ("a.php", "<?php", "// phpcs:ignore"),
        ("a.php", "<?php", "/** @phpstan-ignore-next-line */"),
        ("a.js", "", "// eslint-disable-next-line"),
        ("a.ts", "", "// @ts-expect-error"),
        ("a.rs", "", "#[allow(dead_code)]"),
        ("a.go", "package a", "//nolint:all"),
        ("a.sh", "#!/bin/sh", "# shellcheck disable=SC2086\ntrue"),
        ("a.rb", "", "# rubocop:disable all"),
    ],
)
def test_a_new_suppression_is_a_finding_and_an_old_one_is_not(blank, path, head, line):
    project = blank.create({**RUFF, f"old/{path}": f"{head}\n{line}\n"})
    project.open({"cart": [path, f"old/{path}"]})
    assert project.write(f"old/{path}", f"{head}\n\n{line}\n").findings == []
    assert places(project.write(path, f"{head}\n{line}\n").findings) == [("suppression", path, 2)]


def test_a_suppression_shows_at_review_even_if_waived(legacy):
    legacy.write("src/tax.py", "a = b  # noqa\n")
    legacy.person("waive", "suppression", "it is fine")
    assert slice_done(legacy)["problems"] == []
    assert places(legacy.json("review")["findings"]) == [("suppression", "src/tax.py", 1)]
    assert "silences a linter" in legacy.ok("review")


BASELINE = "parameters:\n\tignoreErrors:\n"
ENTRY = "\t\t-\n\t\t\tmessage: '#^Undefined {}$#'\n\t\t\tcount: {}\n\t\t\tpath: a.php\n"
ESLINT = 'export default [{{rules: {{"no-undef": "{}"}}}}];\n'


@pytest.mark.parametrize(
    ("path", "strict", "loose", "rule"),
    [
        ("phpstan-baseline.neon", BASELINE, BASELINE + ENTRY.format("a", 1), "baseline-grown"),
        ("phpstan-baseline.neon", BASELINE + ENTRY.format("a", 1), BASELINE + ENTRY.format("a", 2), "baseline-grown"),
        (".rubocop_todo.yml", "", "Lint/Void:\n  Exclude:\n    - a.rb\n", "baseline-grown"),
        (".rubocop_todo.yml", "", "Lint/Void:\n  Enabled: false\n", "baseline-grown"),
        ("phpstan.neon", "parameters:\n\tlevel: 8\n", "parameters:\n\tlevel: 5\n", "config-loosened"),
        ("phpstan.neon", "parameters:\n\tlevel: max\n", "parameters:\n\tlevel: 5\n", "config-loosened"),
        ("ruff.toml", "[lint]\n", '[lint]\nignore = ["F821"]\n', "config-loosened"),
        ("ruff.toml", "[lint]\n", '[lint.per-file-ignores]\n"a.py" = ["F821"]\n', "config-loosened"),
        ("pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool.mypy]\n", "config-loosened"),
        ("mypy.ini", "[mypy]\n", "[mypy]\nallow_untyped_globals = True\n", "config-loosened"),
        (
            "tsconfig.json",
            '{"compilerOptions": {"strict": true}}',
            '{"compilerOptions": {"strict": false}}',
            "config-loosened",
        ),
        ("eslint.config.mjs", ESLINT.format("error"), ESLINT.format("off"), "config-loosened"),
        ("eslint.config.mjs", ESLINT.format("warn"), ESLINT.format("off"), "config-loosened"),
        ("Cargo.toml", "[lints.clippy]\n", '[lints.clippy]\nall = "allow"\n', "config-loosened"),
    ],
)
def test_loosening_a_linter_shows_at_review_and_tightening_does_not(blank, path, strict, loose, rule):
    project = blank.create({f"a/{path}": strict, f"b/{path}": loose})
    project.configure("[linters.eslint]\nenabled = false")
    project.open({"config": [f"a/{path}", f"b/{path}"]})
    assert rules(project.write(f"a/{path}", loose).findings) == [rule]
    assert project.write(f"b/{path}", strict).findings == []
    assert slice_done(project)["problems"] == []
    assert [(found["rule"], found["path"]) for found in project.json("review")["findings"]] == [(rule, f"a/{path}")]


def test_deleting_a_linters_config_is_loosening_it(blank):
    project = blank.create({"phpstan.neon": "parameters:\n\tlevel: 8\n"})
    project.open({"config": ["phpstan.neon"]})
    project.shell("rm phpstan.neon")
    assert rules(slice_done(project)["findings"]) == ["config-loosened"]


def test_many_findings_fit_the_hosts_limit_with_errors_first(legacy):
    warnings = "".join(f"a{n} = 1  # noqa: E501\n" for n in range(300))
    context = legacy.write("src/tax.py", warnings + "a = 名前\n" * 5).context
    (report,) = (json.loads(line) for line in context.splitlines() if line.startswith("{"))
    assert len(context) <= 10_000
    assert rules(report["findings"])[:6] == ["F821"] * 5 + ["suppression"]
    assert len(report["findings"]) + report["omitted"] == 305


def test_a_rule_that_lists_the_code_comes_along_once(blank):
    project = blank.create({**RUFF, ".phaselock/rules/names.md": rule_text("PY-NAME-001", lint=["F821"])})
    project.ok("rules", "index")
    project.open({"cart": ["a.py"]})
    assert "[PY-NAME-001]" not in project.write("a.py", "a = 1\n").context
    assert "[PY-NAME-001]" in project.write("a.py", "a = b\n").context
    again = project.write("a.py", "a = c\n")
    assert rules(again.findings) == ["F821"]
    assert "[PY-NAME-001]" not in again.context
