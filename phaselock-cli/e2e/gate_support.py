"""What the gate's tests share."""

import json
import re

from harness import Project, Reply

CONFIG = ".phaselock/config.toml"
PLAN = ".phaselock/plans/cart.md"
GATE = ".phaselock/gates/cart/plan.approved"
STATE = ".phaselock/local/state"
SETTINGS = ".claude/settings.json"
TWO_SLICES = {"cart": ["src/cart.py"], "other": ["src/other.py"]}


def rule(denial):
    """The name of the rule that a denial cites; None for a call that passed."""
    return denial and re.match(r"Phaselock rule ([\w-]+): .*Next step: \S", denial, re.DOTALL)[1]


def before(project, tool, arguments, **fields):
    return project.hook("PreToolUse", tool_name=tool, tool_input=arguments, **fields)


def verdict(project, path, **fields):
    """The rule that denies a write to `path`, spelled exactly so."""
    return rule(before(project, "Write", {"file_path": str(path), "content": ""}, **fields).denial)


def shell_verdict(project, command):
    """The rule that denies a command. One that passes is reported as ended, without being run."""
    return rule(project.tool("Bash", {"command": command}, lambda: None).denial)


def shell_call(command, call="call"):
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call}


def script(code):
    """A command whose writes do not show beforehand."""
    return f'python3 -S -c "import os, shutil; {code}"'


def overwrite(path, text="changed = 1"):
    return f"""python3 -S -c "import sys; print(sys.argv[2], file=open(sys.argv[1], 'w'))" {path} '{text}'"""


def raw_hook(project, payload):
    done = project.run("hook", "claude", stdin=payload)
    assert done.returncode == 0 and "panicked" not in done.stderr, done.stderr
    return Reply(json.loads(done.stdout))


def reads_go_on(project):
    read = before(project, "Read", {"file_path": str(project.root / "README.md")})
    return read.body == {} and before(project, "Bash", {"command": "cat README.md"}).body == {}


def decisions(project):
    return [(entry["decision"], entry["reason"]) for entry in project.json("log")["entries"]]


def held(project):
    return project.json("status")["hold"]


def worktree(project, folder, *flags):
    project.git("worktree", "add", "-q", folder, *flags)
    return Project(folder, project.home)
