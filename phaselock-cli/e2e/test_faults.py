"""Past a limit or after a fault, writes are denied with the cause, and reads go on."""

import json
import re

import pytest
from gate_support import (
    CONFIG,
    PLAN,
    STATE,
    TWO_SLICES,
    before,
    decisions,
    held,
    overwrite,
    raw_hook,
    reads_go_on,
    rule,
    verdict,
)
from harness import plan_text

MIB = 1 << 20
WRITE = {"file_path": "src/cart.py", "content": ""}
SLICE = "slices:\n  - id: cart\n    files: [src/cart.py]\n"


def payload(project, tool, arguments, event="PreToolUse", **fields):
    return json.dumps(project.payload(event, tool_name=tool, tool_input=arguments, **fields))


def nested(project, tool, depth):
    return payload(project, tool, {**WRITE, "deep": None}).replace("null", "[" * depth + "]" * depth)


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


@pytest.fixture
def opened(project):
    project.open(TWO_SLICES)
    return project


def test_a_large_payload_passes_and_one_past_the_limit_is_denied_by_name(opened):
    assert before(opened, "Write", {**WRITE, "content": "x" * 8 * MIB}).body == {}
    assert "32 MiB" in before(opened, "Write", {**WRITE, "content": "x" * 33 * MIB}).denial
    assert before(opened, "Read", {**WRITE, "padding": "x" * 33 * MIB}).body == {}


def test_deep_json_passes_and_past_the_limit_is_denied_by_name(opened):
    assert raw_hook(opened, nested(opened, "Write", 100)).body == {}
    assert "depth limit" in raw_hook(opened, nested(opened, "Write", 100_000)).denial
    assert raw_hook(opened, nested(opened, "Read", 100_000)).body == {}


def test_a_long_command_passes_and_one_past_the_limit_is_denied_by_name(opened):
    def ask(lines):
        return before(opened, "Bash", {"command": "cat > src/cart.py <<'END'\n" + "x = 1\n" * lines + "END"})

    assert ask(100_000).body == {}
    assert rule(ask(200_000).denial) == "limit" and re.search(r"1 MiB|1048576", ask(200_000).denial)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("echo $(", ")"),
        ("( ", " )"),
        ("{ ", "; }"),
        ("if true; then ", "; fi"),
        ("cat <(", ")"),
        ("env ", ""),
        ("eval ", ""),
    ],
)
def test_nesting_is_followed_and_past_the_limit_is_denied_by_name(project, opening, closing):
    def ask(depth):
        return before(project, "Bash", {"command": opening * depth + "touch README.md" + closing * depth}).denial

    assert rule(ask(8)) == "no-plan"
    assert rule(ask(5000)) == "limit" and "nest" in ask(5000)


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("echo " + "{a,b}" * 200, id="braces"),
        pytest.param("echo " + "${a:-" * 20_000, id="parameters"),
        pytest.param("echo " + "$((" * 20_000, id="arithmetic"),
        pytest.param("[[ " + "! " * 100_000 + "a ]]", id="negations"),
        pytest.param("true | " * 100_000 + "true", id="pipeline"),
        pytest.param("a=x; " + "a=$a$a; " * 100 + "echo $a", id="doubling"),
        pytest.param("f() { f; f; }; f", id="recursion"),
        pytest.param("ls " + "*a" * 100 + "b", id="glob"),
    ],
)
def test_a_command_that_explodes_is_still_denied_before_the_deadline(project, command):
    assert rule(before(project, "Bash", {"command": f"touch README.md\n{command}"}).denial) in ("no-plan", "limit")


def test_a_byte_order_mark_is_fine_in_payload_config_and_plan(project):
    project.put(CONFIG, "\ufeff" + project.read(CONFIG))
    project.put(PLAN, "\ufeff" + plan_text(TWO_SLICES))
    project.approve()
    assert raw_hook(project, "\ufeff" + payload(project, "Write", WRITE)).body == {}
    other = payload(project, "Write", {"file_path": "README.md"})
    assert rule(raw_hook(project, "\ufeff" + other).denial) == "outside-slice"


