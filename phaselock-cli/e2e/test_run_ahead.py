"""`approve --ahead`: slices are frozen and queued, and reviewed later as they stood."""

import pytest
from harness import plan_text
from ledger_support import CART, add_upstream, assert_commit_verifies, sh, unreviewed

PLAN = ".phaselock/plans/cart.md"
RATE, TAX, SUM = "src/rate.py", "src/tax.py", "src/sum.py"
SLICES = {"rate": [RATE, CART], "tax": [TAX, CART], "sum": [SUM]}


def set_off(project, halts="all", slices=SLICES):
    project.git("switch", "-qc", "feature")
    project.put(PLAN, plan_text(slices))
    project.approve("--ahead", halts)
    return project


def finish(project, files):
    for path, content in files.items():
        assert not project.write(path, content).denial
    assert not (reply := project.shell("phaselock slice done")).denial
    assert project.last.returncode == 0, project.last.stdout + project.last.stderr
    return project.last.stdout + reply.context


def progress(project):
    return [slice["progress"] for slice in project.json("status")["slices"]]


@pytest.fixture
def at_lunch(project):
    """All three slices are written, and two of them changed the cart."""
    set_off(project)
    assert "slice `tax` is open" in finish(project, {RATE: "rate = 1\n", CART: "total = 0\nfirst = 1\n"})
    finish(project, {TAX: "tax = 1\n", CART: "total = 0\nfirst = 1\nsecond = 1\n"})
    assert "in review" in finish(project, {SUM: "sum_ = 1\n"})
    return project


def test_queued_slices_are_reviewed_one_by_one_each_as_it_stood(at_lunch):
    assert progress(at_lunch) == ["queued", "queued", "in_review"]
    waiting = at_lunch.json("inbox")["waiting"]
    assert [(item["slice"], item["after"]) for item in waiting] == [("rate", None), ("tax", "rate"), ("sum", "rate")]
    assert unreviewed(at_lunch) == [CART, RATE, SUM, TAX]
    first = at_lunch.approve()
    assert "+first = 1" in first and "second = 1" not in first
    assert unreviewed(at_lunch) == [CART, SUM, TAX]
    second = at_lunch.approve()
    assert "+second = 1" in second and "+first = 1" not in second
    assert "finished" in at_lunch.approve()
    assert_commit_verifies(at_lunch, "main")


def test_the_agent_goes_past_only_as_many_halts_as_it_was_given(project):
    finish(set_off(project, "1"), {RATE: "rate = 1\n"})
    finish(project, {TAX: "tax = 1\n"})
    assert progress(project) == ["queued", "in_review", "pending"]
    assert "review" in project.denial(SUM)
    project.approve()
    assert project.denial(SUM)
    project.approve()
    assert not project.denial(SUM)


def test_leave_to_run_ahead_can_be_given_while_a_slice_is_open(project):
    project.open(SLICES)
    assert "every halt" in project.approve("--ahead", "all")
    finish(project, {RATE: "rate = 1\n"})
    assert project.ok("status", "--line") == "cart 2/3 tax open, 1 queued\n"
    assert project.denial(RATE)


def test_a_slice_that_fails_its_evidence_is_not_queued(project):
    set_off(project, slices={**SLICES, "rate": {"files": [RATE], "verify": "false"}}).write(RATE)
    assert project.run("slice", "done").returncode == 1
    assert progress(project) == ["open", "pending", "pending"]


@pytest.mark.parametrize(("tier", "path"), [("standard", ".gitignore"), ("complex", "tests/billing/pay.py")])
def test_a_sensitive_or_complex_path_always_halts(project, tier, path):
    project.configure('[tiers]\ncomplex = ["tests/billing/**"]')
    project.commit()
    slices = {"risky": [path if tier == "standard" else "tests/**"], "sum": [SUM]}
    body = plan_text(slices, tier) + "## Failure modes\nA payment may be sent twice.\n"
    project.put(PLAN, body)
    for _ in range(4 if tier == "complex" else 1):
        project.approve("--ahead", "all")
    assert "always halts" in finish(project, {path: "more = 1\n"})
    assert progress(project) == ["in_review", "pending"]


def test_nothing_is_pushed_while_a_slice_is_queued(project):
    add_upstream(project)
    finish(set_off(project), {RATE: "rate = 1\n"})
    assert not project.shell("git add -A && git commit -qm Rate").denial
    assert "rate" in project.shell("git push origin HEAD").denial
    project.git("switch", "-q", "main")
    assert "rate" in project.shell("git push origin feature").denial
    assert not project.shell("git push origin main").denial
    project.git("switch", "-q", "feature")
    project.approve()
    assert not project.shell("git push origin HEAD").denial


def test_rejecting_an_early_slice_keeps_the_later_work_and_asks_only_about_what_changes(at_lunch):
    at_lunch.person("approve", answer=f"c\n{RATE}:1: use two\n\n")
    assert progress(at_lunch) == ["open", "queued", "pending"]
    assert at_lunch.denial(TAX)
    finish(at_lunch, {RATE: "rate = 2\n"})
    again = at_lunch.approve()
    assert "+rate = 2" in again and "first = 1" not in again and "second = 1" not in again
    assert progress(at_lunch) == ["done", "queued", "in_review"]
    assert "+second = 1" in at_lunch.approve()
    assert "+sum_ = 1" in at_lunch.approve()
    assert_commit_verifies(at_lunch, "main")


