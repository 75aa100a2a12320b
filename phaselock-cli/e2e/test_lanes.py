"""Follow-ups, interruptions, subagents' work trees, and knowing where you stand."""

import pytest
from harness import Project, plan_text
from ledger_support import CART, OTHER, assert_commit_verifies, sh

PLAN = ".phaselock/plans/cart.md"
HOTFIX = plan_text({"fix": ["README.md"]}, "patch", "Correct the shop's name.\n")


def plans(project):
    return {plan["name"]: plan["state"] for plan in project.json("plan", "list")["plans"]}


def waivers(project):
    return [waiver["id"] for waiver in project.json("status")["waivers"]]


@pytest.fixture
def midway(project):
    project.git("switch", "-qc", "feature")
    project.open({"cart": [CART], "more": ["src/more.py"]})
    project.write(CART, "total = 1\n")
    assert project.person("waive", "E501", "generated").returncode == 0
    return project


@pytest.fixture
def finished(project):
    project.git("switch", "-qc", "feature")
    project.open({"cart": [CART]})
    project.write(CART, "total = 1\n")
    project.ok("slice", "done")
    project.approve()
    return project


def test_a_follow_up_adds_a_slice_to_the_finished_plan_with_one_approval(finished):
    finished.write(PLAN, plan_text({"cart": [CART], "wrong": [OTHER]}))
    finished.person("reject", "Rename the total")
    finished.write(PLAN, plan_text({"cart": [CART], "rename": [CART]}))
    shown = finished.approve()
    assert "Slice `rename` is open" in shown and "The clock is injected" not in shown
    finished.write(CART, "sum_ = 1\n")
    finished.ok("slice", "done")
    assert "finished" in finished.approve()
    assert_commit_verifies(finished, "main")


def test_another_plan_under_a_finished_ones_name_starts_from_its_first_slice(finished):
    finished.write(PLAN, plan_text({"cart": [CART], "more": [OTHER]}).replace("A change to the cart", "Vouchers"))
    assert "Slice `cart` is open" in finished.approve()


def test_one_file_too_few_is_a_one_line_request_and_a_one_key_answer(midway):
    assert "phaselock slice add" in midway.denial(OTHER)
    assert not midway.shell(f"phaselock slice add {OTHER} --why 'it has the rate'").denial
    assert midway.denial(OTHER) and not midway.denial(CART)
    assert [item["kind"] for item in midway.json("inbox")["waiting"]] == ["request"]
    assert "it has the rate" in midway.approve()
    assert f"added {OTHER}" in midway.write(OTHER, "other = 1\n").context
    midway.ok("slice", "done")
    assert "+other = 1" in midway.approve()
    assert midway.denial(OTHER)


def test_a_request_can_be_refused_and_never_opens_a_protected_file_or_a_glob(midway):
    for wanted in (".claude/settings.json", "src/*.py", "src", "../elsewhere.py"):
        assert midway.run("slice", "add", wanted).returncode != 0
    midway.ok("slice", "add", OTHER)
    assert midway.person("reject", "Leave it").returncode == 0
    assert "Leave it" in midway.denial(OTHER)


@pytest.mark.parametrize("state", ["open", "in_review"])
def test_a_hotfix_on_the_same_branch_parks_the_feature_which_comes_back_by_itself(midway, state):
    if state == "in_review":
        midway.ok("slice", "done")
    midway.write(".phaselock/plans/name.md", HOTFIX)
    assert "parks the plan `cart`" in midway.approve()
    assert plans(midway) == {"name": "active", "cart": "parked"}
    assert midway.denial(CART) and waivers(midway) == []
    midway.write("README.md", "# The shop\n")
    assert "`cart` is active again" in midway.ok("slice", "done")
    assert (plans(midway), midway.state, waivers(midway)) == ({"cart": "active", "name": "finished"}, state, ["E501"])
    assert state == "in_review" or midway.ok("slice", "done")
    assert "+total = 1" in midway.approve()