def test_a_malformed_payload_is_denied_with_its_cause(opened):
    whole = payload(opened, "Write", WRITE)
    causes = {
        "": "JSON",
        "not json": "line 1",
        "[]": "JSON object",
        "{}": "no tool",
        whole[:-9]: "column",
        whole + whole: "trailing",
        payload(opened, 7, WRITE): "no tool",
        payload(opened, "Write", None): "no file",
        payload(opened, "Write", {"file_path": 7}): "no file",
        payload(opened, "Write", {"file_path": ""}): "no file",
        payload(opened, "Bash", {"command": None}): "command",
        payload(opened, "apply_patch", {"command": "no patch"}): "no file",
    }
    for text, cause in causes.items():
        denial = raw_hook(opened, text).denial
        assert rule(denial) == "broken" and cause in denial, text


def test_a_malformed_payload_blocks_no_read_prompt_or_stop(project):
    texts = [payload(project, "Read", WRITE)[:-9], payload(project, "Read", None), payload(project, "Grep", [7])]
    texts += [json.dumps(project.payload(event))[:-3] for event in ("UserPromptSubmit", "Stop", "SessionStart")]
    texts += [json.dumps(project.payload("EventOfALaterRelease"))]
    assert [raw_hook(project, text).body for text in texts] == [{}] * len(texts)


def test_odd_paths_get_the_ordinary_verdict(opened):
    for path in ("src/cart.py\0.txt", "src/cart.py/x", "a/" * 5000 + "x", "x" * 5000, "src/cart.py\n", "."):
        assert verdict(opened, path) == "outside-slice", path[:30]


def test_half_a_surrogate_pair_is_refused_with_its_cause_and_blocks_no_read(opened):
    # JavaScript hosts send one when they cut a string.
    assert "escape" in before(opened, "Write", {**WRITE, "content": "# \ud83d"}).denial
    assert before(opened, "Grep", {"pattern": "\ud83d"}).body == {}


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("packs = []", "packs = [}"), "config.toml:3"),
        (lambda text: text.replace("packs", "pack", 1), "config.toml:3"),
        (lambda text: text.replace("packs = []", "packs = 7"), "config.toml:3"),
        (lambda text: "<<<<<<< HEAD\n" + text, "config.toml:1"),
        (lambda text: text.replace("packs = []", 'packs = ["cobol"]'), "cobol"),
        (lambda text: text + '[linters.phpstna]\nwhen = "write"\n', "phpstna"),
        (lambda text: text.replace("version = 1", "version = 99"), "upgrade"),
        (lambda text: text.encode("utf-16"), "UTF-8"),
        (lambda text: "", "no `id`"),
    ],
)
def test_a_broken_config_denies_writes_names_the_repair_and_lets_reads_pass(opened, damage, cause):
    good = opened.read(CONFIG)
    opened.put(CONFIG, damage(good))
    for denial in (opened.denial("src/cart.py"), opened.shell(overwrite("src/cart.py")).denial):
        assert rule(denial) == "broken" and CONFIG in denial and cause in denial
        assert "lapsed" not in denial
    assert reads_go_on(opened)
    assert "decision" not in opened.prompt("Hello").body | opened.hook("Stop").body
    assert cause in opened.run("status").stdout and cause in opened.run("doctor").stdout
    assert not opened.shell("phaselock doctor").denial
    opened.put(CONFIG, good)
    assert opened.denial("src/cart.py") is None


