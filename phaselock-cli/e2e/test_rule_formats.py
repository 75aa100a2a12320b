"""Reading, importing, checking and proposing rules."""

import pytest
from rulebook import ABOUT_SQL, TOPICS, found, jsonl, listed, put_rule, put_topics, rule_text, sent

BODY = "# Shop\n## Database\n- Bind every value in a query.\n- Close each connection after use.\n"
BOOK = """# Our rules
Prose that belongs to no rule.
<!-- RULE START: SHOP-TAX-001 -->
## Rule SHOP-TAX-001: Round tax once

**Domain**: PHP / Checkout
**Severity**: High
**Scope**: file

### Trigger
When tax is computed from several lines.

### Statement
Sum the exact amounts, then round.

### Violation (bad)
```python
# Statement
round(line)
```
### Rationale
Auditors object; see ENF-GATE-001.
<!-- RULE END: SHOP-TAX-001 -->
More stray prose.
<!-- RULE START: ENF-GATE-001 -->
## Rule ENF-GATE-001: Ask before deleting
### Statement
Get consent before you remove customer records.
<!-- RULE END: ENF-GATE-001 -->
"""
CORPUS = jsonl(
    [
        {"_id": "db/bind", "title": "Bind", "text": "Bind every value.", "metadata": {"language": ["php"]}},
        {"_id": 7, "title": "Close", "text": "Close each connection."},
    ]
)
# The file, its front matter, and the globs and always-on flag that this means.
INSTRUCTIONS = [
    (
        ".cursor/rules/db.mdc",
        "description: Data: all of it\nglobs: **/*.py, db/**\nalwaysApply: false",
        ["**/*.py", "db/**"],
        False,
    ),
    (".cursor/rules/web.mdc", 'globs: ["*.{ts,tsx}", "web/**"]', ["*.{ts,tsx}", "web/**"], False),
    (".cursor/rules/all.mdc", "globs:\nalwaysApply: true", [], True),
    (
        ".cursor/rules/long.mdc",
        'globs:\n  [\n    "a/**",\n    "b/**",\n  ]\nalwaysApply: false',
        ["a/**", "b/**"],
        False,
    ),
    (".cursor/rules/notes.mdc", "globs: # ours\n  # first\n  - a/** # this too\n  - b/**", ["a/**", "b/**"], False),
    (".cursor/rules/folded.mdc", "globs: >-\n  a/**,\n  b/**", ["a/**", "b/**"], False),
    (".cursor/rules/null.mdc", "globs: null\nalwaysApply: True # for all", [], True),
    (".cursorrules", None, [], False),
    (".windsurfrules", None, [], False),
    (".windsurf/rules/db.md", "trigger: glob\nglobs: db/**", ["db/**"], False),
    (".windsurf/rules/all.md", "trigger: always_on", [], True),
    (".github/copilot-instructions.md", None, [], False),
    (".github/instructions/db.instructions.md", "applyTo: '**/*.rb,db/**'", ["**/*.rb", "db/**"], False),
    (".claude/rules/db.md", "paths:\n  - 'db/**'\n  - lib/a.py", ["db/**", "lib/a.py"], False),
    ("CLAUDE.md", None, [], False),
    ("AGENTS.md", None, [], False),
]
NATIVE = rule_text(
    "DEBUG-1",
    "Leave no debug output",
    "Use the logger.",
    "## Why\nIt leaks.\n",
    severity="high",
    languages=["php"],
    paths=["app/**"],
    lint=["Generic.Debug"],
    check={"pattern": "var_dump($$$)", "action": "deny"},
)
FILES = {"native.md": NATIVE, "book.md": BOOK, "corpus.jsonl": CORPUS, "db.mdc": "---\nglobs: db/**\n---\n" + BODY}
NEW = rule_text("CACHE-1", "Expire cached thumbnails", "When an avatar is replaced, purge its thumbnails.")


def rules(project):
    """Every rule in full, less its place."""
    return {name: {**project.json("rules", "show", name), "source": None} for name in listed(project)}


def imported(project, name, content):
    project.put(name, content)
    project.ok("rules", "import", name)
    return list(rules(project).values())


