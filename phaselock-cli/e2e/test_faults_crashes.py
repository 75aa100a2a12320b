"""A killed or crowded process leaves nothing torn, lost or opened."""

import json
import shutil
import signal
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest
from gate_support import PLAN, SETTINGS, TWO_SLICES, decisions, held, overwrite, shell_call, verdict
from harness import BINARY, Terminal, plan_text

pytestmark = pytest.mark.slow

CHANGING_CALLS = "trace=/^(write|rename|link|unlink|copy_file_range|sendfile)"
STRAY = overwrite("README.md")
CROWD = 16
Outlook = namedtuple("Outlook", "state slice hold writable readme")


def waiting(project):
    project.put(PLAN, plan_text(TWO_SLICES))


def opened(project):
    project.open(TWO_SLICES)
    project.write("src/cart.py")


def in_review(project):
    opened(project)
    project.ok("slice", "done")


def paused(project):
    assert project.person("pause", "--for", "1h").returncode == 0


def holding(project):
    opened(project)
    project.put("README.md", "# Uncommitted\n")
    project.shell(STRAY)


def outlook(project):
    """What the agent and the person would meet."""
    status = project.json("status")
    writable = [path for path in ("src/cart.py", "src/other.py", "README.md") if not project.denial(path)]
    assert verdict(project, SETTINGS) == "protected"
    return Outlook(status["state"], status["slice"], status["hold"], writable, project.read("README.md"))


def kills(project, *words, payload=None):
    """Runs a command to its end, then from the same start killed just before each call that changes a file."""
    folder = project.root.parent
    saved, trace = (folder.with_name(f"{folder.name}-{name}") for name in ("saved", "trace"))
    shutil.copytree(folder, saved, symlinks=True)

    def run(*flags):
        command = ["strace", "-y", "-o", trace, "-e", CHANGING_CALLS, *flags, BINARY, *words]
        if payload:
            return project.execute(*command, stdin=json.dumps(payload)).returncode
        terminal = Terminal(command, project.root, project.env)
        if words[0] == "approve" and terminal.shows("[y/N]"):
            terminal.type("y\n")
        return terminal.finish().returncode

    def start_again():
        shutil.rmtree(folder)
        shutil.copytree(saved, folder, symlinks=True)

    assert run() == 0
    yield "not killed"
    counts = Counter()
    for line in trace.read_text().splitlines():
        call = line.partition("(")[0]
        counts[call] += 1
        # The terminal, pipes and scratch copies hold no state.
        is_on_disk = str(folder) in line.partition(", ")[0] or call.startswith(("rename", "link", "unlink"))
        if is_on_disk and "/scratch" not in line:
            start_again()
            assert run("-e", f"inject={call}:signal=KILL:when={counts[call]}") == -signal.SIGKILL, line
            yield line


@pytest.mark.parametrize(
    ("prepare", "command"),
    [
        (waiting, "approve"),
        (waiting, "reject why"),
        (waiting, "allow README.md --for 1h"),
        (waiting, "pause --for 1h"),
        (paused, "resume"),
        (opened, "slice done"),
        (opened, "revoke"),
        (opened, "plan close"),
        (in_review, "approve"),
        (in_review, "reject why"),
        (holding, "restore"),
        (holding, "accept"),
    ],
)
def test_a_killed_decision_opens_nothing_else_and_can_be_made_again(project, prepare, command):
    prepare(project)
    start, end, outcomes, litter = outlook(project), None, {}, []
    for point in kills(project, *command.split()):
        # The first turn is the run that nothing killed.
        end = end or outlook(project)
        outcome = outlook(project)
        assert outcome.writable in ([], start.writable, end.writable), point
        assert outcome.readme in (start.readme, end.readme), point
        if outcome != end:
            project.person(*command.split())
            outcome = outlook(project)
        outcomes[point] = outcome
        litter += [line for line in project.git("status", "--porcelain", "-uall").splitlines() if ".tmp" in line]
    assert len(outcomes) > 1 and end != start
    assert outcomes == dict.fromkeys(outcomes, end)
    assert litter == []


