"""An agent that has halted waits for the decision: in its stop hook, with `wait`, or over MCP."""

import json
import subprocess

import pytest
from harness import BINARY, plan_text
from test_clients_waiting import await_waiting_hook
from test_mcp import connected

SLICES = {"cart": ["src/cart.py"], "other": ["src/other.py"]}


@pytest.fixture
def halted(project):
    project.open(SLICES)
    project.write("src/cart.py", "total = 1\n")
    project.ok("slice", "done")
    return project


@pytest.fixture
def watcher(halted):
    terminal = halted.terminal("approve", "--watch")
    terminal.expect("Approve slice `cart`? [y/N]")
    yield terminal
    terminal.process.kill()
    terminal.finish()


def start(project, *words, payload=None):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([BINARY, *words], cwd=project.root, env=project.env, text=True, **pipes)
    process.stdin.write(json.dumps(payload) if payload else "")
    process.stdin.close()
    return process


def stop(project, seconds=600):
    """Claude Code's background stop hook."""
    return start(project, "hook", "claude", "--wait", str(seconds), payload=project.payload("Stop"))


def outcome(process):
    return process.wait(60), (process.stdout.read() + process.stderr.read()).strip()


def test_with_no_desk_open_the_agent_stops(halted):
    assert outcome(stop(halted)) == (0, "{}")


def test_the_ordinary_stop_hook_of_claude_code_never_keeps_the_person_from_typing(halted, watcher):
    assert halted.hook("Stop").body == {}


@pytest.mark.parametrize(("keys", "told"), [("y\n", "slice `other` is open"), ("n\nStart at two\n", "Start at two")])
def test_a_decision_wakes_the_agent_once(halted, watcher, keys, told):
    hook = stop(halted)
    await_waiting_hook(halted, None)
    watcher.type(keys)
    status, text = outcome(hook)
    assert status == 2 and told in text
    assert outcome(stop(halted)) == (0, "{}")


def test_a_decision_just_before_the_stop_is_not_missed(halted, watcher):
    watcher.type("y\n")
    watcher.expect("Approved")
    status, text = outcome(stop(halted))
    assert status == 2 and "slice `other` is open" in text


def test_the_wait_ends_when_the_desk_closes_or_the_time_is_up(halted, watcher):
    assert outcome(stop(halted, seconds=1)) == (0, "{}")
    earlier = await_waiting_hook(halted, None)
    hook = stop(halted)
    await_waiting_hook(halted, earlier)
    watcher.process.kill()
    assert outcome(hook) == (0, "{}")
    assert halted.state == "in_review"


def test_only_the_conversation_that_does_the_work_is_woken(halted, watcher):
    first = stop(halted)
    earlier = await_waiting_hook(halted, None)
    second = stop(halted)
    await_waiting_hook(halted, earlier)
    halted.session = "only asking"
    assert outcome(stop(halted)) == outcome(first) == (0, "{}")
    watcher.type("y\n")
    assert outcome(second)[0] == 2


def test_a_decision_at_a_watcher_stands_while_a_command_of_the_agent_runs(halted, watcher):
    def decide():
        watcher.type("y\n")
        watcher.expect("Approved slice `cart`")

    assert not halted.tool("Bash", {"command": "make test"}, decide).denial
    assert (halted.json("status")["slice"], halted.json("status")["hold"]) == ("other", [])


def test_wait_gives_the_decision_in_its_exit_status(halted):
    assert halted.run("wait", "--timeout", "0").returncode == 3
    waiting = start(halted, "wait")
    assert halted.person("reject", "Nearly", "src/cart.py:1: start at two").returncode == 0
    status, text = outcome(waiting)
    assert status == 1 and "Nearly" in text and "src/cart.py:1: start at two\n    | total = 1" in text
    halted.write("src/cart.py", "total = 2\n")
    halted.ok("slice", "done")
    halted.approve()
    assert "src/other.py" in halted.ok("wait")


def test_wait_says_when_nothing_waits(project):
    done = project.run("wait")
    assert done.returncode == 2 and "nothing waits" in done.stderr


def test_the_agents_own_wait_does_not_void_the_decision(project):
    project.put(".phaselock/plans/cart.md", plan_text(SLICES))
    assert not project.tool("Bash", {"command": "phaselock wait"}, lambda: not project.approve()).denial
    assert project.state == "open"


def test_wait_is_an_mcp_tool(halted):
    def wait(**arguments):
        return json.loads(connected(halted, lambda _, call: call("wait", **arguments))[1])

    assert wait(seconds=0)["outcome"] == "timed_out"
    halted.approve()
    assert wait()["outcome"] == "approved"


def test_a_draft_that_was_passed_over_hides_no_decision_and_takes_no_rejection(project):
    project.open(SLICES)
    project.put(".phaselock/plans/other.md", plan_text({"docs": ["README.md"]}))
    project.write("src/cart.py", "total = 1\n")
    project.ok("slice", "done")
    assert "slice `cart`" in project.person("reject", "Start at two").stdout
    done = project.run("wait", "--timeout", "0")
    assert done.returncode == 1 and "Start at two" in done.stdout
    project.write("src/cart.py", "total = 2\n")
    project.ok("slice", "done")
    project.approve()
    assert project.person("plan", "close", "other").returncode == 0
    assert "src/other.py" in project.ok("wait", "--timeout", "0")


def test_a_look_at_another_branch_does_not_end_the_wait(project):
    project.git("switch", "-qc", "feature")
    project.open(SLICES)
    project.write("src/cart.py", "total = 1\n")
    project.ok("slice", "done")
    project.commit()
    waiting = start(project, "wait", "--timeout", "2")
    with pytest.raises(subprocess.TimeoutExpired):
        waiting.wait(1)
    project.git("switch", "-q", "main")
    assert outcome(waiting)[0] == 3


def test_wait_names_the_problem_of_a_newer_plan_and_not_an_older_answer(project):
    project.put(".phaselock/plans/cart.md", plan_text(SLICES))
    project.person("reject", "Too wide")
    project.put(".phaselock/plans/cart.md", plan_text(SLICES, body=""))
    done = project.run("wait", "--timeout", "0")
    assert done.returncode == 2 and "Call path" in done.stderr