@pytest.mark.parametrize(("name", "front", "paths", "always"), INSTRUCTIONS, ids=[case[0] for case in INSTRUCTIONS])
def test_instructions_are_split_and_keep_headings_globs_and_flag(project, name, front, paths, always):
    got = imported(project, name, f"---\n{front}\n---\n{BODY}" if front else BODY)
    assert sorted(rule["statement"] for rule in got) == [
        "Bind every value in a query.",
        "Close each connection after use.",
    ]
    for rule in got:
        assert "Database" in rule["title"] and (rule["paths"], rule["always"]) == (paths, always)


def test_sub_items_and_code_stay_with_their_rule(project):
    text = "# Shell\n- Quote variables:\n  - in tests too\n\nRun the suite first.\n```sh\n# A comment\n- make\n```\n"
    quoting, suite = sorted(imported(project, "AGENTS.md", text), key=lambda rule: rule["statement"])
    assert "in tests too" in quoting["statement"] and "- make" in suite["details"]


def test_markers_and_comments_are_not_rules(project):
    got = imported(project, "AGENTS.md", "# Git\n<!-- generated -->\n\n> [!IMPORTANT]\n\nNever push to main.\n\n---\n")
    assert [rule["statement"] for rule in got] == ["Never push to main."]


def test_one_instruction_a_line_is_split_without_bullets(project):
    lines = [statement for _, statement in TOPICS.values()]
    assert sorted(rule["statement"] for rule in imported(project, ".cursorrules", "\n".join(lines))) == sorted(lines)


def test_imported_steps_keep_their_order(project):
    steps = ["Read the ticket", "Write a failing test", "Make it pass", "Tidy the code", "Open a pull request"]
    text = "".join(f"{n}. {step}.\n" for n, step in enumerate(steps, 1))
    imported(project, "flow.mdc", f"---\nalwaysApply: true\n---\n# Work\nTake these steps in order:\n{text}")
    assert sorted(steps, key=project.prompt("go on").context.index) == steps


def test_an_always_rule_keeps_the_command_that_it_introduces(project):
    imported(project, "a.mdc", "---\nalwaysApply: true\n---\nBefore every commit, run this:\n```sh\nmake tidy\n```\n")
    assert "make tidy" in project.prompt("go on").context


def test_the_native_format_keeps_every_key(project):
    project.put(".phaselock/rules/team/debug.md", NATIVE)
    assert project.json("rules", "list") == {
        "rules": [{"id": "DEBUG-1", "title": "Leave no debug output", "source": ".phaselock/rules/team/debug.md"}]
    }
    rule = project.json("rules", "show", "DEBUG-1")
    keys = ["statement", "severity", "languages", "paths", "lint"]
    assert [rule[key] for key in keys] == ["Use the logger.", "high", ["php"], ["app/**"], ["Generic.Debug"]]


def test_a_rule_book_is_read_as_it_is(project):
    project.put(".phaselock/rules/book.md", BOOK)
    got = rules(project)
    tax = got["SHOP-TAX-001"]
    assert (tax["title"], tax["severity"], tax["related"]) == ("Round tax once", "high", ["ENF-GATE-001"])
    assert tax["statement"] == "When tax is computed from several lines. Sum the exact amounts, then round."
    assert "round(line)" in tax["details"] and "prose" not in str(got).lower()
    assert sent(project.prompt("go on")) == ["ENF-GATE-001"]


def test_mandatory_overrides_the_prefix(project):
    text = BOOK.replace("**Scope**: file", "**Mandatory**: true").replace(
        "deleting\n", "deleting\n**Mandatory**: false\n"
    )
    project.put(".phaselock/rules/book.md", text)
    assert sent(project.prompt("go on")) == ["SHOP-TAX-001"]


@pytest.mark.parametrize(
    ("name", "content", "line", "left"),
    [
        ("book.md", BOOK.replace("<!-- RULE END: SHOP-TAX-001 -->", ""), 3, ["ENF-GATE-001"]),
        ("corpus.jsonl", CORPUS.replace("\n", '\n{"_id":\n', 1), 2, ["7", "db/bind"]),
    ],
    ids=["book", "corpus"],
)
def test_a_bad_rule_is_named_by_line_and_hides_no_other(project, name, content, line, left):
    project.put(f".phaselock/rules/{name}", content)
    assert f"{name}:{line}:" in project.run("rules", "check").stdout
    assert sorted(listed(project)) == left