def test_a_hook_killed_before_a_command_leaves_the_gate_as_it_was(project):
    opened(project)
    start = outlook(project)
    outcomes = [
        (outlook(project), bool(project.shell(STRAY).context), held(project))
        for _ in kills(project, "hook", "claude", payload=project.payload("PreToolUse", **shell_call(STRAY)))
    ]
    assert len(outcomes) > 1 and outcomes == [(start, True, ["README.md"])] * len(outcomes)


def test_a_hook_killed_after_a_command_does_not_lose_its_stray_change(project):
    opened(project)
    project.put("README.md", "# Uncommitted\n")
    project.hook("PreToolUse", **shell_call(STRAY))
    project.execute("bash", "-c", STRAY)
    outcomes = set()
    for _ in kills(project, "hook", "claude", payload=project.payload("PostToolUse", **shell_call(STRAY))):
        assert "README.md" in project.ok("review") + project.ok("status")
        project.hook("PostToolUse", **shell_call(STRAY))
        project.ok("restore")
        outcomes.add(project.read("README.md"))
    assert outcomes == {"# Uncommitted\n"}


def test_a_killed_init_can_be_run_again_and_keeps_the_settings(blank):
    blank.put(SETTINGS, '{"model": "own"}')
    blank.git("init", "-q")
    words, outcomes = ("init", "--host", "claude", "--no-packs", "--no-model", "--yes"), set()
    for _ in kills(blank, *words):
        model = json.loads(blank.read(SETTINGS))["model"]
        blank.ok(*words)
        outcomes.add((model, len(json.loads(blank.read(SETTINGS))["hooks"]["PreToolUse"]), verdict(blank, "a.py")))
    assert outcomes == {("own", 1, "no-plan")}


def at_once(act):
    with ThreadPoolExecutor(CROWD) as pool:
        return list(pool.map(act, range(CROWD)))


def test_sixteen_first_hooks_in_a_clone_all_deny_and_are_all_logged(project):
    shutil.rmtree(project.root / ".phaselock/local")
    shutil.rmtree(project.home / "phaselock")
    assert at_once(lambda n: verdict(project, f"src/{n}.py")) == ["no-plan"] * CROWD
    assert len({reason for decision, reason in decisions(project) if decision == "deny"}) == CROWD


def test_sixteen_commands_at_once_inside_the_slice_start_no_hold(project):
    project.open({"notes": ["notes/**"]})
    (project.root / "notes").mkdir()
    assert at_once(lambda n: project.shell(overwrite(f"notes/{n}.txt")).body) == [{}] * CROWD
    project.ok("slice", "done")
    shown = project.approve()
    assert "Waiting" not in shown and all(f"notes/{n}.txt" in shown for n in range(CROWD))


def test_sixteen_stray_changes_at_once_are_all_held_and_restored(project):
    calls = [shell_call(overwrite(f"{n:02}.txt"), f"call-{n}") for n in range(CROWD)]
    assert at_once(lambda n: project.hook("PreToolUse", **calls[n]).body) == [{}] * CROWD

    def finish(n):
        project.put(f"{n:02}.txt", "stray")
        project.hook("PostToolUse", **calls[n])

    at_once(finish)
    assert held(project) == [f"{n:02}.txt" for n in range(CROWD)]
    assert project.person("restore").returncode == 0
    assert project.git("status", "--porcelain") == ""


def test_sixteen_firings_for_one_call_hold_once(project):
    at_once(lambda _: project.hook("PreToolUse", **shell_call(STRAY)))
    project.put("README.md", "stray")
    assert sum(at_once(lambda _: bool(project.hook("PostToolUse", **shell_call(STRAY)).context))) == 1
    assert [decision for decision, _ in decisions(project)].count("hold") == 1


def test_sixteen_grants_at_once_are_all_kept(project):
    assert at_once(lambda n: project.person("allow", f"{n}.txt", "--for", "1h").returncode) == [0] * CROWD
    assert sorted(project.json("status")["grants"]) == sorted(f"{n}.txt" for n in range(CROWD))
