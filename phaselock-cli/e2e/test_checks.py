"""A rule's mechanical check: what it matches, when it runs, and who can set it aside."""

import pytest
from linting import lint, places, rule_text, rules, slice_done

EXAMPLES = "## Bad\n```php\nvar_dump($order);\n```\n## Good\n```php\n$logger->debug($order);\n```\n"
DUMP = {"pattern": "var_dump($$$)", "action": "deny"}
OLD = "<?php\n$a = 1;\nvar_dump($old);\n$b = 1;\n$b = 1;\n"
RULE = ".phaselock/rules/debug.md"
QUIET = "".join(f"[linters.{name}]\nenabled = false\n" for name in ("php", "ruff", "xmllint"))


def guarded(blank, check, files=None, **keys):
    project = blank.create({RULE: rule_text("DEBUG-001", check, **keys), **(files or {})})
    project.configure(QUIET)
    project.commit()
    return project


@pytest.fixture
def shop(blank):
    project = guarded(blank, DUMP, {"src/a.php": OLD}, body=EXAMPLES, languages=["php"])
    project.open({"cart": ["src/**"]})
    return project


LOOP = {"kind": "foreach_statement", "stopBy": "end"}
PLUGIN = """<config>
<!-- <plugin name="a"/> -->
<type name="A">
<plugin name="b"/>
<plugin name="c" sortOrder="1"/>
</type>
<plugin name="d"/>
</config>
"""
MATCHES = {
    "php": (
        DUMP,
        "a.php",
        "<?php\n// var_dump($a);\n$s = 'var_dump($a)';\nvar_dump(\n$a, 1);\nmy_var_dump($a);\n",
        [4],
    ),
    "php-heredoc": (DUMP, "a.php", "<?php\n$s = <<<T\n?> var_dump($a);\nT;\n/* ?> */ var_dump($a);\n", [5]),
    "php-qualified-or-upper-case": (DUMP, "a.php", "<?php\n\\var_dump($a);\nVAR_DUMP($a);\n", [2, 3]),
    "php-with-a-syntax-error": (DUMP, "a.php", "<?php\nvar_dump($a);\nfunction (\n", [2]),
    "template": (DUMP, "a.phtml", "<p>var_dump($a)</p>\n<?php if ($a): ?>\n<?= var_dump($a) ?>\n<?php endif ?>\n", [3]),
    "template-echo": ({"pattern": "echo $A;"}, "a.phtml", "<b><?= $a ?></b>\n<?php echo $b ?>\n", [1, 2]),
    "javascript": (
        {"pattern": "console.log($$$)"},
        "a.jsx",
        "// console.log(1)\n`console.log(1)`;\n<b a={console.log(1)}/>;\n",
        [3],
    ),
    "typescript": (
        {"pattern": "$A as any"},
        "a.ts",
        "// a as any\n'a as any';\nconst b = <T>(a: T) => a as any;\n",
        [3],
    ),
    "tsx": ({"pattern": "$A as any"}, "a.tsx", "const b = <p>a as any\n{a as any}</p>;\n", [2]),
    "python": ({"pattern": "eval($$$)"}, "a.py", '# eval(a)\n"""eval(a)"""\nf"{eval(a)}"\neval(a)\n', [3, 4]),
    "rust": ({"pattern": "$A.unwrap()"}, "a.rs", 'fn a() {\n// b.unwrap()\n"b.unwrap()";\nb.unwrap();\n}\n', [4]),
    "any-of": ({"pattern": ["eval($A)", "exec($A)"]}, "a.py", "eval(a)\nprint(a)\nexec(a)\n", [1, 3]),
    "inside": (
        {"pattern": "$A->save()", "inside": LOOP},
        "a.php",
        "<?php\n$a->save();\nforeach ($l as $a) {\n$a->save();\n}\n",
        [4],
    ),
    "not-has": (
        {"rule": {"pattern": "get($$$)", "not": {"has": {"kind": "keyword_argument", "stopBy": "end"}}}},
        *("a.py", "get(url, timeout=1)\nget(url)\n", [2]),
    ),
    "constraints": (
        {"pattern": "$F($$$)", "constraints": {"F": {"regex": "^debug_"}}},
        "a.py",
        "a()\ndebug_a()\n",
        [2],
    ),
    "regex": ({"regex": "^DROP TABLE \\w+;$"}, "a.sql", "SELECT 1;\r\nDROP TABLE a;\r\n", [2]),
    "regex-in-any-file": ({"regex": ":latest"}, "Dockerfile", "# é\nFROM a:latest\n", [2]),
    "xml-element": ({"xml": {"element": "plugin"}}, "di.xml", PLUGIN, [4, 5, 7]),
    "xml-attribute": ({"xml": {"element": "plugin", "attributes": {"name": "b|d"}}}, "di.xml", PLUGIN, [4, 7]),
    "xml-absent-attribute-inside": (
        {"xml": {"attributes": {"sortOrder": None}, "inside": {"element": "type"}}},
        *("di.xml", PLUGIN, [4]),
    ),
    "xml-prefixed-attribute": (
        {"xml": {"attributes": {"xsi:type": "object"}}},
        *("di.xml", '<a xmlns:xsi="urn:x">\n<b xsi:type="object"/>\n</a>\n', [2]),
    ),
    "command-on-stdin": ({"command": "! grep -n TODO"}, "a.txt", "a\nTODO\n", [2]),
    "command-on-a-file": ({"command": "! grep -Hn TODO {file}"}, "it's a $name.txt", "a\nTODO\n", [2]),
}


