"""Each host's sample payloads, and the exact replies. UPDATE_SNAPSHOTS=1 rewrites the snapshots."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from conftest import FILES
from harness import WORKSPACE

HERE = Path(__file__).parent
FOLDERS = sorted(folder.name for folder in (HERE / "payloads").iterdir() if folder.is_dir())
RULE = "---\nid: SHOP-001\n---\n# Round a cart discount once\nWhen you add a discount to the cart, round it last.\n"
SHOP = {**FILES, ".phaselock/rules/discount.md": RULE, "ruff.toml": '[lint]\nselect = ["S307"]\n'}
FLAWED = "rate = eval('0.1')\n"
# Every Python file that a sample creates or edits. The samples' src/note.txt stays outside the slice.
WRITTEN = [f"src/{name}.py" for name in ("a", "basket", "cart", "discount", "from_sub", "rel", "via_shell")]
CONVERSATION = {"session_id", "sessionId", "conversation_id", "trajectory_id", "agent_id", "agentId"}
AFTER_WRITE = {
    "claude": "PostToolUse-Write",
    "codex": "PostToolUse-apply_patch",
    "copilot": "postToolUse-create",
    "cursor": "postToolUse-Write",
    "devin": "PostToolUse-write",
    "gemini": "AfterTool-write_file",
    "windsurf": "post_write_code-create",
}


@pytest.fixture
def shop(blank):
    return blank.create(SHOP)


def open_with_findings(project, content=FLAWED):
    project.open({"rate": ["src/*.py"]})
    for path in WRITTEN:
        project.put(path, content)


def samples(folder):
    return sorted(file.stem for file in (HERE / "payloads" / folder).glob("*.json"))


def send(project, folder, name, host=None, conversation=None, prefix=""):
    """The reply, as {"exit", "stdout", "stderr"}. Each sample starts a conversation, unless one is named."""
    text = (HERE / "payloads" / folder / f"{name}.json").read_text().replace("/home/dev/shop", str(project.root))
    payload = json.loads(text)
    payload.update(dict.fromkeys(CONVERSATION & payload.keys(), conversation or f"{folder}/{name}/{host}"))
    host = host or ("claude" if folder.endswith("claude-config") else folder)
    event = name.split("-")[:1] if host == "copilot" else []
    done = project.run("hook", host, *event, stdin=prefix + json.dumps(payload))
    return {"exit": done.returncode, "stdout": json.loads(done.stdout or "null"), "stderr": done.stderr}


def strings(value):
    return [value] if isinstance(value, str) else [text for item in value.values() for text in strings(item)]


def shapes(folder, name):
    """The replies that the host understands for this event, with * for any text."""
    event = name.split("-")[0]
    nested = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": "*"}}
    block = {"decision": "block", "reason": "*"}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "*"}
    claude = ({"hookSpecificOutput": {"hookEventName": event, **verdict}}, nested, block)
    deny, context, go_on = {
        "copilot": (verdict, {"additionalContext": "*"}, block),
        "copilot-via-claude-config": (claude[0], {**nested, "additionalContext": "*"}, block),
        "cursor": (
            {"permission": "deny", "user_message": "*", "agent_message": "*"},
            {"additional_context": "*"},
            {"followup_message": "*"},
        ),
        "devin": (block, nested, block),
        "gemini": ({"decision": "deny", "reason": "*"}, nested, block),
    }.get(folder, claude)
    for pattern, shape in [
        ("pretooluse|beforetool|before.*execution", deny),
        ("(session|subagent)start|.*prompt.*|beforeagent|posttooluse.*|aftertool", context),
        ("stop|agentstop|afteragent", go_on),
    ]:
        if re.fullmatch(pattern, event.lower()):
            return [{}, shape]
    return [{}]


def shape_of(reply):
    if isinstance(reply, str):
        return "*"
    literal = {"hookEventName", "permissionDecision", "permission", "decision"}
    return {key: value if key in literal else shape_of(value) for key, value in reply.items()}


@pytest.mark.parametrize("state", ["locked", "open"])
@pytest.mark.parametrize("folder", FOLDERS)
def test_every_sample_gets_its_snapshot_in_a_shape_that_the_host_knows(shop, folder, state):
    if state == "open":
        open_with_findings(shop)
    replies = {name: send(shop, folder, name) for name in samples(folder)}
    for name, reply in replies.items():
        if folder == "windsurf" and reply["exit"] == 2:
            assert reply["stderr"] and re.match("(pre|post)_(write|run|mcp)", name)
        elif folder == "windsurf":
            # Cascade shows a hook's output to the person.
            assert reply == {"exit": 0, "stdout": None, "stderr": ""}, name
        else:
            # No shape says "allow".
            assert (reply["exit"], reply["stderr"]) == (0, ""), name
            assert shape_of(reply["stdout"]) in shapes(folder, name), name
    lines = [
        f"{name} {json.dumps(reply if reply['exit'] else reply['stdout'], sort_keys=True)}\n"
        for name, reply in replies.items()
    ]
    text = "".join(lines).replace(str(shop.root), "/home/dev/shop")
    # The wording is the linter's, and may change with its version.
    text = re.sub(r'(\\"message\\":\\")[^"]*(\\")', r"\1...\2", text)
    snapshot = HERE / "snapshots" / f"{folder}-{state}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.parent.mkdir(exist_ok=True)
        snapshot.write_text(text)
    assert text == snapshot.read_text()


@pytest.mark.parametrize("folder", ["cursor", "devin"])
def test_claudes_hook_answers_in_the_shape_of_the_real_caller(shop, folder):
    open_with_findings(shop)
    for name in samples(folder):
        assert send(shop, folder, name, host="claude") == send(shop, folder, name), name


@pytest.mark.parametrize(
    ("folder", "prompt", "denied"),
    [("cursor", "beforeSubmitPrompt", "preToolUse-Shell"), ("devin", "UserPromptSubmit", "PreToolUse-exec")],
)
def test_when_both_sets_of_hooks_fire_both_deny_and_context_is_sent_once(shop, folder, prompt, denied):
    open_with_findings(shop)
    for name, text, count in [(prompt, "[SHOP-001]", 1), (AFTER_WRITE[folder], "S307", 1), (denied, "note.txt", 2)]:
        replies = [send(shop, folder, name, host, conversation="same") for host in (folder, "claude")]
        assert sum(text in json.dumps(reply) for reply in replies) == count, name


@pytest.mark.parametrize("host", AFTER_WRITE)
def test_context_stays_within_the_limit_and_findings_stay_valid_json(shop, host):
    for n in range(30):
        rule = f"---\nid: LONG-{n}\nalways: true\nlint: [S307]\n---\n# Règle {n}\n" + "Évitez <eval> ici. " * 60
        shop.put(f".phaselock/rules/long{n}.md", rule)
    shop.ok("rules", "index")
    shop.commit()
    open_with_findings(shop, FLAWED * 400)
    for name in samples(host):
        reply = send(shop, host, name)
        texts = strings(reply["stdout"] or {}) + [reply["stderr"]]
        assert max(len(text.encode()) for text in texts) < 10_000, name
        if name == AFTER_WRITE[host]:
            report = json.loads(re.search(r'^\{"findings".*', "\n".join(texts), re.M)[0])
            assert report["findings"] and len(report["findings"]) + report["omitted"] == 400


@pytest.mark.parametrize("folder", FOLDERS)
def test_an_unguarded_repository_gets_no_opinion(shop, folder):
    shop.ok("uninstall")
    for name in samples(folder):
        # Cascade would show `{}` to the person.
        no_opinion = None if folder == "windsurf" else {}
        assert send(shop, folder, name) == {"exit": 0, "stdout": no_opinion, "stderr": ""}, name


def test_cursors_byte_order_marks_change_nothing(shop):
    reply = send(shop, "cursor", "preToolUse-Write", prefix="\ufeff\ufeff")
    assert reply == send(shop, "cursor", "preToolUse-Write")
    assert reply["stdout"]["permission"] == "deny"


def test_windsurf_gets_rules_and_findings_in_its_next_denial_once(shop):
    def cascade(name):
        return send(shop, "windsurf", name, conversation="same")

    assert cascade("pre_user_prompt")["exit"] == 0
    assert "[SHOP-001]" in cascade("pre_write_code-create")["stderr"]
    open_with_findings(shop)
    cascade("post_write_code-create")
    first, second = cascade("pre_run_command"), cascade("pre_run_command")
    assert first["exit"] == second["exit"] == 2
    assert "S307" in first["stderr"] and "S307" not in second["stderr"]


def generic(project, event, **fields):
    event = {"event": event, "session": "s", "cwd": str(project.root), **fields}
    return json.loads(project.ok("hook", "generic", stdin=json.dumps(event)))


def test_the_neutral_protocol_carries_the_whole_loop(shop):
    write = {"kind": "write", "path": "src/discount.py", "content": FLAWED}
    assert "plan" in generic(shop, "start")["context"]
    assert "[SHOP-001]" in generic(shop, "prompt", prompt="Add a discount to the cart")["context"]
    assert generic(shop, "before", tool={"kind": "read", "path": "src/cart.py"}) == {}
    for tool in [write, {"kind": "delete", "path": "src/cart.py"}, {"kind": "shell", "command": "rm src/cart.py"}]:
        assert "no-plan" in generic(shop, "before", tool=tool)["deny"]
    shop.open({"rate": ["src/discount.py"]})
    assert generic(shop, "before", tool=write) == {}
    shop.put("src/discount.py", FLAWED)
    assert "S307" in generic(shop, "after", tool=write)["context"]
    assert "S307" in generic(shop, "stop")["continue"]
    assert generic(shop, "stop") == generic(shop, "end") == {}
    assert "src/discount.py" in generic(shop, "compact")["context"]


def test_a_neutral_tool_of_another_kind_is_watched(shop):
    call = {"call": "1", "tool": {"kind": "formatter"}}
    assert generic(shop, "before", **call) == {}
    shop.put("src/cart.py", "total = 1\n")
    assert "src/cart.py" in generic(shop, "after", **call)["context"]


@pytest.mark.parametrize(
    "event",
    [
        {"event": "before"},
        {"event": "before", "tool": {"kind": "write"}},
        {"event": "before", "tool": {"kind": "shell"}},
        {"tool": {"kind": "write", "path": "src/cart.py"}},
        {"event": "befor", "tool": {"kind": "write", "path": "src/cart.py"}},
    ],
    ids=json.dumps,
)
def test_a_malformed_neutral_event_lets_no_write_through(shop, event):
    assert "deny" in json.loads(shop.ok("hook", "generic", stdin=json.dumps(event)))


def test_the_manuals_connecting_script_works(shop):
    script = re.search(r"```python\n(.*?)```", (WORKSPACE / "docs/hosts.md").read_text(), re.S)[1]
    write = (sys.executable, "-c", f"{script}\nprint(write_file('s', 'src/discount.py', {FLAWED!r}))")
    assert "no-plan" in shop.execute(*write).stdout
    assert not (shop.root / "src/discount.py").exists()
    shop.open({"rate": ["src/discount.py"]})
    assert "S307" in shop.execute(*write).stdout
    assert shop.read("src/discount.py") == FLAWED


def test_a_monitor_is_a_shell_unless_it_listens_to_a_websocket(project):
    def denial(**arguments):
        return project.hook("PreToolUse", tool_name="Monitor", tool_input=arguments).denial

    assert denial(ws={"url": "wss://example.com/events"}) is None
    assert "src/cart.py" in denial(command="echo 1 > src/cart.py")


def test_the_powershell_tool_is_a_shell(project):
    reply = project.hook("PreToolUse", tool_name="PowerShell", tool_input={"command": "echo 1 > src/cart.py"})
    assert "src/cart.py" in reply.denial


@pytest.mark.parametrize("event_key", ["hook_event_name", "hookEventName"])
def test_every_file_of_vs_codes_edit_files_is_judged(project, event_key):
    def reply(*files):
        payload = {event_key: "PreToolUse", "cwd": str(project.root), "tool_name": "editFiles"}
        stdin = json.dumps({**payload, "tool_input": {"files": files}})
        return json.loads(project.ok("hook", "copilot", "preToolUse", stdin=stdin))

    project.open({"one": ["src/cart.py"]})
    assert reply("src/cart.py") == {}
    assert "src/other.py" in reply("src/cart.py", "src/other.py")["hookSpecificOutput"]["permissionDecisionReason"]
