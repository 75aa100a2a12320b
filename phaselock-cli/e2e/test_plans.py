"""Tiers, `plan new`, `plan check`, `plan graph`, drafts from plan mode, and amendments."""

import re

import pytest
from harness import SECTIONS, plan_text

PLAN = ".phaselock/plans/cart.md"
FAILURES = "## Failure modes\nThe rate service times out.\n"
ONE = {"cart": ["src/cart.py"]}
THREE = {"one": ["src/one.py"], "two": ["src/two.py"], "three": ["src/three.py"]}
COMPLEX = plan_text({"tests": ["tests/test_cart.py"], **ONE}, "complex", SECTIONS + FAILURES)


def problems(project, text):
    project.put(PLAN, text)
    return [(problem["line"], problem["message"]) for problem in project.json("plan", "check")["problems"]]


def progress(project):
    return {entry["id"]: entry["progress"] for entry in project.json("plan", "graph")["slices"]}


def finish(project, path):
    assert not project.write(path).denial
    project.ok("slice", "done")
    project.approve()


def test_a_typo_costs_one_sentence_and_one_approval(project):
    assert not project.write(PLAN, plan_text({"fix": ["README.md"]}, "patch", "Correct the name.\n")).denial
    assert project.state == "waiting"
    project.approve()
    assert not project.write("README.md", "# The shop\n").denial
    project.ok("slice", "done")
    assert project.state == "locked"
    assert project.denial("README.md")
    assert "+# The shop" in project.ok("review")


def test_a_complex_plan_takes_one_approval_for_each_section_in_order(project):
    project.put(PLAN, COMPLEX)
    texts = {"Call path": "calls the", "Invariants": "never negative", "Seams": "clock", "Failure modes": "times out"}
    for section, text in texts.items():
        assert project.denial("tests/test_cart.py")
        shown = project.approve()
        assert f'Approve the section "{section}"?' in shown
        assert [known for known in texts.values() if known in shown] == [text]
    assert not project.denial("tests/test_cart.py")
    assert project.denial("src/cart.py")


def test_an_edited_section_is_asked_for_again(project):
    project.put(PLAN, COMPLEX)
    project.approve()
    project.approve()
    project.put(PLAN, COMPLEX.replace("calls the discount", "skips the discount"))
    assert 'Approve the section "Call path"?' in project.approve()
    assert 'Approve the section "Seams"?' in project.approve()


def test_the_config_can_require_a_higher_tier(project):
    project.configure('[tiers]\ncomplex = ["src/cart.py"]\nstandard = ["src/other.py"]')
    [(line, message)] = problems(project, plan_text(ONE))
    assert line == 4 and "complex" in message
    assert project.person("approve").returncode == 1
    assert "standard" in problems(project, plan_text({"fix": ["src/other.py"]}, "patch"))[0][1]
    assert problems(project, plan_text({"fix": ["src/other.py"]})) == []
    assert problems(project, COMPLEX) == []


def test_a_wildcard_leaves_out_what_needs_a_higher_tier(project):
    project.configure('[tiers]\ncomplex = ["src/cart.py"]')
    project.open({"all": ["src/**"]})
    assert not project.denial("src/other.py")
    assert "complex" in project.denial("src/cart.py")


@pytest.mark.parametrize(
    ("tier", "sections"),
    [
        ("patch", []),
        ("standard", ["Call path", "Invariants", "Seams"]),
        ("complex", ["Call path", "Invariants", "Seams", "Failure modes"]),
    ],
)
def test_a_template_passes_only_once_it_is_filled_in(project, tier, sections):
    assert PLAN in project.ok("plan", "new", "cart", "--tier", tier)
    template = project.read(PLAN)
    assert re.findall(r"^## (.*)", template, re.MULTILINE) == sections
    found = problems(project, template)
    assert found and all("placeholder" in message for _, message in found)
    assert project.state == "locked"
    assert problems(project, re.sub("TODO: .*", "Round the total.", template).replace("path/to", "src")) == []


def test_plan_new_keeps_an_existing_plan(project):
    project.put(PLAN, "Mine")
    done = project.run("plan", "new", "cart")
    assert done.returncode == 1 and "exists" in done.stderr
    assert project.read(PLAN) == "Mine"


@pytest.mark.parametrize("name", ["Loyalty Points", "../../loyalty-points", "loyalty-points.md"])
def test_plan_new_makes_a_plain_file_name(project, name):
    project.ok("plan", "new", name)
    assert project.git("status", "--porcelain", "-uall") == "?? .phaselock/plans/loyalty-points.md"


