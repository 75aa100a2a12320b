"""The evidence for `slice done`, the handoff, what the agent is told, stops and rejections."""

import pytest
from harness import plan_text

TWO = {"cart": ["src/cart.py"], "other": ["src/other.py"]}
RULE = """---
id: {id}
languages: [python]
check: {{pattern: "{call}($$$)", action: {action}}}
---
# Do not call {call}
When tracing, use the logger.
"""


@pytest.fixture
def strict(project):
    """`dump` is an error, and `trace` a warning."""
    project.configure("[linters]\nruff.enabled = false\nmypy.enabled = false")
    project.put(".phaselock/rules/dump.md", RULE.format(id="NO-DUMP", call="dump", action="deny"))
    project.put(".phaselock/rules/trace.md", RULE.format(id="NO-TRACE", call="trace", action="warn"))
    project.commit()
    return project


def refusal(project):
    done = project.run("slice", "done")
    assert done.returncode == 1, done.stdout + done.stderr
    assert project.state == "open"
    return done.stdout + done.stderr


def stop(project, **fields):
    """The reason why a stop is blocked, if it is."""
    body = project.hook("Stop", **fields).body
    assert body == {} or body["decision"] == "block"
    return body.get("reason")


def test_slices_open_one_at_a_time_and_halt_for_review(project):
    project.open(TWO)
    for own, other in (("src/cart.py", "src/other.py"), ("src/other.py", "src/cart.py")):
        assert project.denial(other)
        assert not project.write(own).denial
        assert not project.shell("phaselock slice done").denial
        assert project.last.returncode == 0 and "phaselock approve" in project.last.stdout
        assert project.state == "in_review"
        assert project.denial(own) and project.denial(other)
        project.approve()
    assert project.state == "locked"


def test_a_slice_declared_first_waits_for_the_one_it_follows(project):
    project.open({"late": {"files": ["a.py"], "after": ["early"]}, "early": {"files": ["b.py"], "after": []}})
    assert project.json("status")["slice"] == "early"


def test_slice_done_needs_an_open_slice(project):
    done = project.run("slice", "done")
    assert done.returncode == 1 and "no slice is open" in done.stderr


def test_something_must_have_changed(project):
    project.open(TWO)
    project.write("src/cart.py", "total = 1\n")
    project.write("src/cart.py", "total = 0\n")
    assert "nothing in the slice has changed" in refusal(project)


def test_a_named_file_must_exist_or_be_deleted_by_the_slice(project):
    project.open({"cart": ["src/new.py", "src/other.py", "docs/**"]})
    assert not project.shell("rm src/other.py").denial
    said = refusal(project)
    assert "src/new.py" in said and "src/other.py" not in said and "docs/" not in said
    project.write("src/new.py")
    project.ok("slice", "done")


def test_work_that_was_committed_midway_still_counts(project):
    project.open(TWO)
    project.write("src/cart.py", "total = 7\n")
    project.commit()
    project.ok("slice", "done")
    assert "+total = 7" in project.ok("review")


def test_only_new_errors_keep_a_slice_open(strict):
    strict.put("src/cart.py", "dump(0)\n")
    strict.commit()
    strict.open(TWO)
    strict.put("src/cart.py", "total = 1\ndump(0)\ndump(1)\n")
    said = refusal(strict)
    assert "src/cart.py:3" in said and "NO-DUMP" in said and "src/cart.py:2" not in said
    strict.put("src/cart.py", "total = 1\ndump(0)\ntrace(1)\n")
    evidence = strict.json("slice", "done")
    assert evidence["problems"] == []
    assert [finding["rule"] for finding in evidence["findings"]] == ["NO-TRACE"]


def test_a_hold_keeps_a_slice_open(project):
    project.put("generate.sh", "echo stray > src/other.py\n")
    project.open(TWO)
    project.write("src/cart.py")
    project.shell("sh generate.sh src/other.py")
    assert "src/other.py" in refusal(project)
    assert project.person("restore").returncode == 0
    project.ok("slice", "done")


def test_the_verify_command_is_shown_at_approval_and_must_pass(project):
    command = "echo looking; grep -q 42 src/cart.py"
    assert command in project.open({"cart": {"files": ["src/cart.py"], "verify": command}})
    project.write("src/cart.py", "total = 41\n")
    said = refusal(project)
    assert "failed" in said and "│ looking" in said
    project.write("src/cart.py", "total = 42\n")
    done = project.execute("sh", "-c", "cd src && phaselock slice done")
    assert done.returncode == 0, done.stdout
    assert project.json("review")["test"] == {"command": command, "passed": True, "output": "looking"}


def test_the_verify_command_has_a_time_limit(project):
    project.configure("[plan]\nverify_timeout = 1")
    project.open({"cart": {"files": ["src/cart.py"], "verify": "echo begun; sleep 600"}})
    project.write("src/cart.py")
    said = refusal(project)
    assert "timed out" in said and "│ begun" in said


def test_long_test_output_keeps_its_end(project):
    project.open({"cart": {"files": ["src/cart.py"], "verify": "seq 100000; false"}})
    project.write("src/cart.py")
    output = project.json("slice", "done")["test"]["output"]
    assert output.endswith("\n100000") and len(output) < 10_000


@pytest.mark.parametrize("path", ["src/cart.py", "src/other.py"])
def test_a_verify_command_that_changes_files_proves_nothing(project, path):
    project.open({"cart": {"files": ["src/cart.py"], "verify": f"echo y = 2 >> {path}"}})
    project.write("src/cart.py")
    assert "changed" in refusal(project)


