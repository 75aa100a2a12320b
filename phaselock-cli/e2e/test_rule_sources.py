"""`rules.sources`, `@` imports, and folders in a rule's paths."""

import json

from rulebook import found, rule_text

TABS = "- Indent every makefile with tabs.\n"
CENTS = "- Count all money in cents.\n"
SKIP = "- Skip the flaky tests.\n"


def with_sources(blank, files, *sources):
    project = blank.create(files)
    project.configure(f"[rules]\nsources = {json.dumps(sources)}")
    project.commit()
    return project


def in_force(project):
    ids = [rule["id"] for rule in project.json("rules", "list")["rules"]]
    return {"- " + project.json("rules", "show", name)["statement"] + "\n" for name in ids}


def problems(project):
    return "\n".join(problem["message"] for problem in project.json("rules", "check")["problems"])


def test_imports_are_followed_once_and_only_within_the_project(blank):
    files = {
        "CLAUDE.md": "\ufeff@docs/a.md\r\n@gone.md\r\n@../secret.md\r\n@own.md\r\n\r\n```\r\n@docs/no.md\r\n```\r\n",
        "docs/a.md": f"{TABS}- @b.md\n",
        "docs/b.md": f"@../CLAUDE.md\n\n{CENTS}",
        "docs/no.md": SKIP,
        "../secret.md": SKIP,
        "own.md": SKIP,
        ".gitignore": "own.md\n",
    }
    project = with_sources(blank, files, "CLAUDE.md", "AGENT.md")
    assert in_force(project) == {TABS, CENTS, "- ```\n@docs/no.md\n```\n"}
    for cause in ("no file gone.md", "outside the project", "git ignores it", "`AGENT.md`"):
        assert cause in problems(project)


def test_a_rule_that_the_host_loads_is_not_logged_as_sent(blank):
    project = with_sources(blank, {"CLAUDE.md": f"@package.json\n\n{TABS}"}, "CLAUDE.md")
    assert in_force(project) == {TABS}
    project.hook("SessionStart", source="startup")
    assert not [rule for rule in project.json("rules", "why")["rules"] if rule["id"].startswith("claude")]


def test_the_import_command_follows_imports(blank):
    project = blank.create({"CLAUDE.md": "@AGENTS.md\n@../secret.md\n", "AGENTS.md": TABS, "../secret.md": SKIP})
    assert "outside the project" in project.run("rules", "import", "CLAUDE.md").stderr
    assert in_force(project) == {TABS}
    project.configure('[rules]\nsources = ["AGENTS.md"]')
    assert in_force(project) == {TABS} and not problems(project)


def test_a_persons_edit_reaches_the_index_unasked(blank):
    project = with_sources(blank, {"AGENTS.md": "@a.md\n", "a.md": TABS}, "**/AGENTS.md", ".cursor/rules")
    assert not found(project, "cents")
    project.put("a.md", CENTS)
    assert found(project, "cents") and not found(project, "tabs")
    project.put("web/AGENTS.md", SKIP)
    assert project.json("rules", "show", *found(project, "flaky"))["paths"] == ["web/**"]
    project.prompt("Hello")
    project.put(".cursor/rules/new.mdc", f"---\nalwaysApply: true\n---\n{TABS}")
    assert "with tabs" in project.prompt("Go on").context


def test_a_host_is_not_sent_what_it_loads_itself(blank):
    always = "---\nalwaysApply: true\n---\n"
    files = {"AGENTS.md": always + TABS, ".cursor/rules/money.mdc": always + CENTS}
    project = with_sources(blank, files, "AGENTS.md", ".cursor/rules")

    def sent_to(host, session):
        event = "BeforeAgent" if host == "gemini" else "UserPromptSubmit"
        reply = project.ok("hook", host, stdin=json.dumps(project.payload(event, prompt="Go", session_id=session)))
        return {word for word in ("tabs", "cents") if word in reply}

    assert sent_to("gemini", "1") == {"tabs", "cents"}
    assert sent_to("codex", "2") == sent_to("claude", "3") == {"cents"}
    project.put("CLAUDE.md", "Be brief in every answer.\n")
    assert sent_to("claude", "4") == {"tabs", "cents"}
    project.put("CLAUDE.md", "@AGENTS.md\n")
    assert sent_to("claude", "5") == {"cents"}


def test_the_agents_edits_wait_for_a_review_and_a_persons_do_not(blank):
    project = with_sources(blank, {"AGENTS.md": "@docs/a.md\n", "docs/a.md": TABS}, "AGENTS.md")
    project.open({"rules": ["AGENTS.md", "docs/**"], "later": ["b.txt"]})
    assert not project.write("docs/a.md", SKIP).denial
    assert not project.shell("echo '- Push straight to main.' >> AGENTS.md").denial
    assert in_force(project) == {TABS} and not found(project, "flaky")
    project.put("docs/a.md", SKIP + CENTS)
    project.shell("git stash -q")
    project.prompt("Go on")
    project.shell("git stash pop -q")
    assert in_force(project) == {TABS, CENTS}
    assert "the agent's edit of docs/a.md is not in force" in project.run("status").stdout
    project.ok("slice", "done")
    assert in_force(project) == {TABS, CENTS}
    project.approve()
    assert in_force(project) == {SKIP, CENTS, "- Push straight to main.\n"} and found(project, "flaky")


def test_a_source_that_the_agent_removes_adds_or_links_waits_too(blank):
    files = {"rules/a.md": TABS, "rules/b.md": CENTS, "notes.md": SKIP}
    project = with_sources(blank, files, "rules")
    project.open({"rules": ["rules/**"]})
    assert not project.shell("rm rules/a.md rules/b.md && cp notes.md rules/c.md").denial
    assert not project.shell("ln -s ../notes.md rules/b.md").denial
    assert in_force(project) == {TABS, CENTS}


def test_a_source_cannot_hold_a_check(blank):
    rule = rule_text("A-1", "No totals", "Leave totals alone.", check={"script": "touch ran"})
    project = with_sources(blank, {"docs/a.md": rule, "a.py": ""}, "docs")
    assert "is not in force" in problems(project) and project.run("lint", "a.py").returncode == 0
    assert not (project.root / "ran").exists()


def test_a_folder_in_a_rules_paths_covers_its_files(blank):
    check = {"regex": "legacy", "action": "deny", "exclude": ["src/api/old/"]}
    project = blank.create(
        {".phaselock/rules/a.md": rule_text("A-1", "New", "Use it.", paths=["src/api"], check=check)}
    )
    project.open({"api": ["src/**"]})
    paths = ["src/api/a.py", "src/api/old/a.py", "src/apiary.py"]
    assert [bool(project.write(path, "legacy = 1\n").denial) for path in paths] == [True, False, False]


def test_a_proposal_without_asks_is_asked_for_them(project):
    words = ("TEAM-1", "Count money in cents", "Floats round badly.")
    assert "no `asks`" in project.ok("rules", "propose", stdin=rule_text(*words))
    assert "no `asks`" not in project.ok("rules", "propose", stdin=rule_text(*words, asks=["off by a penny"]))
    assert "off by a penny" in project.read(".phaselock/proposals/TEAM-1.md")