@pytest.mark.parametrize("case", MATCHES)
def test_a_check_matches_code_and_only_code(blank, case):
    check, path, content, lines = MATCHES[case]
    report = lint(guarded(blank, check, {path: content}), path)
    broken = [("syntax", path, 3)] if case == "php-with-a-syntax-error" else []
    assert places(report["findings"]) == [("DEBUG-001", path, line) for line in lines] + broken
    assert report["status"] == 1


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbf<?php\nvar_dump(1);\n", b"<?php\r\nvar_dump(1);\r\n", b"<?php // caf\xe9\nvar_dump(1);"],
    ids=["bom", "crlf", "latin-1"],
)
def test_the_way_a_file_was_saved_hides_nothing(blank, content):
    assert places(lint(guarded(blank, DUMP, {"a.php": content}))["findings"]) == [("DEBUG-001", "a.php", 2)]


def test_a_check_keeps_to_its_languages_and_paths(blank):
    files = dict.fromkeys(["app/a.py", "app/a.js", "app/tests/a.py", "tools/a.py"], "eval(a)\n")
    check = {"pattern": "eval($A)", "exclude": ["**/tests/**"]}
    project = guarded(blank, check, files, languages=["python"], paths=["app/**"])
    assert places(lint(project)["findings"]) == [("DEBUG-001", "app/a.py", 1)]


def test_a_denial_cites_the_rule_the_line_and_the_good_example(shop):
    denial = shop.write("src/a.php", OLD + "var_dump($new);\n").denial
    assert all(part in denial for part in ("DEBUG-001", "line 6", "var_dump($new)", "$logger->debug($order);"))
    assert "$old" not in denial
    assert shop.read("src/a.php") == OLD


def edit(old, new, **more):
    return {"old_string": old, "new_string": new, **more}


