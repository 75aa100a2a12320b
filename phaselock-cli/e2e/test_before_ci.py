"""What would fail the merge check reaches a person first."""

from ci_support import Team
from ledger_support import CART, OTHER, assert_commit_verifies, begin, sh, unreviewed
from test_ledger_git_setups import SUBMODULE

WARNING = "CI will not count this approval"


def leave_a_patch_and_an_edit(project):
    project.git("switch", "-qc", "feature")
    project.open({"typo": ["README.md"]}, tier="patch", name="typo")
    project.write("README.md", "# The shop\n")
    project.ok("slice", "done")
    project.commit()
    project.put(OTHER, "other = 1\n")


def test_approve_offers_a_patch_and_an_edit_as_one_review(project):
    leave_a_patch_and_an_edit(project)
    assert [item["kind"] for item in project.json("inbox")["unreviewed"]] == ["changes"]
    assert project.person("approve", answer="n\n").returncode == 1
    assert unreviewed(project) == ["README.md", OTHER]
    shown = project.approve()
    assert "+# The shop" in shown and "+other = 1" in shown and WARNING not in shown
    assert "Nothing waits" in project.person("approve").stdout
    assert_commit_verifies(project, "main")


def test_they_are_not_offered_until_the_plan_has_ended(project):
    leave_a_patch_and_an_edit(project)
    begin(project)
    assert project.json("inbox")["unreviewed"] == []
    assert "Nothing waits" in project.person("approve").stdout
    project.ok("slice", "done")
    assert "No review covers 2 files" in project.approve()
    assert CART not in project.approve()


def test_a_watcher_offers_them_without_standing_in_a_plans_way(project):
    leave_a_patch_and_an_edit(project)
    watcher = project.terminal("approve", "--watch")
    try:
        watcher.expect("Press Enter to review")
        project.put(".phaselock/plans/cart.md", project.read(".phaselock/plans/typo.md").replace("README.md", CART))
        watcher.expect("Approve the plan `cart`? [y/N]")
        watcher.type("n\n\n")
        watcher.expect("Press Enter to review")
        watcher.type("\n")
        watcher.expect("Approve and sign these changes? [y/N]")
        watcher.type("y\n")
        watcher.expect("Signed the changes")
    finally:
        watcher.process.kill()
        watcher.finish()
    assert unreviewed(project) == []


def test_a_key_that_the_base_does_not_list_is_warned_of_before_the_question(tmp_path, start_desk):
    dev = Team(tmp_path).dev
    dev.git("switch", "-qc", "feature")
    dev.put(CART, "total = 1\n")

    def before_the_question():
        return dev.person("approve", answer="n\n").stdout.split("[y/N]")[0]

    assert WARNING not in before_the_question()
    dev.env["PHASELOCK_HOME"] = str(tmp_path / "newcomer")
    assert WARNING in before_the_question()
    desk = start_desk(dev).enter()
    (item,) = desk.call("inbox", version=0)["inbox"]["unreviewed"]
    assert WARNING in str(desk.call("show", id=item["id"]))
    dev.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "new")
    dev.ok("signers", "add", tmp_path / "new.pub")
    assert "listed on this branch only" in before_the_question()
    dev.commit()
    dev.git("push", "-q", "origin", "HEAD:main")
    dev.put(CART, "total = 2\n")
    assert WARNING not in before_the_question()
    sh(dev, f"git switch -qc lead; phaselock signers withdraw {tmp_path}/new.pub; git commit -qm Withdraw .phaselock")
    sh(dev, "git push -q origin HEAD:main; git switch -q feature")
    assert "expired or was withdrawn" in before_the_question()


def test_an_edit_in_a_submodule_is_committed_there_and_its_commit_is_signed(project):
    sh(project, f"{SUBMODULE}; git switch -qc feature")
    project.open({"library": ["lib/code.txt"]})
    project.write("lib/code.txt", "two\n")
    refused = project.run("slice", "done")
    assert refused.returncode == 1 and "submodule lib has uncommitted changes" in refused.stdout
    assert not project.shell("git -C lib commit -qam Two").denial
    project.ok("slice", "done")
    shown = project.approve()
    assert "+two" in shown and "+Subproject commit" in shown
    assert_commit_verifies(project, "main")