CYCLE = {
    "free": ["a.py"],
    "one": {"files": ["b.py"], "after": ["three"]},
    "two": ["c.py"],
    "three": ["d.py"],
}
FAULTS = {
    "cycle": (plan_text(CYCLE), 5, "cycle.*`one`, `two`, `three`"),
    "own cycle": (plan_text({"one": {"files": ["a.py"], "after": ["one"]}}), 4, "cycle.*`one`"),
    "unknown slice": (plan_text({**ONE, "two": {"files": ["a.py"], "after": ["ghost"]}}), 5, "unknown.*ghost"),
    "repeated slice": (plan_text({**ONE, "two": ["a.py"]}).replace('"two"', '"cart"'), 5, "cart.*repeated"),
    "parent": (plan_text({"one": ["src/../../a.py"]}), 4, "leaves the repository"),
    "absolute": (plan_text({"one": ["/srv/a.py"]}), 4, "leaves the repository"),
    "drive": (plan_text({"one": ["C:\\shop\\a.py"]}), 4, "leaves the repository"),
    "config": (plan_text({"one": [".phaselock/config.toml"]}), 4, "protected"),
    "host settings": (plan_text({"one": ["./.claude/settings.json"]}), 4, "protected"),
    "git hook": (plan_text({"one": [".git/hooks/pre-commit"]}), 4, "protected"),
    "folder": (plan_text({"one": ["src"]}), 4, "folder"),
    "no files": (plan_text({"one": []}), 4, "no files"),
    "missing section": (plan_text(ONE, body=SECTIONS.replace("Seams", "Notes")), 6, "Seams.*missing"),
    "empty section": (plan_text(ONE, body=SECTIONS.replace("The clock is injected.", "N/A")), 11, "Seams"),
    "comment": (plan_text(ONE, body=SECTIONS.replace("The clock is injected.", "<!-- fill in -->")), 11, "Seams"),
    "placeholder": (plan_text(ONE) + "- TODO: name the others\n", 13, "placeholder"),
    "patch of four": (plan_text({"fix": ["a", "b", "c", "d"]}, "patch"), 4, "at most three"),
    "patch of two slices": (plan_text({**ONE, "two": ["a.py"]}, "patch"), 5, "one slice"),
    "patch with a wildcard": (plan_text({"fix": ["src/*.py"]}, "patch"), 4, "wildcard"),
    "patch without words": ("---\ntier: patch\nslices: [{id: fix, files: [a.py]}]\n---\n", 5, "sentence"),
    "no failure modes": (COMPLEX.replace(FAILURES, ""), 7, "Failure modes.*missing"),
    "tests not first": (plan_text(ONE, "complex", SECTIONS + FAILURES), 4, "tests"),
    "unknown tier": (plan_text(ONE, "huge"), 2, "huge"),
    "misspelt key": (plan_text({"one": {"files": ["a.py"], "verfy": "true"}}), 4, "verfy"),
    "no front matter": (SECTIONS, 1, "---"),
    "newer format": (plan_text(ONE).replace("tier:", "version: 9\ntier:"), 1, "upgrade"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_plan_check_names_a_problem_with_its_line(project, fault):
    text, line, pattern = FAULTS[fault]
    project.put(PLAN, text)
    done = project.run("plan", "check")
    assert done.returncode == 1
    assert re.fullmatch(f"{PLAN}:{line}: .*{pattern}.*\n", done.stdout)


def test_plan_check_names_all_problems_at_once(project):
    text = plan_text({"one": ["../a.py"], "two": {"files": ["b.py"], "after": ["ghost"]}}) + "TBD\n"
    assert [line for line, _ in problems(project, text)] == [4, 5, 14]


def test_a_slice_matches_at_most_fifty_existing_files_by_default(project):
    text = plan_text({"wide": ["lib/**"]})
    for number in range(50):
        project.put(f"lib/{number}.py", "")
    assert problems(project, text) == []
    project.put("lib/last.py", "")
    [(line, message)] = problems(project, text)
    assert line == 4 and "51" in message and "50" in message
    assert project.state == "locked"
    project.configure("[plan]\nmax_files = 51")
    assert problems(project, text) == []


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("Call path", "CALL PATH").replace("Seams", "seams"),
        lambda text: text.replace("## Call", "#### Call").replace("## Seams", "# Seams"),
    ],
    ids=["crlf", "bom", "case", "depth"],
)
def test_spelling_changes_nothing(project, respell):
    faulty = plan_text({"one": ["../a.py"]}) + "TODO\n"
    assert problems(project, respell(faulty)) == problems(project, faulty) != []
    assert problems(project, respell(plan_text(ONE))) == []
    project.approve()
    assert not project.denial("src/cart.py")