def patch(*lines):
    return {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


UPDATE = "*** Update File: src/a.php"
WRITES = {
    "edit": ("Edit", edit("$a = 1;", "var_dump($a);"), [2]),
    "edit-that-completes-a-call": ("Edit", edit("$a = 1", "var_dump(1)"), [2]),
    "edit-everywhere": ("Edit", edit("$b = 1", "var_dump($b)", replace_all=True), [4, 5]),
    "edit-into-a-comment": ("Edit", edit("$a = 1;", "// var_dump($a);"), []),
    "edit-beside-an-old-one": ("Edit", edit("$a = 1;", "$a = 2;\n$c = 3;"), []),
    "edit-that-changes-an-old-one": ("Edit", edit("$old", "$secret"), [3]),
    "edit-that-repeats-an-old-one": ("Edit", edit("<?php", "<?php\nvar_dump($old);"), [2]),
    "multi-edit-in-steps": ("MultiEdit", {"edits": [edit("$a = 1", "dump(1)"), edit("dump(1", "var_dump(1")]}, [2]),
    "multi-edit-undone": ("MultiEdit", {"edits": [edit("$a = 1", "var_dump(1)"), edit("var_dump(1)", "f()")]}, []),
    "patch-add": ("apply_patch", patch("*** Add File: src/b.php", "+<?php", "+var_dump(1);"), [2]),
    "patch-update": ("apply_patch", patch(UPDATE, "@@", " $a = 1;", "+var_dump($a);"), [3]),
    "patch-beside-an-old-one": ("apply_patch", patch(UPDATE, "@@", "-$a = 1;", "+$a = 2;", " var_dump($old);"), []),
    "patch-move": ("apply_patch", patch(UPDATE, "*** Move to: src/b.php", "@@", "-$a = 1;", "+$a = 2;"), []),
}


@pytest.mark.parametrize("case", WRITES)
def test_a_check_runs_on_what_the_write_would_produce(shop, case):
    name, arguments, lines = WRITES[case]
    if name != "apply_patch":
        arguments = {"file_path": str(shop.root / "src/a.php"), **arguments}
    denial = shop.hook("PreToolUse", tool_name=name, tool_input=arguments).denial
    assert bool(denial) == bool(lines)
    assert [n for n in range(1, 8) if f"line {n}:" in (denial or "")] == lines


def test_an_edit_of_a_crlf_file_is_checked(shop):
    # Claude Code sends plain line ends, and converts them itself.
    shop.put("src/a.php", OLD.replace("\n", "\r\n"))
    arguments = {"file_path": str(shop.root / "src/a.php"), **edit("<?php\n$a = 1;", "<?php\nvar_dump($a);")}
    assert "line 2" in shop.hook("PreToolUse", tool_name="Edit", tool_input=arguments).denial


@pytest.mark.parametrize(
    ("check", "path", "bad"),
    [
        ({"regex": "TODO"}, "a.txt", "TODO\n"),
        ({"xml": {"element": "preference"}}, "di.xml", "<preference/>\n"),
        ({"command": "! grep -n TODO {file}"}, "a.txt", "TODO\n"),
    ],
)
def test_every_kind_of_check_can_refuse_a_write(blank, check, path, bad):
    project = guarded(blank, {**check, "action": "deny"})
    project.open({"cart": [path]})
    assert "DEBUG-001" in project.write(path, bad).denial
    assert project.write(path, "<fine/>\n").denial is None


def test_an_old_violation_blocks_nothing(shop):
    reply = shop.write("src/a.php", OLD.replace("<?php", "<?php\n\n$c = 1;"))
    assert (reply.denial, reply.findings, slice_done(shop)["problems"]) == (None, [], [])


def test_warn_lets_the_write_through_with_a_finding(blank):
    project = guarded(blank, {**DUMP, "action": "warn", "message": "Use the logger"})
    project.open({"cart": ["a.php"]})
    (found,) = project.write("a.php", OLD).findings
    assert (found["rule"], found["severity"], found["line"], found["message"]) == (
        "DEBUG-001",
        "warning",
        3,
        "Use the logger",
    )
    assert slice_done(project)["problems"] == []
    assert rules(project.json("review")["findings"]) == ["DEBUG-001"]


def test_a_shell_write_is_checked_afterwards_and_blocks_the_slice(shop):
    reply = shop.shell("printf 'var_%s(1);\\n' dump >> src/a.php")
    evidence = slice_done(shop)
    assert places(reply.findings) == places(evidence["findings"]) == [("DEBUG-001", "src/a.php", 6)]
    assert evidence["problems"]


@pytest.mark.parametrize(
    "comment", ["ast-grep-ignore", "ast-grep-ignore: DEBUG-001", "phpcs:ignore", "phaselock: ignore"]
)
def test_no_comment_switches_a_check_off(shop, comment):
    assert "DEBUG-001" in shop.write("src/b.php", f"<?php\n// {comment}\nvar_dump(1); // {comment}\n").denial


def test_a_changed_rule_counts_from_the_next_write(shop):
    assert shop.write("src/b.php", "<?php\nprint_r(1);\n").denial is None
    shop.put(RULE, rule_text("DEBUG-001", {**DUMP, "pattern": "print_r($$$)"}))
    assert "DEBUG-001" in shop.write("src/c.php", "<?php\nprint_r(1);\n").denial


def test_a_rule_that_is_off_or_only_proposed_checks_nothing(blank):
    project = guarded(blank, DUMP, {"a.php": OLD, ".phaselock/proposals/b.md": rule_text("DEBUG-002", DUMP)})
    project.configure('[rules]\noff = ["DEBUG-001"]')
    assert lint(project)["findings"] == []


def test_a_waiver_shows_at_review_and_ends_with_the_plan(shop):
    assert shop.person("waive", "DEBUG-001", "this is the debug console").returncode == 0
    reply = shop.write("src/b.php", OLD)
    assert (reply.denial, reply.findings, slice_done(shop)["problems"]) == (None, [], [])
    assert "this is the debug console" in shop.ok("review")
    shop.approve()
    shop.open({"more": ["src/**"]}, name="more")
    assert "DEBUG-001" in shop.write("src/c.php", OLD).denial


def test_a_false_finding_can_be_waived_by_its_code(project):
    project.open({"cart": ["src/cart.py"]})
    project.write("src/cart.py", "import os\n\na = injected\n")
    assert project.person("waive", "F821", "the host injects it").returncode == 0
    assert rules(slice_done(project)["findings"]) == ["F401"]


def test_only_a_person_with_a_reason_can_waive(shop):
    assert shop.shell("phaselock waive DEBUG-001 needed").denial
    assert shop.run("waive", "DEBUG-001", "needed").returncode != 0
    assert shop.person("waive", "DEBUG-001", " ").returncode != 0
    assert "DEBUG-001" in shop.write("src/b.php", OLD).denial


BROKEN = {
    "pattern": {"pattern": "var_dump($$$"},
    "kind": {"kind": "no_such_node"},
    "regex": {"regex": "var_dump("},
    "xml": {"xml": {"element": "("}},
    "command": {"command": "no-such-program"},
    "key": {"patern": "var_dump($$$)"},
    "action": {**DUMP, "action": "block"},
    "two-kinds": {**DUMP, "regex": "a"},
}


@pytest.mark.parametrize("case", BROKEN)
def test_rules_check_names_a_check_that_does_not_compile(blank, case):
    done = guarded(blank, BROKEN[case], body=EXAMPLES, languages=["php"]).run("rules", "check")
    assert done.returncode == 1
    assert "DEBUG-001" in done.stdout
    assert "debug.md" in done.stdout


@pytest.mark.parametrize("case", ["pattern", "regex", "command", "key"])
def test_a_check_that_cannot_run_is_never_a_pass_and_hides_no_other(blank, case):
    other = {".phaselock/rules/other.md": rule_text("DEBUG-002", {**DUMP, "action": "warn"})}
    project = guarded(blank, BROKEN[case], other, languages=["php"])
    project.open({"cart": ["a.php"]})
    reply = project.write("a.php", OLD)
    assert rules(reply.findings) == ["DEBUG-002"]
    assert "DEBUG-001" in reply.context
    assert "DEBUG-001" in slice_done(project)["problems"][0]


@pytest.mark.parametrize(
    ("check", "fault"), [({"pattern": "f($$$)"}, "Bad example"), ({"regex": "order"}, "Good example")]
)
def test_rules_check_tries_a_check_on_its_own_examples(blank, check, fault):
    done = guarded(blank, check, body=EXAMPLES, languages=["php"], paths=["app/**"]).run("rules", "check")
    assert done.returncode == 1
    assert fault in done.stdout


def test_rules_check_passes_a_check_that_fits_its_examples(shop):
    assert shop.run("rules", "check").returncode == 0


def test_one_more_match_is_new_among_thousands(blank):
    old = "".join(f"TODO {n}\n" for n in range(3000))
    project = guarded(blank, {"regex": "TODO", "action": "deny"}, {"notes.txt": old})
    project.open({"notes": ["notes.txt"]})
    assert project.write("notes.txt", "A heading\n" + old).denial is None
    assert "line 3002" in project.write("notes.txt", "A heading\n" + old + "é TODO\n").denial


def test_a_long_file_gets_the_verdicts_of_a_short_one(blank):
    after_start = {"inside": {"kind": "expression_statement", "follows": {"pattern": "ob_start();", "stopBy": "end"}}}
    project = guarded(blank, {**DUMP, "not": after_start}, languages=["php"])
    for count in (2, 200):
        project.put("a.php", "<?php\n" + "var_dump('é'); " * count + "\nob_start();\n" + "var_dump(1);\n" * count)
        findings = project.json("lint", "a.php")["findings"]
        assert [(it["line"], it["column"]) for it in findings] == [(2, 1 + 15 * n) for n in range(count)]
