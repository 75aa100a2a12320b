"""Reading changes no state, damage frees nothing, and a missed comparison is made up."""

import json

import pytest
from gate_support import STATE, shell_call
from harness import BINARY, Project
from ledger_support import CART, OTHER, begin, files_below, hand_in, lose_state, sh, strays, unreviewed
from opaque import held, program, ran, writing

READERS = [
    "status",
    "status --json",
    "review",
    "review --json",
    "log",
    "verify --base HEAD",
    "plan check",
]
DAMAGE = {
    "emptied": lambda state: b"",
    "cut short": lambda state: state[: len(state) // 2],
    "edited": lambda state: state.replace(b"src/other.py", b"src/outer.py"),
    "zeroed": lambda state: bytes(len(state)),
}


@pytest.fixture
def holding(project):
    ran(begin(project), writing(OTHER))
    assert held(project) == [OTHER]
    return project


def stored(project):
    """All but the caches, which a reader may fill."""
    local = project.root / ".phaselock/local"
    found = files_below(project.root / ".phaselock/gates", project.home / "phaselock")
    return found | {file: file.read_bytes() for file in [*local.glob("state*"), *local.glob("journal*")]}


@pytest.mark.parametrize(
    "meanwhile",
    [
        "true",
        "git switch -qc feature",
        f"git checkout -q {OTHER}",
        "echo 'A new aim.' >> .phaselock/plans/cart.md",
        f"echo damage >> {STATE}",
        "rm -r .phaselock/local",
    ],
)
def test_commands_that_only_read_change_no_state(holding, meanwhile):
    sh(holding, meanwhile)
    before, index = stored(holding), holding.git("ls-files", "--stage")
    for command in READERS:
        assert holding.run(*command.split()).returncode in (0, 1), command
        assert stored(holding) == before, command
    assert holding.git("ls-files", "--stage") == index


@pytest.mark.parametrize("home", ["home", "other"])
def test_doctor_changes_no_state_and_logs_no_denial(holding, tmp_path, home):
    before = stored(holding)
    assert Project(holding.root, tmp_path / home).run("doctor").stdout
    assert stored(holding) == before


@pytest.mark.parametrize("has_keys", [False, True])
def test_reading_under_another_home_keeps_the_plan_and_the_hold(holding, tmp_path, has_keys):
    if has_keys:
        Project(tmp_path / "theirs", tmp_path / "other").create({}).open({"cart": [CART]})
    visitor = Project(holding.root, tmp_path / "other")
    before = stored(holding)
    assert visitor.state != "open"
    for command in READERS:
        visitor.run(*command.split())
        assert stored(holding) == before, command
    ran(holding, f"HOME={visitor.home} PHASELOCK_HOME={visitor.home}/phaselock phaselock status")
    assert (holding.state, held(holding), holding.denial(CART)) == ("open", [OTHER], None)
    assert holding.shell("git commit -qam Work").denial


def test_an_agent_under_another_home_neither_commits_nor_erases_the_hold(holding, tmp_path):
    visitor = Project(holding.root, tmp_path / "other")
    visitor.hook("SessionStart", source="startup")
    assert visitor.denial(CART)
    assert visitor.shell("git commit -qam Work").denial
    assert (holding.state, held(holding)) == ("open", [OTHER])


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_state_locks_is_left_alone_and_frees_no_commit(holding, damage):
    damaged = damage((holding.root / STATE).read_bytes())
    holding.put(STATE, damaged)
    holding.hook("SessionStart", source="startup")
    holding.prompt("Go on.")
    assert holding.denial(CART)
    holding.shell("python3 --version")
    for command in ("git commit -qam Work", "git add -A && git commit -qm Work", f"git commit -qm Work {OTHER}"):
        assert holding.shell(command).denial, command
    holding.hook("Stop")
    assert any(STATE in warning for warning in holding.json("status")["warnings"])
    assert unreviewed(holding) == [CART, OTHER]
    assert (holding.root / STATE).read_bytes() == damaged


def test_approving_the_plan_again_does_not_free_what_lost_state_held(holding):
    lose_state(holding)
    assert holding.shell("git commit -qam Work").denial
    holding.approve()
    assert not holding.denial(CART)
    assert OTHER in holding.shell("git commit -qam Work").denial
    assert holding.person("accept").returncode == 0
    ran(holding, "git commit -qam Work")
    assert unreviewed(holding) == [CART, OTHER]


def miss_the_end(project, ending, command):
    call = shell_call(command)
    assert not project.hook("PreToolUse", **call).denial
    sh(project, command)
    if ending == "git fails":
        path = project.env["PATH"]
        program(project, "echo 'fatal: out of memory' >&2; exit 128", name="git")
        project.execute(BINARY, "hook", "claude", stdin=json.dumps(project.payload("PostToolUse", **call)))
        project.env["PATH"] = path


@pytest.mark.parametrize("ending", ["never runs", "git fails"])
@pytest.mark.parametrize("event", ["prompt", "commit", "slice done", "new conversation"])
def test_the_next_event_makes_up_a_missed_comparison(project, ending, event):
    miss_the_end(begin(project), ending, writing(OTHER))
    if event == "prompt":
        assert OTHER in project.prompt("Go on.").context
    elif event == "slice done":
        project.shell("phaselock slice done")
        assert project.state == "open"
    else:
        project.session = "next" if event == "new conversation" else project.session
        assert OTHER in project.shell("git commit -qam Work").denial
    assert held(project) == [OTHER]
    assert project.person("restore").returncode == 0
    assert project.read(OTHER) == "other = 0\n"


def test_a_persons_edit_after_a_missed_comparison_holds_nothing(project):
    miss_the_end(begin(project), "never runs", "python3 --version")
    project.put(OTHER, "mine = 1\n")
    project.prompt("Go on.")
    assert held(project) == []
    assert list(hand_in(project)) == [CART]


@pytest.fixture
def above(project):
    """An agent that was started in the project's parent folder, and has read a file of the project."""
    agent = Project(project.root.parent, project.home)
    agent.hook("SessionStart", source="startup")
    agent.tool("Read", {"file_path": str(project.root / CART)}, lambda: None)
    return agent


def test_a_write_from_the_parent_folder_is_denied_and_a_harmless_script_is_not(above, project):
    assert above.denial(f"shop/{CART}")
    assert ran(above, "python3 -S -c 'print(1)'").body == {}
    assert strays(project) == ([], [])


@pytest.mark.parametrize("command", ["sh shop/tool.sh", "cd shop && sh tool.sh", "sh outside.sh"])
def test_a_script_run_from_the_parent_folder_is_compared(above, project, command):
    for place, name in ((project, "tool.sh"), (above, "outside.sh")):
        place.put(name, f"echo 'total = 9' > {project.root / CART}\n")
    assert CART in ran(above, command).context
    assert CART in project.shell("git commit -qam Work").denial
    assert CART in above.shell("git -C shop commit -qam Work").denial


def test_an_mcp_tool_run_from_the_parent_folder_is_compared(above, project):
    above.tool("mcp__editor__replace", {"relative_path": f"shop/{CART}"}, lambda: project.put(CART, "total = 9\n"))
    assert held(project) == [CART]
