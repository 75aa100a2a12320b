"""The `explore` tier: any of its globs, up to a number of lines, ending in a review or a discard."""

import pytest
from harness import plan_text
from ledger_support import CART, OTHER, assert_commit_verifies, during_tests, files_below, unreviewed

HUNT = plan_text({"hunt": ["src/**"]}, "explore", "Find why the total is wrong.\n")


def lines(count):
    return "".join(f"step_{number} = {number}\n" for number in range(count))


@pytest.fixture
def hunting(project):
    project.configure("[plan]\nexplore_lines = 10\nmax_files = 1")
    project.commit()
    project.put(".phaselock/plans/hunt.md", HUNT)
    project.approve()
    return project


def test_a_bug_hunt_takes_two_decisions(hunting):
    assert not hunting.write(CART, "total = 1\n").denial and hunting.denial("README.md")
    hunting.ok("slice", "done")
    assert "+total = 1" in hunting.approve()
    assert hunting.json("log", "--summary")["decisions"] == 2
    assert_commit_verifies(hunting, "HEAD~")


def test_a_write_past_the_bound_is_denied_with_the_next_step(hunting):
    assert not hunting.write("src/a.py", lines(6)).denial
    denial = hunting.write("src/b.py", lines(5)).denial
    assert "10 lines" in denial and "phaselock plan new" in denial
    assert not hunting.write("src/b.py", lines(4)).denial


def test_a_script_that_passes_the_bound_is_told_and_only_taking_back_is_left(hunting):
    assert "real plan" in hunting.shell("seq 30 | sed 's/^/# /' > src/a.py").context
    assert hunting.shell("echo '# more' >> src/a.py").denial and hunting.write(CART).denial
    assert "real plan" in hunting.run("slice", "done").stdout
    assert not hunting.write("src/a.py", lines(20)).denial
    assert not hunting.write("src/a.py", lines(2)).denial
    hunting.ok("slice", "done")


@pytest.mark.parametrize("name", ["hunt", "repair"])
def test_a_real_plan_takes_over_the_changes(hunting, name):
    hunting.write(CART, "total = 1\n")
    hunting.write(OTHER, "other = 0\ndebug = 1\n")
    hunting.put(f".phaselock/plans/{name}.md", plan_text({"cart": [CART], "more": ["src/more.py"]}))
    hunting.approve()
    assert [plan["name"] for plan in hunting.json("plan", "list")["plans"] if plan["branch"]] == [name]
    assert not hunting.write(CART, "total = 1\n" + lines(30)).denial
    hunting.ok("slice", "done")
    shown = hunting.approve()
    assert "+total = 1" in shown and "+debug = 1" in shown
    assert unreviewed(hunting) == []


@pytest.mark.parametrize("is_in_review", [False, True])
def test_discarding_leaves_the_persons_own_edits_alone(hunting, is_in_review):
    hunting.put(CART, "total = 0\nbefore = 1\n")
    hunting.write(CART, "total = 0\nbefore = 1\ndebug = 1\n")
    hunting.put(CART, hunting.read(CART) + "after = 1\n")
    hunting.shell(f"sed -i s/total/sum_/ {CART}; echo 'probe = 1' > src/probe.py")
    during_tests(hunting, f"echo 'saved = 1' >> {OTHER}")
    if is_in_review:
        hunting.ok("slice", "done")
    said = hunting.person("approve", answer="x\n").stdout if is_in_review else hunting.ok("plan", "discard")
    assert hunting.read(CART) == "total = 0\nbefore = 1\nafter = 1\n"
    assert hunting.read(OTHER) == "other = 0\nsaved = 1\n" and f"left in {CART}, {OTHER}" in said
    assert not (hunting.root / "src/probe.py").exists()
    assert b"probe = 1\n" in files_below(hunting.root / ".phaselock/local/replaced").values()
    assert hunting.state == "locked"


def test_the_agent_discards_without_starting_a_hold(hunting):
    hunting.write(CART, "total = 1\n")
    hunting.shell(f"rm {OTHER}")
    assert not hunting.shell("phaselock plan discard").denial
    assert hunting.git("status", "--porcelain", "src") == "" and hunting.json("status")["hold"] == []


def test_only_an_exploration_is_discarded(project):
    project.open({"cart": [CART]})
    project.write(CART, "total = 1\n")
    assert project.run("plan", "discard").returncode == 1
    assert project.read(CART) == "total = 1\n"


def test_the_template_needs_only_globs_and_a_sentence(project):
    project.ok("plan", "new", "hunt", "--tier", "explore")
    assert len(project.json("plan", "check")["problems"]) == 2


def test_a_save_during_the_agents_edit_survives_a_discard_even_after_the_globs_were_widened(hunting):
    edit = {"file_path": str(hunting.root / CART), "old_string": "total = 0\n", "new_string": "debug = 1\ntotal = 0\n"}
    hunting.tool("Edit", edit, lambda: hunting.put(CART, "debug = 1\ntotal = 0\nmine = 1\n"))
    hunting.put(".phaselock/plans/hunt.md", HUNT.replace('"src/**"', '"src/**", "tests/**"'))
    hunting.approve()
    hunting.ok("plan", "discard")
    assert hunting.read(CART) == "total = 0\nmine = 1\n"