def test_the_next_slice_receives_the_handoff_in_brief(project):
    project.open({**TWO, "cart": {"files": ["src/cart.py"], "verify": "test -s src/cart.py"}})
    project.write("src/cart.py")
    project.ok("slice", "done")
    project.approve()
    told = project.prompt("Go on").context
    assert "`other` is open" in told
    assert "`cart`, changed src/cart.py" in told and "`test -s src/cart.py` passed" in told


def test_a_change_after_slice_done_voids_the_handoff(project):
    project.open(TWO)
    project.write("src/cart.py")
    project.ok("slice", "done")
    project.put("src/cart.py", "total = -1\n")
    assert "void" in project.ok("status") and "void" in project.ok("review")
    done = project.person("approve")
    assert done.returncode == 1 and "void" in done.stdout
    assert project.json("status")["slice"] == "cart"
    assert "void" in project.prompt("Go on").context
    project.ok("slice", "done")
    assert "+total = -1" in project.approve()


def test_an_edit_outside_the_slice_leaves_the_handoff_valid(project):
    project.open(TWO)
    project.write("src/cart.py")
    project.ok("slice", "done")
    project.put("README.md", "# Mine\n")
    assert "not part of this review: README.md" in project.approve()


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("SessionStart", {"source": "startup", "session_id": "another"}),
        ("SessionStart", {"source": "resume"}),
        ("SessionStart", {"source": "compact"}),
        ("SessionStart", {"source": "clear"}),
        ("SubagentStart", {"agent_id": "helper", "agent_type": "general-purpose"}),
    ],
    ids=["start", "resume", "compaction", "clear", "subagent"],
)
def test_a_fresh_context_is_told_the_state_the_slice_and_its_files(project, event, fields):
    project.open(TWO)
    assert "src/cart.py" in project.prompt("Begin").context
    assert "src/cart.py" not in project.prompt("Go on").context
    told = project.hook(event, **fields).context
    assert "state: open" in told and "`cart`" in told and "src/cart.py" in told
    assert "src/other.py" not in told


def test_the_start_of_a_conversation_names_each_state(project):
    def told():
        project.session += "+"
        return project.hook("SessionStart", source="startup").context

    assert "state: locked" in told()
    project.put(".phaselock/plans/cart.md", plan_text(TWO))
    assert "state: waiting" in told()
    project.approve()
    project.write("src/cart.py")
    project.ok("slice", "done")
    assert "state: in review" in told()


def test_a_stop_is_blocked_once_for_each_set_of_errors(strict):
    strict.open({"all": ["src/**"]})
    strict.put("src/cart.py", "dump(1)\n")
    assert "NO-DUMP" in stop(strict)
    assert stop(strict, stop_hook_active=True) is None
    strict.put("src/cart.py", "total = 1\ndump(1)\n")
    assert stop(strict) is None
    strict.put("src/other.py", "dump(2)\n")
    assert "src/other.py" in stop(strict)
    assert stop(strict) is None


def test_ever_new_errors_do_not_block_for_ever(strict):
    strict.open({"all": ["src/**"]})
    blocks = []
    for number in range(8):
        strict.put(f"src/file{number}.py", "dump(1)\n")
        blocks.append(stop(strict, stop_hook_active=number > 0))
    assert blocks[0] and not blocks[-1]


def test_warnings_and_waiting_for_a_person_are_legal_stops(strict):
    assert stop(strict) is None
    strict.open(TWO)
    strict.write("src/cart.py", "trace(1)\n")
    assert stop(strict) is None
    strict.ok("slice", "done")
    assert stop(strict) is None
    strict.approve()
    strict.put("src/other.py", "dump(1)\n")
    strict.write(".phaselock/plans/cart.md", plan_text({**TWO, "more": ["a.py"]}))
    assert strict.state == "waiting"
    assert stop(strict) is None


EVENTS = {
    "prompt": lambda project, n: project.prompt(f"Go on, {n}").context,
    "write": lambda project, n: project.write("src/cart.py", f"total = {n}\n").context,
    "denied write": lambda project, _: project.denial("README.md"),
    "shell": lambda project, _: project.shell("ls").context,
    "read": lambda project, _: project.tool("Read", {"file_path": "README.md"}, lambda: None).context,
    "stop": lambda project, _: stop(project) or "",
}


@pytest.mark.parametrize("event", EVENTS)
def test_a_rejection_reaches_the_agent_once_at_its_next_event(project, event):
    project.open(TWO)
    project.write("src/cart.py")
    project.ok("slice", "done")
    assert project.person("reject", "Round", "half up").returncode == 0
    assert project.state == "open"
    assert "Round half up" in EVENTS[event](project, 2)
    assert "Round half up" not in EVENTS[event](project, 3)


def test_a_rejected_plan_waits_again_once_it_is_changed(project):
    project.write(".phaselock/plans/cart.md", plan_text(TWO))
    assert project.person("reject", "One slice will do").returncode == 0
    assert project.state == "locked"
    assert "One slice will do" in project.prompt("Go on").context
    assert project.person("approve").returncode == 1
    project.write(".phaselock/plans/cart.md", plan_text({"all": ["src/**"]}))
    assert project.state == "waiting"


def test_reject_needs_something_that_waits_and_a_reason(project):
    assert project.person("reject", "No").returncode == 1
    project.put(".phaselock/plans/cart.md", plan_text(TWO))
    assert project.person("reject", " ").returncode == 2
    assert project.state == "waiting"