def test_an_approval_survives_a_checkout_with_crlf(project):
    project.open(ONE)
    for path in (PLAN, ".phaselock/gates/cart/plan.approved"):
        project.put(path, project.read(path).replace("\n", "\r\n"))
    assert not project.denial("src/cart.py")


def test_plan_graph_draws_progress_in_the_terminal_and_as_mermaid(project):
    project.open(THREE)
    finish(project, "src/one.py")
    one, two, three = project.ok("plan", "graph").splitlines()
    assert "one  done" in one and "two  open" in two and "after two" in three
    mermaid = project.ok("plan", "graph", "--mermaid")
    assert mermaid.startswith("flowchart")
    labels = dict(re.findall(r'(\w+)\["(.*)"\]', mermaid))
    edges = [(labels[start], labels[end]) for start, end in re.findall(r"(\w+) --> (\w+)", mermaid)]
    assert edges == [("one (done)", "two (open)"), ("two (open)", "three (pending)")]


def test_plan_graph_shows_a_finished_plan_as_done(project):
    project.open(ONE)
    finish(project, "src/cart.py")
    assert progress(project) == {"cart": "done"}


def test_plan_graph_shows_a_finished_patch_as_done(project):
    project.open(ONE, "patch")
    project.write("src/cart.py")
    project.ok("slice", "done")
    assert progress(project) == {"cart": "done"}


def accept_in_plan_mode(project, text):
    return project.hook("PostToolUse", tool_name="ExitPlanMode", tool_input={}, tool_response={"plan": text})


def test_a_plan_from_plan_mode_is_a_draft_that_still_needs_approval(project):
    reply = accept_in_plan_mode(project, f"# Cart\nEdit `src/cart.py`, and add src/rates.py.\n{SECTIONS}")
    assert PLAN in reply.context
    assert SECTIONS in project.read(PLAN)
    assert project.state == "waiting"
    assert project.denial("src/cart.py")
    project.approve()
    assert not project.denial("src/cart.py") and not project.denial("src/rates.py")
    assert project.denial("src/other.py")


def test_a_draft_asks_only_for_the_sections_that_it_lacks(project):
    accept_in_plan_mode(project, "# Cart\nEdit src/cart.py.\n## Invariants\nA total is never negative.\n")
    assert re.findall(r"## (.*)\n\nTODO", project.read(PLAN)) == ["Call path", "Seams"]
    assert project.state == "locked"


def test_a_draft_keeps_its_own_front_matter(project):
    text = plan_text(THREE).replace("A change to the cart", "Cart")
    accept_in_plan_mode(project, text)
    assert project.read(PLAN) == text


def test_a_draft_replaces_no_plan_and_is_saved_once(project):
    project.open(ONE)
    for _ in range(2):
        accept_in_plan_mode(project, "# Cart\nEdit src/other.py.\n")
    assert len(list((project.root / ".phaselock/plans").iterdir())) == 2
    assert not project.denial("src/cart.py")


def test_an_amendment_shows_just_what_changed_and_keeps_finished_slices(project):
    project.open(THREE)
    finish(project, "src/one.py")
    project.write("src/two.py")
    project.write(PLAN, plan_text({**THREE, "two": ["src/two.py", "src/extra.py"]}))
    assert project.state == "waiting"
    assert project.denial("src/two.py")
    shown = project.approve()
    [added] = re.findall(r"^ +\d+ \+.*", shown, re.MULTILINE)
    assert "src/extra.py" in added and "The clock is injected" not in shown
    assert progress(project) == {"one": "done", "two": "open", "three": "pending"}
    assert project.denial("src/one.py")
    finish(project, "src/extra.py")
    assert project.json("verify", "--base", "HEAD")["covered"] == ["src/extra.py", "src/one.py", "src/two.py"]


def test_a_rejected_amendment_can_be_taken_back(project):
    project.open(ONE)
    project.write(PLAN, plan_text({"cart": ["src/**"]}))
    assert project.person("reject", "Too wide").returncode == 0
    assert project.denial("src/cart.py") and project.denial("src/other.py")
    project.write(PLAN, plan_text(ONE))
    assert not project.denial("src/cart.py")
    assert project.denial("src/other.py")
