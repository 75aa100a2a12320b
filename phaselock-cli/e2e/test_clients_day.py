"""One day in real Claude Code, counting what the person does."""

import pytest
from harness import plan_text
from test_clients import guard, news, requests, shell, write

DONE = shell("phaselock slice done")
HELPER = "Write the voucher in your own work tree"


def plan(name, slices, tier="standard"):
    return write(f".phaselock/plans/{name}.md", plan_text(slices, tier))


def put(path, content):
    return shell(f"echo '{content}' > {path}")


@pytest.mark.slow
def test_a_day_takes_no_pause_and_only_the_decisions_that_matter(blank):
    project = guard(blank, "claude")
    project.git("switch", "-qc", "day")
    counted = []

    def agent(*steps, **more):
        told = "\n".join(map(news, requests(project, "claude", list(steps), **more)))
        assert "Phaselock rule" not in told and "Phaselock hold" not in told, told
        return told

    def decisions():
        """How many the person has made since this was last asked."""
        counted.append(project.json("log", "--summary")["decisions"] - sum(counted))
        return counted[-1]

    agent(plan("typo", {"fix": ["README.md"]}, "patch"))
    project.approve()
    agent(put("README.md", "# The shop"), DONE, plan("hunt", {"hunt": ["src/**"]}, "explore"))
    assert decisions() == 1

    project.approve()
    agent(put("src/other.py", "other = 1"), put("src/cart.py", "total = 1"), DONE)
    project.approve()
    assert decisions() == 2

    names = ("rate", "tax", "sum")
    agent(plan("feature", {name: [f"src/{name}.py"] for name in names}))
    project.approve("--ahead", "all")
    assert decisions() == 1
    agent(put("src/rate.py", "rate = 1"), DONE, put("src/tax.py", "tax = 1"), plan("hot", {"fix": ["NOTICE"]}, "patch"))
    project.approve()
    told = agent(put("NOTICE", "Closed on Sundays"), DONE, DONE, put("src/sum.py", "sum_ = 1"), DONE)
    assert "`feature` is active again" in told and decisions() == 1

    sitting = project.terminal("approve", "--watch")
    for name in names:
        sitting.expect(f"Approve slice `{name}`? [y/N]")
        sitting.type("y\n")
    sitting.expect("finished")
    sitting.process.kill()
    sitting.finish()
    assert decisions() == 3

    project.commit()
    agent(plan("voucher", {"voucher": ["src/voucher.py"]}))
    project.approve()
    task = {"description": "Voucher", "prompt": HELPER, "subagent_type": "general-purpose", "isolation": "worktree"}
    steps = [shell("echo 'voucher = 5' > src/voucher.py && git add src && git commit -qm Voucher && git branch sent")]
    project.git("config", "user.name", "Test")
    project.git("config", "user.email", "test@example.com")
    agent(
        {"tool": "Agent", "input": {**task, "run_in_background": False}},
        shell("git merge -q sent"),
        DONE,
        subagents={HELPER: steps},
    )
    assert "+voucher = 5" in project.approve() and decisions() == 2

    assert project.json("status")["unreviewed_files"] == ["NOTICE", "README.md"]
    project.approve("--diff", "main")
    assert decisions() == 1 and project.ok("verify", "--base", "main")
    assert project.json("log", "--summary")["decisions_by_kind"] == {"approve": 11}