def test_a_corpus_keeps_its_languages(project):
    project.put(".phaselock/rules/corpus.jsonl", CORPUS)
    assert found(project, "--lang", "php", "bind value") == ["db/bind"]
    assert found(project, "--lang", "go", "bind value") == []


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_alike_in_place_from_windows_and_imported_twice(project, name):
    place = f".phaselock/rules/{name}"
    project.put(place, FILES[name])
    expected = rules(project)
    project.put(place, "\ufeff" + FILES[name].replace("\n", "\r\n"))
    assert expected and rules(project) == expected
    (project.root / place).unlink()
    project.put(f"old/{name}", FILES[name])
    project.ok("rules", "import", f"old/{name}")
    project.commit()
    assert "Imported 0" in project.ok("rules", "import", "old")
    assert rules(project) == expected and project.git("status", "--porcelain") == ""


def test_ids_outlive_edits_elsewhere_in_the_file(project):
    before = {rule["id"] for rule in imported(project, "AGENTS.md", BODY)}
    after = {
        rule["id"] for rule in imported(project, "AGENTS.md", BODY.replace("- Bind", "- Index foreign keys.\n- Bind"))
    }
    assert before < after and len(after) == 3


def test_the_same_text_under_two_names_is_imported_once_and_stays_always(project):
    imported(project, "AGENTS.md", BODY)
    assert len(imported(project, "CLAUDE.md", BODY)) == 2
    imported(project, "all.mdc", "---\nalwaysApply: true\n---\n" + BODY)
    assert len(sent(project.prompt("go on"))) == 2


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("native.md", "the logger", "a tracer"),
        ("corpus.jsonl", "every value", "all input"),
        ("db.mdc", "---\n#", "alwaysApply: true\n---\n#"),
    ],
)
def test_a_second_import_takes_an_edit_without_duplicates(project, name, old, new):
    before = imported(project, name, FILES[name])
    after = imported(project, name, FILES[name].replace(old, new))
    assert after != before and len(after) == len(before)


def test_import_leaves_the_teams_own_rule_alone(project):
    put_rule(project, "DEBUG-1", "Ours", "The team wrote this.")
    project.put("theirs.md", NATIVE)
    done = project.run("rules", "import", "theirs.md")
    assert done.returncode == 1 and "DEBUG-1" in done.stderr
    assert rules(project)["DEBUG-1"]["title"] == "Ours"


def test_import_names_a_missing_path(project):
    done = project.run("rules", "import", "nowhere.mdc")
    assert done.returncode == 2 and "nowhere.mdc" in done.stderr


def test_an_id_does_not_choose_where_its_file_goes(project):
    imported(project, "odd.md", rule_text("../../odd", "Odd", "An id with slashes."))
    (rule,) = project.json("rules", "list")["rules"]
    assert rule["id"] == "../../odd" and ".." not in rule["source"]


def test_check_passes_a_sound_book(project):
    assert put_topics(project).json("rules", "check") == {"rules": len(TOPICS), "problems": []}


