"""Gathering real queries and their labels: `eval collect`, `mine` and `judge`."""

import json

import pytest
from rulebook import ABOUT_SQL, jsonl, put_rule, put_topics

DATA = ".phaselock/local/eval"
JOURNAL = "[journal]\nprompts = true"
# Made up, and joined here so that no scanner takes them for real.
SECRETS = {
    "ghp_" + "a1B2" * 9: "push with {} please",
    "AKIA" + "Q7" * 8: "the key {} is refused",
    "sk-ant-" + "x9Y" * 12: "try {}",
    "hunter2horse": "set DB_PASSWORD={} in the job",
    "tiger4lily": "connect to mysql://shop:{}@db/shop",
    "plum tree 9": 'the config has "password": "{}"',
    "quiet7river": "run mysql --password {} first",
    "opaque.t0ken": "send Authorization: Bearer {}",
    "MIIEvQIBADAN": "-----BEGIN PRIVATE " + "KEY-----\n{}\n-----END PRIVATE KEY----- fails to load",
}


def queries(project):
    return {
        query["text"]: query["_id"] for query in map(json.loads, project.read(f"{DATA}/queries.jsonl").splitlines())
    }


def labels(project):
    return [tuple(line.split()) for line in project.read(f"{DATA}/qrels.tsv").splitlines()]


def claude(root, text):
    def user(content, **keys):
        return {"type": "user", "cwd": root, "message": {"role": "user", "content": content}, **keys}

    return [
        user(text),
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "An answer"}]}},
        user([{"type": "tool_result", "content": "A tool's output"}]),
        user("A caveat", isMeta=True),
        user("A subagent's task", isSidechain=True),
        user("<task-notification>Done</task-notification>"),
    ]


def codex(root, text):
    def item(role, words):
        return {"type": "response_item", "payload": {"role": role, "content": [{"type": "input_text", "text": words}]}}

    opening = [{"type": "session_meta", "payload": {"cwd": root}}, item("user", "<environment_context/>")]
    return [*opening, item("developer", "Instructions"), item("user", text), item("assistant", "An answer")]


def gemini(_, text):
    return [{"type": "user", "content": [{"text": text}]}, {"type": "gemini", "content": "An answer"}]


def copilot(root, text):
    return [
        {"type": "session.start", "data": {"context": {"cwd": root}}},
        {"type": "user.message", "data": {"content": text}},
        {"type": "assistant.message", "data": {"content": "An answer"}},
    ]


PLACES = {
    claude: ".claude/projects/{}/session.jsonl",
    codex: ".codex/sessions/2025/01/02/rollout-{}.jsonl",
    gemini: ".gemini/tmp/{}/chats/session-1.jsonl",
    copilot: ".copilot/session-state/{}/events.jsonl",
}


def test_prompts_are_not_kept_unless_switched_on(project):
    project.prompt(ABOUT_SQL)
    project.ok("eval", "collect")
    assert queries(project) == {}
    assert project.execute("grep", "-rq", ABOUT_SQL, ".phaselock", project.home).returncode == 1


def test_journal_prompts_are_collected_once_and_stay_out_of_git(project):
    project.configure(JOURNAL)
    project.commit()
    for text in [ABOUT_SQL, "<task-notification>Done</task-notification>", "Add a coupon field", ABOUT_SQL]:
        project.prompt(text)
    for _ in range(2):
        project.ok("eval", "collect")
    assert list(queries(project)) == [ABOUT_SQL, "Add a coupon field"]
    assert len(project.read(f"{DATA}/queries.jsonl").splitlines()) == 2
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("source", ["journal", "transcript"])
def test_likely_secrets_never_reach_the_disk(project, source):
    project.configure(JOURNAL)
    prompts = [text.format(secret) for secret, text in SECRETS.items()]
    if source == "journal":
        for text in prompts:
            project.prompt(text)
    else:
        project.put(
            project.home / PLACES[claude].format("shop"), jsonl(claude(str(project.root), text)[0] for text in prompts)
        )
    project.ok("eval", "collect")
    assert len(queries(project)) == len(SECRETS)
    assert [secret for secret in SECRETS if project.execute("grep", "-rqF", secret, ".phaselock").returncode != 1] == []


def test_ordinary_words_are_not_taken_for_secrets(project):
    project.configure(JOURNAL)
    prompts = [
        "Add basic validation to the form",
        "The foreign key is missing on the order table",
        "The CSRF token is rejected after login",
        "Fix app/code/Acme/Oauth2/Model/V2/Sha256Signer.php",
    ]
    for text in prompts:
        project.prompt(text)
    project.ok("eval", "collect")
    assert list(queries(project)) == prompts