@pytest.mark.parametrize(
    ("text", "place"),
    [
        pytest.param("# No front matter\n", ":1", id="bare"),
        pytest.param("", ":1", id="empty"),
        pytest.param("---\ntier: patch\n" + SLICE, ":1", id="unclosed"),
        pytest.param(f"---\ntier: huge\n{SLICE}---\nText.\n", ":2", id="tier"),
        pytest.param("---\ntier: patch\nslices:\n\t- id: cart\n---\nText.\n", ":4", id="tab"),
        pytest.param(f"---\ntier: patch\n{SLICE}    flies: [a]\n---\nText.\n", ":6", id="key"),
        pytest.param("---\nslices: " + "[" * 50_000 + "\n---\n", "", id="deep"),
        pytest.param(b"---\xff\xfe\x00", "", id="binary"),
    ],
)
def test_a_malformed_plan_is_named_with_its_place_and_opens_nothing(opened, text, place):
    opened.put(PLAN, text)
    check = opened.run("plan", "check")
    assert check.returncode in (1, 2) and f"cart.md{place}" in check.stdout + check.stderr
    assert opened.person("approve").returncode in (1, 2)
    assert opened.denial("src/cart.py") and reads_go_on(opened)
    assert not opened.write(PLAN, plan_text(TWO_SLICES)).denial


def test_a_malformed_plan_does_not_hide_a_good_one(project):
    project.put(PLAN, plan_text(TWO_SLICES))
    project.put(".phaselock/plans/newer.md", b"\xff")
    project.approve()
    assert project.denial("src/cart.py") is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:200],
        lambda text: b"\xff" * 99,
        lambda text: text.replace("src/cart.py", "README.md"),
    ],
    ids=["emptied", "cut", "binary", "edited"],
)
def test_damaged_state_is_locked_is_reported_and_can_be_approved_again(opened, damage):
    opened.put(STATE, damage(opened.read(STATE)))
    assert opened.denial("src/cart.py") and opened.denial("README.md") and reads_go_on(opened)
    assert STATE in opened.ok("status") + opened.ok("log")
    opened.approve("cart")
    assert opened.denial("src/cart.py") is None


def test_state_from_a_later_release_is_left_alone(opened):
    later = opened.read(STATE).replace("phaselock-state 1", "phaselock-state 99")
    opened.put(STATE, later)
    assert "upgrade" in opened.denial("src/cart.py") and reads_go_on(opened)
    assert opened.read(STATE) == later


def test_damaged_caches_change_no_verdict(opened):
    opened.prompt("Add a cart")
    opened.write("src/cart.py")
    local = opened.root / ".phaselock/local"
    for file in [local / "index.writ", local / "journal.jsonl", *local.glob("sessions/*")]:
        file.write_bytes(b"\xff{")
    assert "decision" not in opened.prompt("Add a total").body
    assert [verdict(opened, "README.md"), verdict(opened, "src/cart.py")] == ["outside-slice", None]
    assert decisions(opened)[-1][0] == "pass"


def test_without_git_writes_are_denied_and_reads_go_on(project):
    project.env["PATH"] = str(project.home)
    assert project.denial("src/cart.py") and reads_go_on(project)
    assert "git" in before(project, "Bash", {"command": "./build"}).denial


def test_the_journal_stays_bounded_and_keeps_the_newest(project):
    project.denial("first.py")
    journal = project.root / ".phaselock/local/journal.jsonl"
    line = journal.read_text()
    for turn in range(5):
        with journal.open("a") as file:
            file.write(line * (MIB // len(line)))
        project.denial(f"turn{turn}.py")
    assert size_of(journal.parent) < 3 * MIB
    assert "turn4.py" in decisions(project)[-1][1]


def test_snapshots_stay_bounded_and_keep_what_a_hold_needs(project):
    project.put("README.md", "# Uncommitted\n")
    project.shell(overwrite("README.md"))
    local = project.root / ".phaselock/local"
    for turn in range(48):
        project.put("draft.txt", f"{turn:8}" * 12_500)
        assert project.shell("env -i /bin/sh /dev/null").body == {}
        # The newest copies are spared for a while.
        project.execute("find", local / "objects", "-exec", "touch", "-t", "200001010000", "{}", "+")
    assert size_of(local) < 2 * MIB
    project.ok("restore")
    assert (project.read("README.md"), held(project)) == ("# Uncommitted\n", [])


def test_commands_that_never_end_do_not_pile_up(project):
    def start(count):
        for turn in range(count):
            before(project, "Bash", {"command": "./build"}, tool_use_id=f"{count}-{turn}")
        return (project.root / STATE).stat().st_size

    assert start(70) * 1.1 > start(30)