FAULTS = {
    "repeated": [rule_text("SQL-1", "Another", "Something else entirely.")],
    "dangling": [rule_text("A", "Links", "It points nowhere.", related=["GONE-1"])],
    "cycle": [
        rule_text("A", "Hen", "Needs an egg.", depends_on=["B"]),
        rule_text("B", "Egg", "Comes from hens.", depends_on=["A"]),
    ],
    "near duplicate": [rule_text("A", "Bind", TOPICS["SQL-1"][1].replace("each", "every"))],
    "limit": [rule_text(f"A{n}", "Duty", " ".join(f"w{n}x{m}" for m in range(50)), always=True) for n in range(60)],
    "Bad example": [
        rule_text(
            "A",
            "No prints",
            "Log.",
            "## Bad\n```python\necho(1)\n```\n",
            languages=["python"],
            check={"pattern": "print($$$)"},
        )
    ],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_check_finds(project, fault):
    put_topics(project)
    for n, text in enumerate(FAULTS[fault]):
        project.put(f".phaselock/rules/z{n}.md", text)
    done = project.run("rules", "check")
    assert done.returncode == 1 and fault in done.stdout and ".phaselock/rules/" in done.stdout


def test_a_proposal_is_in_force_only_once_approved(project):
    project.ok("rules", "propose", stdin=NEW)
    assert listed(project) == [] and sent(project.prompt("Purge the avatar's cached thumbnails")) == []
    assert project.run("approve", stdin="y\n").returncode != 0
    project.person("approve", answer="n\n")
    assert listed(project) == []
    assert "purge its thumbnails" in project.approve()
    assert found(project, "cached thumbnails") == ["CACHE-1"]
    assert not list(project.root.glob(".phaselock/proposals/*.md"))


def test_a_rejected_proposal_goes_and_the_agent_hears_why(project):
    project.ok("rules", "propose", stdin=NEW)
    assert project.person("reject", "We have no avatars").returncode == 0
    assert listed(project) == [] and not list(project.root.glob(".phaselock/proposals/*.md"))
    assert "We have no avatars" in project.prompt("go on").context


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (FAULTS["repeated"][0], "SQL-1"),
        (FAULTS["near duplicate"][0], "SQL-1"),
        (FAULTS["dangling"][0], "GONE-1"),
        (FAULTS["Bad example"][0], "Bad example"),
        ("", "one rule"),
        (BOOK, "one rule"),
        ("---\nid: E-1\n---\n", "one rule"),
    ],
    ids=["taken id", "duplicate", "dangling", "wrong check", "empty", "several", "no words"],
)
def test_a_proposal_is_checked_against_the_book(project, text, named):
    done = put_topics(project).run("rules", "propose", stdin=text)
    assert done.returncode != 0 and named in done.stderr
    assert not list(project.root.glob(".phaselock/proposals/*"))


def test_the_agent_may_propose_but_not_import_or_write_rules(project):
    project.put("new.md", NEW)
    assert not project.shell("phaselock rules propose new.md").denial and project.last.returncode == 0
    assert project.shell("phaselock rules import new.md").denial
    assert project.denial(".phaselock/rules/new.md")


def test_a_proposal_written_by_hand_is_checked_at_approval(project):
    put_topics(project).write(".phaselock/proposals/SQL-1.md", FAULTS["repeated"][0])
    project.person("approve")
    assert TOPICS["SQL-1"][1] in project.prompt(ABOUT_SQL).context


def test_rulers_around_the_first_section_are_no_front_matter(project):
    imported(project, "CLAUDE.md", f"---\n{BODY}\n---\n- Keep each migration reversible.\n")
    assert len(listed(project)) == 3


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.md", "---\nid: A-1\ncheck: {regex: “TODO”}\n---\n# Finish it\n", "straight quotes"),
        ("a.md", "---\nid: A-1\nlanguages: [py]\n---\n# Finish it\n", "write `python`"),
        ("a.md", "---\nid: A-1\npaths: **/*.py\n---\n# Finish it\n", "quotes around a glob"),
        ("a.md", "---\nid: A-1\nasks:\n  - error: no module\n---\n# Finish it\n", "with quotes around"),
        ("a.md", "—\nid: A-1\ncheck: {regex: TODO, action: deny}\n—\n# Finish it\n", "between two lines"),
        ("a.md.txt", "---\nid: A-1\n---\n# Finish it\n", "end its name in .md"),
        ("a.md", BODY.encode() + "- Use tabs.\r\n".encode("utf-16-le"), "a.md:5: this line has another encoding"),
    ],
)
def test_a_slip_in_a_rule_file_is_named_with_its_repair(project, name, content, advice):
    project.put(f".phaselock/rules/{name}", content)
    for command in (["rules", "check"], ["doctor"]):
        done = project.run(*command)
        assert done.returncode == 1 and advice in done.stdout + done.stderr


def test_one_name_in_a_check_needs_no_brackets(project):
    project.put(".phaselock/rules/a.md", "---\nid: A-1\ncheck: {regex: TODO, languages: Python}\n---\n# Finish it\n")
    project.put("src/cart.py", "# TODO\n")
    assert "A-1" in project.run("lint", "src/cart.py").stdout
