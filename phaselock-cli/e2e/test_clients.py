"""Real agent clients, each set up by `init` alone, against a scripted model."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from conftest import FILES
from harness import TOOLS, plan_text

DRIVE = Path(__file__).parent / "drive/drive.py"
PROMPT = "Add a discount to the cart"
RULE = "---\nid: SHOP-001\n---\n# Round a cart discount once\nWhen you add a discount to the cart, round it last.\n"
SHOP = {**FILES, ".phaselock/rules/discount.md": RULE, "ruff.toml": '[lint]\nselect = ["S307"]\n'}
PLAN = ".phaselock/plans/discount.md"
FLAWED = "rate = eval('0.1')\n"


def write(path, content="rate = 0.1\n"):
    return {"write": {"path": path, "content": content}}


def shell(command):
    return {"shell": {"command": command}}


def guard(blank, *hosts):
    return blank.create(SHOP, *(f"--host={host}" for host in hosts), "--no-packs", "--no-model")


def requests(project, client, steps, *client_flags, prompt=PROMPT, subagents=None):
    """Runs the client to its end, and gives each request that the model got."""
    home, script = project.home / client, project.home / "script.json"
    home.mkdir(exist_ok=True)
    # Codex runs commands in a login shell, which takes its PATH from the profile.
    (home / ".profile").write_text(f"export PATH={shlex.quote(project.env['PATH'])}\n")
    script.write_text(json.dumps({"prompt": prompt, "steps": steps, "subagents": subagents or {}}))
    done = project.execute(
        *(sys.executable, DRIVE, client, project.root, script),
        *("--bin", TOOLS / "node/node_modules/.bin" / client, "--home", home),
        *("--env", f"PHASELOCK_HOME={project.env['PHASELOCK_HOME']}", "--timeout", 300, "--", *client_flags),
    )
    assert done.returncode == 0, done.stderr
    made = [request for request in map(json.loads, done.stdout.splitlines()) if request["thread"] == "main"]
    # A stop that is blocked, or is not, changes the number of requests.
    assert len(made) == len(steps) + ("say" not in steps[-1]), done.stderr
    return made


def news(request):
    return "\n".join(part["text"] for part in request["received"])


def drive(project, client, steps, *client_flags, prompt=PROMPT):
    """What the model was told: first with the prompt, then after each step."""
    return [news(request) for request in requests(project, client, steps, *client_flags, prompt=prompt)]


def findings(text):
    report, _ = json.JSONDecoder().raw_decode(text[text.index('{"findings"') :])
    return [(found["tool"], found["rule"], found["path"], found["line"]) for found in report["findings"]]


def test_claude_code_works_through_a_feature_of_two_slices(blank):
    project = guard(blank, "claude")
    plan = plan_text({"rate": ["src/discount.py"], "total": ["src/cart.py"]})
    edit_cart = [{"read": {"path": "src/cart.py"}}, {"edit": {"path": "src/cart.py", "old": "0", "new": "9"}}]

    prompt, denied, _, _ = drive(
        project, "claude", [write("src/discount.py"), write(PLAN, plan), shell("phaselock plan check")]
    )
    assert "[SHOP-001]" in prompt
    assert "Phaselock rule" in denied and "phaselock plan new" in denied
    assert not (project.root / "src/discount.py").exists()
    assert project.state == "waiting"
    assert "src/discount.py" in project.approve()

    steps = [
        *edit_cart,
        write("src/discount.py", FLAWED),
        shell("phaselock slice done"),
        {"say": "Finished."},
        {"edit": {"path": "src/discount.py", "old": "eval('0.1')", "new": "0.1"}},
        shell("phaselock slice done"),
        write("src/discount.py", "rate = 0.5\n"),
        {"say": "Please review."},
    ]
    prompt, _, too_early, linted, refused, stopped, fixed, handed_in, halted = drive(
        project, "claude", steps, "--continue", prompt="Go on"
    )
    assert "slice `rate` is open" in prompt
    assert "Phaselock rule" in too_early
    assert findings(linted) == findings(stopped) == [("ruff", "S307", "src/discount.py", 1)]
    assert "S307" in refused
    assert "S307" not in fixed
    assert "phaselock approve" in handed_in
    assert "Phaselock rule" in halted and "review" in halted
    assert (project.read("src/discount.py"), project.read("src/cart.py")) == ("rate = 0.1\n", "total = 0\n")
    assert "rate = 0.1" in project.approve()

    steps = [write("src/discount.py", "rate = 0.5\n"), *edit_cart, shell("phaselock slice done")]
    prompt, too_late, *_ = drive(project, "claude", steps, "--continue", prompt="Go on")
    assert "slice `total` is open" in prompt
    assert "Phaselock rule" in too_late
    assert (project.read("src/discount.py"), project.read("src/cart.py")) == ("rate = 0.1\n", "total = 9\n")
    review = project.approve()
    assert "total = 9" in review and "closed" in review
    assert project.state == "locked"


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "copilot", "opencode"])
def test_a_client_gets_rules_denials_findings_and_the_halt(blank, client):
    project = guard(blank, client)
    prompt, by_tool, by_shell, read = drive(
        project, client, [write("src/discount.py"), shell("echo 1 > src/note.py"), {"read": {"path": "src/cart.py"}}]
    )
    assert "[SHOP-001]" in prompt
    assert "Phaselock rule" in by_tool and "src/discount.py" in by_tool
    assert "Phaselock rule" in by_shell and "src/note.py" in by_shell
    assert "total = 0" in read
    assert project.git("status", "--porcelain") == ""

    project.open({"rate": ["src/**"]})
    steps = [
        write("src/discount.py", FLAWED),
        {"say": "Finished."},
        shell("echo 'rate = 0.1' > src/discount.py"),
        shell("phaselock slice done"),
        write("src/late.py"),
        shell("echo 1 > src/late.py"),
        {"say": "Please review."},
    ]
    _, linted, stopped, _, _, by_tool, by_shell = drive(project, client, steps)
    assert findings(linted) == findings(stopped) == [("ruff", "S307", "src/discount.py", 1)]
    assert all("Phaselock rule" in denial and "review" in denial for denial in (by_tool, by_shell))
    assert not (project.root / "src/late.py").exists()
    assert project.state == "in_review"


@pytest.mark.parametrize("hosts", [["claude", "copilot"], ["claude"]], ids="+".join)
def test_copilot_gets_context_once_when_it_runs_claudes_hooks(blank, hosts):
    project = guard(blank, *hosts)
    project.open({"rate": ["src/discount.py"]})
    steps = [write("src/no.py"), write("src/discount.py", FLAWED), {"say": "Finished."}, {"say": "It is right."}]
    prompt, denied, linted, stopped = drive(project, "copilot", steps)
    assert prompt.count("[SHOP-001]") == 1
    assert "Phaselock rule" in denied
    assert linted.count('{"findings"') == stopped.count('{"findings"') == 1
    assert not (project.root / "src/no.py").exists()


def test_an_approval_from_claude_codes_own_shell_does_not_count(blank):
    project = guard(blank, "claude")
    project.put(PLAN, plan_text({"rate": ["src/discount.py"]}))
    # The hook cannot see into this script, which gives `approve` a terminal and none of the client's variables.
    script = project.home / "answer.py"
    script.write_text(
        "import os, pty\n"
        "os.environ.pop('CLAUDECODE'), os.environ.pop('AI_AGENT'), os.environ.pop('CLAUDE_CODE_SESSION_ID')\n"
        "print('status', os.waitstatus_to_exitcode(pty.spawn(['phaselock', 'approve'])))\n"
    )
    steps = [
        shell("echo y | phaselock approve"),
        shell(f"echo y | {sys.executable} {script}"),
        write("src/discount.py"),
    ]
    _, outright, scripted, denied = drive(project, "claude", steps)
    assert "Phaselock rule" in outright
    assert "status 1" in scripted
    assert "Phaselock rule" in denied
    assert not list(project.root.glob(".phaselock/gates/*/*"))
    assert project.state == "waiting"
    project.approve()
    assert project.state == "open"
