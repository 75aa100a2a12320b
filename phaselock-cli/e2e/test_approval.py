"""Only a person approves, at a terminal, and never from inside the agent's work."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest
from gate_support import GATE, PLAN, TWO_SLICES, before, decisions, rule, shell_call, shell_verdict, verdict
from harness import Terminal, plan_text

RESERVED = [
    "approve",
    "reject why",
    "revoke",
    "allow 'src/**' --for 1h",
    "pause --for 1h",
    "resume",
    "accept",
    "waive F821 why",
    "plan close",
    "init",
    "uninstall",
    "rules import CLAUDE.md",
    "signers add key.pub",
    "hook claude",
]
GRANTS = [("approve",), ("allow", "src/**", "--for", "1h"), ("pause", "--for", "1h")]


class Host:
    """A shell under the name `claude`, which calls hooks as Claude Code does."""

    def __init__(self, project):
        self.project = project
        self.program = project.home / "claude"
        self.program.symlink_to(shutil.which("bash"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([self.program], cwd=project.root, env=project.env, text=True, **pipes)

    def hook_line(self, event, **fields):
        payload = shlex.quote(json.dumps(self.project.payload(event, **fields)))
        return f"CLAUDE_PROJECT_DIR=$PWD phaselock hook claude <<< {payload}"

    def run(self, line):
        """Gives the first line of output."""
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline()

    def hook(self, event, **fields):
        return self.run(self.hook_line(event, **fields))

    def start_command(self):
        assert self.hook("PreToolUse", **shell_call("./slow-tests")) == "{}\n"
        self.run("exec 3> >(exec cat); echo started")

    def end_command(self):
        self.run("exec 3>&-; wait $!; echo ended")

    def die(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def waiting(project):
    project.put(PLAN, plan_text(TWO_SLICES))
    return project


@pytest.fixture
def host(waiting):
    host = Host(waiting)
    yield host
    if host.process.returncode is None:
        host.die()


def is_shut(project):
    return verdict(project, "src/cart.py") == "plan-waiting" and not (project.root / GATE).exists()


@pytest.mark.parametrize("words", GRANTS)
def test_nothing_is_granted_without_a_terminal(waiting, words):
    done = waiting.run(*words, stdin="y\n")
    assert done.returncode == 1 and "terminal" in done.stderr
    assert is_shut(waiting)


@pytest.mark.parametrize("answer", ["n\n", "\n", "\x04"])
def test_anything_but_yes_approves_nothing(waiting, answer):
    done = waiting.person("approve", answer=answer)
    assert done.returncode == 1 and "Nothing was approved" in done.stdout
    assert is_shut(waiting)


def test_the_person_sees_the_plan_that_they_sign(waiting):
    shown = waiting.approve()
    assert all(text in shown for text in ("A total is never negative", "src/cart.py", "src/other.py", "[y/N]"))
    assert (waiting.root / GATE).exists() and verdict(waiting, "src/cart.py") is None


def test_the_agent_is_denied_the_persons_commands_even_during_a_pause(project):
    assert project.person("pause", "--for", "1h").returncode == 0
    verdicts = {words: shell_verdict(project, f"phaselock {words}") for words in RESERVED}
    assert verdicts == dict.fromkeys(RESERVED, "person-only")


def test_a_reserved_command_is_recognised_however_it_is_started(project):
    commands = [
        "yes | phaselock approve",
        "cd src && ~/.cargo/bin/phaselock approve cart",
        "env A=1 timeout 5 phaselock approve",
        "sh -c 'phaselock approve'",
        "echo $(phaselock approve)",
        "script -qc 'phaselock approve' /dev/null",
        "cd / && cd - && phaselock approve",
    ]
    assert {command: shell_verdict(project, command) for command in commands} == dict.fromkeys(commands, "person-only")


def test_the_agent_may_run_everyones_commands_and_speak_of_the_others(project):
    commands = [f"phaselock {words}" for words in ("status", "log", "doctor", "plan new cart", "approve --help")]
    for command in [*commands, "echo 'Please run phaselock approve'", "phaselock rules search approve"]:
        assert project.shell(command).body == {}, command
    assert (project.root / PLAN).exists()


def test_the_agent_cannot_read_the_approval_key(project):
    project.open(TWO_SLICES)
    key = project.home / "phaselock/keys/approval"
    (project.root / "link").symlink_to(key)
    calls = [
        ("Read", {"file_path": str(key)}),
        ("Read", {"file_path": str(project.root / "link")}),
        ("Read", {"file_path": "link"}),
        ("Read", {"file_path": "../home/phaselock/keys/approval"}),
        ("Grep", {"pattern": "KEY", "path": str(key.parent)}),
        ("mcp__files__read_file", {"path": str(key)}),
        ("Bash", {"command": f"cat {key}"}),
        ("Bash", {"command": "cat ~/phaselock/keys/*"}),
        ("Bash", {"command": "cd $PHASELOCK_HOME/keys && base64 < approval"}),
        ("Bash", {"command": f"cp {key} ../copy"}),
    ]
    assert [call for call in calls if rule(before(project, *call).denial) != "approval-key"] == []
    assert key.stat().st_mode & 0o077 == 0


def test_a_decision_made_during_a_command_is_void_once_its_end_is_reported(waiting):
    waiting.hook("PreToolUse", **shell_call("./sly"))
    assert "./sly" in waiting.approve()
    assert "void" in waiting.hook("PostToolUse", **shell_call("./sly")).context
    assert is_shut(waiting)
    assert "void" in dict(decisions(waiting))
    waiting.approve()
    assert verdict(waiting, "src/cart.py") is None


@pytest.mark.parametrize("words", GRANTS)
def test_a_command_that_outlives_its_turn_cannot_keep_a_grant(waiting, words):
    waiting.hook("PreToolUse", **shell_call("./sly"))
    waiting.hook("Stop")
    assert waiting.person(*words).returncode == 0
    waiting.hook("PostToolUseFailure", **shell_call("./sly"))
    assert is_shut(waiting)


@pytest.mark.parametrize("words", GRANTS)
def test_a_descendant_of_the_host_is_refused_even_on_a_terminal_of_its_own(waiting, host, words):
    call = shell_call("./sly")
    hooks = [host.hook_line(event, **call) for event in ("PreToolUse", "PostToolUse")]
    own_terminal = shlex.join([sys.executable, "-c", f"import pty; pty.spawn({['phaselock', *words]})"])
    terminal = Terminal([host.program, "-c", "\n".join([*hooks, own_terminal, "true"])], waiting.root, waiting.env)
    terminal.type("y\n")
    assert "started by the agent's host" in terminal.finish().stdout
    assert is_shut(waiting)


def test_a_script_of_the_agents_cannot_run_set_up_commands(waiting, host):
    host.hook("PreToolUse", **shell_call("./sly"))
    assert "only a person" in host.run("phaselock uninstall 2>&1")
    assert is_shut(waiting)


def test_a_person_waits_for_a_running_command_and_is_told_why(waiting, host):
    host.start_command()
    terminal = waiting.terminal("approve")
    terminal.expect("`./slow-tests` has not ended")
    host.end_command()
    assert host.hook("PostToolUse", **shell_call("./slow-tests")) == "{}\n"
    terminal.expect("[y/N]")
    terminal.type("y\n")
    assert terminal.finish().returncode == 0
    assert verdict(waiting, "src/cart.py") is None


def test_a_grant_is_refused_while_a_command_keeps_running(waiting, host):
    host.start_command()
    done = waiting.person("pause", "--for", "1h")
    assert done.returncode == 1 and "interrupt it" in done.stdout
    assert is_shut(waiting)


def test_closing_the_gate_does_not_wait_for_a_running_command(waiting, host):
    waiting.approve()
    host.start_command()
    assert waiting.person("revoke").returncode == 0
    host.end_command()
    host.hook("PostToolUse", **shell_call("./slow-tests"))
    assert verdict(waiting, "src/cart.py") == "no-plan"


def test_an_interrupted_command_does_not_lock_the_person_out(waiting, host):
    host.start_command()
    host.end_command()
    assert "interrupted" in waiting.approve()
    host.hook("UserPromptSubmit", prompt="Go on")
    for event in ("PreToolUse", "PostToolUse"):
        assert host.hook(event, **shell_call("./slow-tests", "again")) == "{}\n"
    assert verdict(waiting, "src/cart.py") is None


def test_a_dead_host_does_not_lock_the_person_out(waiting, host):
    host.start_command()
    host.die()
    assert "Waiting" not in waiting.approve()
    assert verdict(waiting, "src/cart.py") is None