@pytest.mark.parametrize(
    "leave",
    [
        "git checkout -qb hotfix main",
        "git switch -q main; git switch -qc hotfix",
        "git branch hotfix main; git switch -q hotfix",
    ],
)
def test_a_branch_made_from_another_takes_neither_the_plan_nor_its_waivers(midway, leave):
    midway.commit()
    sh(midway, leave)
    assert midway.denial(CART) and waivers(midway) == []
    assert plans(midway) == {"cart": "parked"}
    midway.git("switch", "-q", "feature")
    assert not midway.denial(CART) and waivers(midway) == ["E501"]


@pytest.mark.parametrize("move", ["git switch -qc more", "git switch -qc more feature", "git branch -m more"])
def test_the_plan_follows_onto_a_branch_made_from_its_own(midway, move):
    sh(midway, move)
    assert not midway.denial(CART) and waivers(midway) == ["E501"]


def test_a_parked_plan_can_be_closed_by_name(midway):
    midway.write(".phaselock/plans/name.md", HOTFIX)
    midway.approve()
    assert midway.person("plan", "close", "cart").returncode == 0
    assert plans(midway) == {"name": "active", "cart": "closed"}


def test_a_draft_from_before_the_plan_is_no_interruption(project):
    project.put(".phaselock/plans/name.md", HOTFIX)
    project.put(PLAN, plan_text({"cart": [CART]}))
    project.approve("cart")
    assert project.json("inbox")["waiting"] == []


class Subagent(Project):
    def payload(self, event, **fields):
        return super().payload(event, agent_id="helper", **fields)


def work_tree(project, kind):
    other = kind(project.root / ".claude/worktrees/helper", project.home)
    project.git("worktree", "add", "-q", "-b", "helper", other.root)
    return other


def test_a_subagents_work_tree_works_under_the_slice_that_it_was_sent_from(midway):
    midway.git("restore", CART)
    helper = work_tree(midway, Subagent)
    assert helper.denial(OTHER) and not helper.write(CART, "total = 2\n").denial
    assert not helper.shell(f"git commit -qm Total {CART}").denial
    assert midway.json("inbox") == {"waiting": [], "unreviewed": [], "faults": []}
    assert not midway.shell("git merge -q helper").denial
    midway.ok("slice", "done")
    assert helper.denial(CART)
    assert "+total = 2" in midway.approve()
    assert helper.denial("src/more.py")


@pytest.mark.parametrize(("kind", "session"), [(Project, "session"), (Subagent, "a stranger")])
def test_any_other_work_tree_stays_independent(midway, kind, session):
    other = work_tree(midway, kind)
    other.session = session
    assert "no plan" in other.denial(CART)


def test_the_status_line_follows_the_work_and_is_empty_elsewhere(project, tmp_path):
    seen = [project.ok("status", "--line")]
    project.put(PLAN, plan_text({"cart": [CART], "more": [OTHER]}))
    for step in (lambda: None, project.approve, lambda: project.person("pause", "--for", "30m")):
        step()
        seen.append(project.ok("status", "--line"))
    assert seen == ["locked\n", "cart waiting\n", "cart 1/2 cart open\n", "paused 30 min, cart 1/2 cart open\n"]
    assert Project(tmp_path, project.home).ok("status", "--line") == ""


@pytest.mark.parametrize("words", [("pause",), ("allow", "src/**")])
def test_status_does_not_contradict_a_pause_or_a_grant(project, words):
    project.person(*words)
    for text in (project.ok("status"), project.prompt("Go on").context):
        assert "not writable" not in text and "write a plan" not in text


def test_the_summary_counts_what_was_decided_denied_and_fixed(project):
    project.put("ruff.toml", '[lint]\nselect = ["S307"]\n')
    project.commit()
    assert project.denial(CART)
    project.open({"cart": [CART]})
    assert project.denial(OTHER) and project.write(CART, "total = eval('1')\n").findings
    project.write(CART, "total = 1\n")
    project.ok("slice", "done")
    project.person("reject", "Again")
    project.person("pause")
    summary = project.json("log", "--summary")
    assert summary["decisions_by_kind"] == {"approve": 1, "reject": 1, "pause": 1}
    assert (summary["denials"], summary["findings_fixed"], summary["pauses"]) == (
        {"no-plan": 1, "outside-slice": 1},
        1,
        1,
    )
    assert "no-plan 1" in project.ok("log", "--summary")