def test_a_rejected_version_of_a_shared_file_is_never_signed(at_lunch):
    at_lunch.person("reject", "Not one")
    finish(at_lunch, {CART: "total = 0\nfirst = 2\nsecond = 1\n"})
    assert "+second = 1" in at_lunch.approve()
    later = at_lunch.approve()
    assert "+tax = 1" in later and "first = 1" not in later and "changed again in slice `rate`" in later
    at_lunch.approve()
    assert unreviewed(at_lunch) == []
    at_lunch.put(CART, "total = 0\nfirst = 1\nsecond = 1\n")
    assert unreviewed(at_lunch) == [CART]


def test_work_in_an_interrupted_slice_comes_back_and_a_correction_must_keep_later_tests_passing(project):
    set_off(project, slices={**SLICES, "tax": {"files": [TAX], "verify": f"grep -q rate {RATE}"}})
    finish(project, {RATE: "rate = 1\n"})
    finish(project, {TAX: "tax = 1\n"})
    project.write(SUM, "half = 1\n")
    project.person("reject", "Rename it")
    project.write(RATE, "share = 1\n")
    assert "grep -q rate" in project.run("slice", "done").stdout
    finish(project, {RATE: "share_rate = 1\n"})
    project.approve()
    assert progress(project) == ["done", "queued", "open"]
    finish(project, {})
    project.approve()
    shown = project.approve()
    assert "+half = 1" in shown and "before this slice" not in shown


def test_a_change_to_the_plan_keeps_the_queue(project):
    finish(set_off(project), {RATE: "rate = 1\n"})
    project.put(PLAN, plan_text({**SLICES, "more": ["src/more.py"]}))
    project.approve()
    assert progress(project) == ["queued", "open", "pending", "pending"]
    assert "+rate = 1" in project.approve()


@pytest.mark.parametrize("first", [None, {"files": [RATE, CART], "verify": "true"}, [RATE]])
def test_a_queued_review_does_not_outlive_the_slice_that_it_builds_on(at_lunch, first):
    if not isinstance(first, dict):
        at_lunch.person("reject", "Not so")
    slices = {"rate": first, "tax": SLICES["tax"], "sum": SLICES["sum"]}
    at_lunch.put(PLAN, plan_text({name: files for name, files in slices.items() if files}))
    at_lunch.approve()
    assert "queued" not in progress(at_lunch)
    shown = ""
    while CART in unreviewed(at_lunch):
        finish(at_lunch, {})
        shown += at_lunch.approve()
    assert "+first = 1" in shown and "+second = 1" in shown


def test_a_rejected_version_is_not_signed_after_a_rebase_either(project):
    middle = "".join(f"line_{number} = 0\n" for number in range(30))
    project.put(CART, middle)
    project.commit()
    finish(set_off(project), {RATE: "rate = 1\n", CART: "bad = 1\n" + middle})
    finish(project, {TAX: "tax = 1\n", CART: "bad = 1\n" + middle + "second = 1\n"})
    project.commit()
    sh(
        project,
        f"git switch -q main; sed -i s/line_15/upstream/ {CART}; git commit -qam Up; git rebase -q main feature",
    )
    rejected = project.read(CART)
    project.person("reject", "Not bad")
    finish(project, {CART: rejected.replace("bad", "good")})
    project.approve()
    project.approve()
    assert unreviewed(project) == []
    project.put(CART, rejected)
    assert unreviewed(project) == [CART]


def test_dropping_the_open_slice_leaves_the_queue_to_be_reviewed(project):
    finish(set_off(project), {RATE: "rate = 1\n"})
    finish(project, {TAX: "tax = 1\n"})
    project.put(PLAN, plan_text({name: SLICES[name] for name in ("rate", "tax")}))
    project.approve()
    assert "+rate = 1" in project.approve() and "+tax = 1" in project.approve()
    assert unreviewed(project) == []


def test_a_reopened_slice_finishes_although_a_later_one_renamed_its_file(project):
    finish(set_off(project, slices={**SLICES, "tax": [RATE, TAX]}), {RATE: "rate = 1\n"})
    assert not project.shell(f"mv {RATE} {TAX}").denial
    finish(project, {})
    project.person("reject", "Count it")
    finish(project, {CART: "total = 1\n"})
    project.approve()
    project.approve()
    assert unreviewed(project) == []


@pytest.mark.parametrize(
    ("detour", "branch"),
    [("git switch -q main; git merge -q feature", "main"), ("git switch -qc try", "feature"), ("revoke", "HEAD")],
)
def test_no_detour_gets_a_queued_slice_pushed(project, detour, branch):
    add_upstream(project)
    finish(set_off(project), {RATE: "rate = 1\n"})
    project.commit()
    if detour == "revoke":
        project.person("revoke")
    else:
        project.shell(detour)
        project.git("switch", "-q", branch)
    assert "wait for review" in project.shell(f"git push origin {branch}").denial