@pytest.mark.parametrize("host", PLACES)
def test_only_what_a_person_typed_in_this_project_is_collected(project, host):
    for name, root in {"ours": str(project.root), "theirs": f"{project.root}-other"}.items():
        file = project.home / PLACES[host].format(name)
        project.put(file, '{"type":"unknown"}\n' + jsonl(host(root, f"A prompt of {name}")) + '{"type":"us')
        if host is gemini:
            project.put(file.parents[1] / ".project_root", root)
    project.ok("eval", "collect")
    assert list(queries(project)) == ["A prompt of ours"]
    project.ok("eval", "collect", file)
    assert list(queries(project)) == ["A prompt of ours", "A prompt of theirs"]


def test_a_named_file_that_is_no_transcript_is_not_passed_over(project):
    project.put("chat.txt", "Add a coupon field\n")
    for name in ["chat.txt", "nowhere.jsonl"]:
        done = project.run("eval", "collect", name)
        assert name in done.stdout + done.stderr


@pytest.mark.parametrize("action", ["warn", "deny"])
def test_a_check_that_fires_labels_the_prompt_before_it(project, action):
    project.configure(JOURNAL)
    put_rule(put_topics(project), "LOG-1", languages=["python"], check={"pattern": "print($$$)", "action": action})
    project.open({"one": ["src/cart.py"]})
    project.prompt("Rename the total")
    project.prompt("Trace the login")
    project.write("src/cart.py", "print(1)\n")
    project.ok("eval", "collect")
    assert labels(project) == [(queries(project)["Trace the login"], "check", "LOG-1", "1")]


def test_mining_labels_commits_and_removes_the_name(project):
    put_rule(put_topics(project), "FILE-1", lint=["SIM115"])
    for message in [
        "Bind the search term (SQL-1)",
        "Close the file handle\n\nFixes SIM115.",
        "See SQL-12 and SIM1150",
        "SQL-1",
    ]:
        project.commit(message)
    for _ in range(2):
        project.ok("eval", "mine")
    ids = queries(project)
    expected = {"Bind the search term": "SQL-1", "Close the file handle": "FILE-1"}
    assert set(ids) == set(expected)
    assert set(labels(project)) == {(ids[text], "commit", rule, "1") for text, rule in expected.items()}
    assert project.json("eval", "run")["metrics"]["hit@5"]["mean"] == 1


def judge(project, keys):
    terminal = project.terminal("eval", "judge")
    for key in keys:
        terminal.expect("[y/n/s/q]")
        terminal.type(key)
    done = terminal.finish()
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_judging_takes_one_key_each_and_resumes(project):
    texts = {"first": "SQL injection", "second": "passwords", "third": "deadlock"}
    put_topics(project).put(f"{DATA}/queries.jsonl", jsonl({"_id": name, "text": text} for name, text in texts.items()))
    judge(project, "ysq")
    assert labels(project) == [("first", "person", "SQL-1", "1")]
    assert "SQL-1" not in judge(project, "ny")
    assert labels(project)[1:] == [("second", "person", "LOG-1", "0"), ("third", "person", "LOCK-1", "1")]
    assert "[y/n/s/q]" not in judge(project, "")


def test_judging_can_add_a_query_to_a_rules_asks(project):
    put_topics(project).put(f"{DATA}/queries.jsonl", jsonl([{"_id": "q", "text": "a deadlock: at checkout"}]))
    judge(project, "a")
    assert 'asks:\n  - "a deadlock: at checkout"\n---' in project.read(".phaselock/rules/LOCK-1.md")
    assert labels(project) == [("q", "person", "LOCK-1", "1")]
    assert json.loads(project.read(f"{DATA}/queries.jsonl"))["metadata"] == {"set": "ask"}


def test_the_pool_holds_what_only_the_model_finds(with_model, project):
    put_topics(project).put(f"{DATA}/queries.jsonl", jsonl([{"_id": "q", "text": "invoice off by a penny"}]))
    assert "[y/n/s/q]" in judge(project, "nq")
    assert len(labels(project)) == 1


def test_judging_needs_a_terminal(project):
    done = project.run("eval", "judge", stdin="yyy")
    assert done.returncode == 1 and "terminal" in done.stderr
