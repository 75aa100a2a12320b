"""Each built-in adapter against its real tool, or a stand-in where no package provides one."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from linting import lint, outcome, phpstan_report, places, rules, stand_in


@dataclass
class Tool:
    path: str
    clean: str
    faulty: str
    finding: tuple  # rule, line, column
    unparsable: str
    config: dict = field(default_factory=dict)
    broken: dict = field(default_factory=dict)
    # Linters that would also take the file.
    others: tuple = ()


CRATE = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
RULESET = '<ruleset name="shop"><rule ref="{}"/></ruleset>\n'
TSCONFIG = '{"compilerOptions": {"strict": true, "lib": ["es5"], "types": [], "skipLibCheck": true}}'
TOOLS = {
    "php": Tool("a.php", "<?php\n$a = 1;\n", "<?php\nbreak;\n", ("compile", 2, 1), "<?php\n$a = ;\n"),
    "phpcs": Tool(
        "a.php",
        "<?php\n$a = true;\n",
        "<?php\n$a = TRUE;\n",
        ("Generic.PHP.LowerCaseConstant.Found", 2, 6),
        "<?php\n$a = ;\n",
        {"phpcs.xml": RULESET.format("Generic.PHP.LowerCaseConstant")},
        {"phpcs.xml": RULESET.format("No.Such.Sniff")},
    ),
    "xmllint": Tool("a.xml", "<a/>\n", '<a>\n<b xsi:type="c"/>\n</a>\n', ("namespace", 2, 1), "<a>\n<b c></b></a>\n"),
    "eslint": Tool(
        "a.js",
        "export const a = 1;\n",
        "\nexport const a = b;\n",
        ("no-undef", 2, 18),
        "\nconst a = ;\n",
        {"eslint.config.mjs": 'console.log("[loading]");\nexport default [{rules: {"no-undef": "error"}}];\n'},
        {"eslint.config.mjs": "export default [{;\n"},
    ),
    "tsc": Tool(
        "a.ts",
        "export const a = 1;\n",
        '\nexport const a: number = "b";\n',
        ("TS2322", 2, 14),
        "\nconst a = ;\n",
        {"tsconfig.json": TSCONFIG},
        {"tsconfig.json": TSCONFIG.replace("strict", "strikt")},
    ),
    "ruff": Tool(
        "a.py",
        "a = 1\n",
        "\na = b\n",
        ("F821", 2, 5),
        "\na = = 1\n",
        {"ruff.toml": '[lint]\nselect = ["F"]\n'},
        {"ruff.toml": "[lint\n"},
    ),
    "mypy": Tool(
        "a.py",
        "a = 1\n",
        '\na: int = "b"\n',
        ("assignment", 2, 10),
        "\na = = 1\n",
        {"mypy.ini": "[mypy]\n"},
        {"mypy.ini": "strict\n[mypy\n"},
        others=("ruff",),
    ),
    "pyright": Tool(
        "a.py",
        "a = 1\n",
        '\na: int = "b"\n',
        ("reportAssignmentType", 2, 10),
        "\na = = 1\n",
        {"pyrightconfig.json": "{}\n"},
        {"pyrightconfig.json": "{\n"},
        others=("ruff",),
    ),
    "biome": Tool(
        "a.js",
        "export const a = 1;\n",
        "\ndebugger;\n",
        ("lint/suspicious/noDebugger", 2, 1),
        "\nexport const a = ;\n",
        {"biome.json": "{}\n"},
        {"biome.json": '{"lintr": {}}\n'},
    ),
    "clippy": Tool(
        "src/lib.rs",
        "pub fn a() {}\n",
        "pub fn a() -> u8 {\n    return 1;\n}\n",
        ("clippy::needless_return", 2, 5),
        "\npub fn a() { let = ; }\n",
        {"Cargo.toml": CRATE},
        {"clippy.toml": "no-such-key = 1\n"},
    ),
    "go-vet": Tool(
        "a.go",
        "package shop\n",
        "package shop\nfunc A(a int) { a = a }\n",
        ("assign", 2, 17),
        "package shop\nvar a = = 1\n",
        {"go.mod": "module shop\n\ngo 1.19\n"},
        {"go.mod": "modul shop\n"},
    ),
    "shellcheck": Tool(
        "a.sh",
        '#!/bin/sh\necho "$1"\n',
        "#!/bin/sh\necho $1\n",
        ("SC2086", 2, 6),
        "#!/bin/sh\nif then\n",
        broken={".shellcheckrc": 'disable="\n'},
    ),
    "rubocop": Tool(
        "a.rb",
        "puts 1\n",
        "\nputs 1 if 2\n",
        ("Lint/LiteralAsCondition", 2, 11),
        "\nputs )\n",
        {".rubocop.yml": "AllCops: {DisabledByDefault: true}\nLint: {Enabled: true}\n"},
        {".rubocop.yml": "AllCops: [\n"},
    ),
}
each_tool = pytest.mark.parametrize("name", TOOLS)


@pytest.fixture(scope="session")
def go_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("go-cache")


@pytest.fixture
def shop(blank, go_cache):
    """Makes a project for one tool. The toolchains live under the real home folder."""
    for variable, folder in (("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")):
        blank.env[variable] = os.environ.get(variable, str(Path.home() / folder))
    blank.env["GOCACHE"] = str(go_cache)

    def make(name, files):
        blank.create({**TOOLS[name].config, **files})
        for other in TOOLS[name].others:
            blank.configure(f"[linters.{other}]\nenabled = false")
        blank.commit()
        return blank

    return make


@each_tool
def test_a_clean_file_passes_and_the_tree_stays_as_it_was(shop, name):
    tool = TOOLS[name]
    project = shop(name, {tool.path: tool.clean})
    report = lint(project, tool.path)
    assert (outcome(report, name), report["findings"], report["status"]) == ("clean", [], 0)
    assert project.git("status", "--porcelain", "--ignored") == "!! .phaselock/local/"


@each_tool
def test_a_finding_has_its_code_and_place(shop, name):
    tool = TOOLS[name]
    report = lint(shop(name, {tool.path: tool.faulty}), tool.path)
    (found,) = report["findings"]
    assert set(found) == {"tool", "rule", "severity", "path", "line", "column", "message"}
    assert (found["tool"], found["path"]) == (name, tool.path)
    assert (found["rule"], found["line"], found["column"]) == tool.finding
    assert found["message"]
    assert (outcome(report, name), report["status"]) == ("findings", 1)


@each_tool
def test_a_syntax_error_is_an_error_in_the_file(shop, name):
    tool = TOOLS[name]
    report = lint(shop(name, {tool.path: tool.unparsable}), tool.path)
    first = report["findings"][0]
    assert (first["severity"], first["path"], first["line"], report["status"]) == ("error", tool.path, 2, 1)


@pytest.mark.parametrize("name", [name for name, tool in TOOLS.items() if tool.broken])
def test_a_broken_config_is_never_a_pass(shop, name):
    tool = TOOLS[name]
    report = lint(shop(name, {tool.path: tool.clean, **tool.broken}), tool.path)
    assert (outcome(report, name), report["status"]) == ("failed", 2)


@each_tool
def test_awkward_names_are_linted(shop, name):
    tool = TOOLS[name]
    ending = Path(tool.path).suffix
    # Go itself refuses a leading dash, and spaces in a folder's name.
    stems = ["prüf 中", "sub/b (1)"] if name == "go-vet" else ["-dash", "my dir/prüf 中 (1)"]
    paths = [stem + ending for stem in stems]
    files = dict.fromkeys(paths, tool.faulty)
    if name == "clippy":
        files[tool.path] = "".join(f'#[path = "../{path}"]\npub mod m{n};\n' for n, path in enumerate(paths))
    report = lint(shop(name, files), "--", *paths)
    rule, line, _ = tool.finding
    assert places(report["findings"]) == [(rule, path, line) for path in paths]


@each_tool
def test_an_old_finding_is_told_from_a_new_one(shop, name):
    tool = TOOLS[name]
    project = shop(name, {tool.path: tool.faulty})
    first, rest = tool.faulty.split("\n", 1)
    project.put(tool.path, f"{first}\n\n\n{rest}")
    report = lint(project, "--base", "HEAD")
    assert (outcome(report, name), report["findings"], report["status"]) == ("findings", [], 0)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("ruff", {"ruff.toml": 'exclude = ["a.py"]\n'}),
        ("eslint", {"eslint.config.mjs": 'export default [{ignores: ["a.js"]}];\n'}),
        ("biome", {"biome.json": '{"files": {"includes": ["**", "!a.js"]}}'}),
        ("biome", {"biome.json": '{"linter": {"enabled": false}}'}),
        ("rubocop", {".rubocop.yml": "AllCops:\n  Exclude: [a.rb]\n"}),
        (
            "phpcs",
            {"phpcs.xml": '<ruleset name="s"><rule ref="PSR2"/><exclude-pattern>a.php</exclude-pattern></ruleset>'},
        ),
        ("go-vet", {"a.go": "//go:build never\n\npackage shop\n"}),
        ("tsc", {"tsconfig.json": TSCONFIG[:-1] + ', "files": ["b.ts"]}', "b.ts": "export {};\n"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_the_tool_excludes_is_skipped_not_clean(shop, name, files):
    tool = TOOLS[name]
    report = lint(shop(name, {tool.path: tool.faulty, **files}), tool.path)
    assert (outcome(report, name), report["findings"], report["status"]) == ("skipped", [], 0)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("ruff", {"ruff.toml": "fix = true\n", "a.py": "import os\n"}),
        ("ruff", {"ruff.toml": "fix-only = true\n", "a.py": "import os\n"}),
        ("rubocop", {".rubocop": "-a\n", ".rubocop.yml": "{}\n", "a.rb": "puts  1\n"}),
        ("eslint", {".eslintcache": "[]\n"}),
        ("tsc", {"tsconfig.json": TSCONFIG.replace('"strict"', '"composite"')}),
        ("mypy", {"mypy.ini": "[mypy]\njunit_xml = junit.xml\ncache_dir = cache\nlinecount_report = report\n"}),
        ("phpcs", {"phpcs.xml": '<ruleset name="s"><rule ref="PSR2"/><arg name="cache" value="cache"/></ruleset>'}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_config_makes_linting_change_the_tree(shop, name, files):
    tool = TOOLS[name]
    project = shop(name, {tool.path: tool.faulty, **files})
    assert outcome(lint(project, tool.path), name) == "findings"
    assert project.git("status", "--porcelain", "--ignored") == "!! .phaselock/local/"


def test_a_note_on_an_unused_mypy_section_is_no_failure(shop):
    config = "[mypy]\nwarn_unused_configs = True\nincremental = False\n[mypy-legacy.*]\nignore_errors = True\n"
    assert outcome(lint(shop("mypy", {"a.py": "a = 1\n", "mypy.ini": config}), "a.py"), "mypy") == "clean"


def test_a_syntax_error_elsewhere_that_hides_type_errors_is_no_pass(shop):
    tool = TOOLS["tsc"]
    assert lint(shop("tsc", {"a.ts": tool.faulty, "b.ts": tool.unparsable}), "a.ts")["status"] != 0


def test_a_tsconfig_with_only_references_does_not_hide_errors(shop):
    files = {
        "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.lib.json"}]}',
        "tsconfig.lib.json": TSCONFIG.replace('"strict"', '"composite"'),
        "a.ts": TOOLS["tsc"].faulty,
    }
    assert rules(lint(shop("tsc", files), "a.ts")["findings"]) == ["TS2322"]


def test_a_crate_in_a_workspace_is_reported_by_its_own_path(shop):
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["cart"]\nresolver = "2"\n',
        "cart/Cargo.toml": CRATE,
        "cart/src/lib.rs": TOOLS["clippy"].faulty,
    }
    project = shop("clippy", files)
    assert places(lint(project, "cart")["findings"]) == [("clippy::needless_return", "cart/src/lib.rs", 2)]
    assert project.git("status", "--porcelain") == ""


ODD = "my dir/-prüf 中.php"
UNDEFINED = ("variable.undefined", 2, "Undefined variable: $a")


def phpstan(*found, key=f"ROOT/{ODD}"):
    return phpstan_report({key: found})


def phpcs(*found):
    keys = ("source", "type", "severity", "line", "message")
    messages = [{**dict(zip(keys, one, strict=True)), "fixable": False, "column": 1} for one in found]
    return {"totals": {"errors": len(found), "warnings": 0}, "files": {f"ROOT/{ODD}": {"messages": messages}}}


CONSTANT = ("Generic.PHP.LowerCaseConstant.Found", "ERROR", 5, 2, "Write constants in lower case")
UNESCAPED = ("Magento2.Security.XssTemplate.FoundUnescaped", "WARNING", 9, 2, "Escape this value before printing it")
STAND_INS = {
    "phpstan-clean": (phpstan_report({}), "Note: Using configuration file", 0, "clean", []),
    "phpstan-clean-newer": ({**phpstan_report({}), "files": {}}, "", 0, "clean", []),
    "phpstan-findings": (phpstan(UNDEFINED), "", 1, "findings", [("variable.undefined", "error", 2)]),
    "phpstan-no-identifier": (phpstan((None, 2, "Bad")), "", 1, "findings", [("phpstan", "error", 2)]),
    "phpstan-syntax": (phpstan(("phpstan.parse", 2, "Syntax")), "", 1, "findings", [("phpstan.parse", "error", 2)]),
    "phpstan-trait": (
        phpstan_report({f"ROOT/{ODD} (in context of class {name})": [UNDEFINED] for name in "AB"}),
        *("", 1, "findings", [("variable.undefined", "error", 2)]),
    ),
    "phpstan-stale-baseline": (
        phpstan(("ignore.unmatched", None, "Ignored error pattern #a# was not matched in reported errors.")),
        *("", 1, "findings", [("ignore.unmatched", "warning", 1)]),
    ),
    "phpstan-after-notices": (
        f"[boot] ready\n{json.dumps(phpstan(UNDEFINED))}\nbye",
        *("", 1, "findings", [("variable.undefined", "error", 2)]),
    ),
    "phpstan-excluded": ("", "[ERROR] No files found to analyse.", 1, "skipped", []),
    "phpstan-broken-config": ("", "Invalid configuration", 1, "failed", []),
    "phpstan-internal-error": (phpstan_report({}, ["Internal error: out of luck"]), "", 1, "failed", []),
    "phpstan-other-schema": ({"tool": "phpstan", "result": "failed"}, "", 0, "failed", []),
    "phpcs-4-clean": (phpcs(), "Time: 9ms", 0, "clean", []),
    "phpcs-4-findings-exit-3": (phpcs(CONSTANT), "", 3, "findings", [(CONSTANT[0], "error", 2)]),
    "phpcs-4-excluded": ("", "ERROR: No files were checked.", 16, "skipped", []),
    "phpcs-4-broken-config": ("", "ERROR: the ruleset is not valid", 16, "failed", []),
    "phpcs-magento2-level-from-type": (phpcs(UNESCAPED), "", 1, "findings", [(UNESCAPED[0], "warning", 2)]),
    "phpcs-magento2-syntax-left-to-php": (
        phpcs(("Generic.PHP.Syntax.PHPSyntax", "ERROR", 10, 2, "Bad")),
        "",
        1,
        "clean",
        [],
    ),
    "phpcs-magento2-not-installed": ('ERROR: Referenced sniff "Magento2" does not exist', "", 3, "failed", []),
}


@pytest.mark.parametrize("case", STAND_INS)
def test_a_stand_in_is_read_as_its_tool_would_be(blank, case):
    stdout, stderr, status, expected, findings = STAND_INS[case]
    name = case.split("-")[0]
    config = {"phpstan": "phpstan.neon.dist", "phpcs": "phpcs.xml.dist"}[name]
    project = blank.create({ODD: "<?php\necho $a;\n", config: ""})
    stand_in(project, f"vendor/bin/{name}", stdout, stderr, status)
    report = lint(project, ODD)
    assert outcome(report, name) == expected
    assert [(found["rule"], found["severity"], found["line"]) for found in report["findings"]] == findings
    assert all(found["path"] == ODD for found in report["findings"])
