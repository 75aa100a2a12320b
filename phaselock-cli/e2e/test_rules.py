"""Which rules reach the agent, and when."""

import os
import time

import pytest
from rulebook import ABOUT_SQL, TOPICS, found, listed, put_rule, put_topics, sent

INDEX = ".phaselock/local/index.writ"
CACHING = ("Expire cached thumbnails", "When an avatar is replaced, purge its cached thumbnails.")
ABOUT_CACHING = "Purge the cached thumbnails when an avatar is replaced"
SQL_RULES = [
    "When a database query takes user input, never concatenate strings.",
    "SQL injection also hides in column names: check user input against a list.",
    "A stored procedure needs each parameter bound too, or SQL injection returns to the database.",
    "Review every raw database query for injection before you merge user features.",
]


@pytest.fixture
def book(project):
    return put_topics(project)


def ask(project, text=ABOUT_SQL):
    project.ok("rules", "index")
    return project.prompt(text)


def test_search_gives_the_best_k_in_order(book):
    hits = book.json("rules", "search", "-k", "2", "SQL injection, passwords in logs, UTC")["hits"]
    assert [set(hit) for hit in hits] == [{"id", "title", "score"}] * 2
    assert hits[0]["score"] >= hits[1]["score"]


def test_search_filters_only_when_asked(book):
    put_rule(book, "SQL-1", languages=["php"], paths=["app/**"])
    for flags in [(), ("--lang", "PHP"), ("--path", "app/Model/Cart.php")]:
        assert found(book, *flags, ABOUT_SQL)[0] == "SQL-1"
    for flags in [("--lang", "go"), ("--path", "lib/Cart.php")]:
        assert "SQL-1" not in found(book, *flags, ABOUT_SQL)
        assert found(book, *flags, "passwords in logs")[0] == "LOG-1"


@pytest.mark.parametrize("glob", ["*.py", "src/**/*.{py,pyi}", "src/", "./src/*.py", "/src/*.py"])
def test_a_path_may_be_spelled_as_people_do(book, glob):
    put_rule(book, "SQL-1", paths=[glob])
    assert "SQL-1" in found(book, "--path", "src/cart.py", ABOUT_SQL)


def test_severity_breaks_a_tie_but_not_a_clear_lead(book):
    for name, severity in [("A", "low"), ("B", "critical"), ("C", "medium")]:
        put_rule(book, name, *CACHING, severity=severity)
    assert found(book, ABOUT_CACHING)[:3] == ["B", "C", "A"]
    put_rule(book, "SQL-1", severity="low")
    assert found(book, ABOUT_SQL + " for the avatar")[0] == "SQL-1"


def test_explain_shows_shares_that_add_up(with_model, book):
    hit = book.json("rules", "search", "--explain", ABOUT_SQL)["hits"][0]
    assert hit["signals"]["lexical"] > 0 and hit["signals"]["vector"] > 0
    assert sum(hit["signals"].values()) == pytest.approx(hit["score"], abs=1e-4)
    text = book.ok("rules", "search", "--explain", ABOUT_SQL)
    assert all(signal in text for signal in hit["signals"])


def test_the_model_finds_a_rule_that_shares_no_word(with_model, book):
    assert found(book, "invoice total is off by a penny")[0] == "MONEY-1"


@pytest.mark.parametrize(("language", "is_sent"), [("python", True), ("php", False)])
def test_the_hook_filters_by_the_projects_languages(book, language, is_sent):
    put_rule(book, "SQL-1", languages=[language])
    assert ("SQL-1" in sent(ask(book))) == is_sent


def test_the_hook_filters_nothing_without_a_source_language(blank):
    put_topics(blank.create({"README.md": "# Shop\n", "deploy.sh": "true\n"}))
    put_rule(blank, "SQL-1", languages=["php"])
    assert "SQL-1" in sent(ask(blank))


def test_the_open_slice_adds_its_language_and_narrows_the_paths(book):
    put_rule(book, "SQL-1", languages=["php"])
    put_rule(book, "CACHE-1", *CACHING, paths=["web/**"])
    book.open({"one": ["app/Cart.php"]})
    assert "SQL-1" in sent(ask(book))
    assert "CACHE-1" not in sent(book.prompt(ABOUT_CACHING))
    assert "CACHE-1" in sent(book.prompt(ABOUT_CACHING + " in web/avatar.py"))


def test_a_rule_brings_what_it_depends_on_even_in_a_cycle(book):
    put_rule(book, "SQL-1", depends_on=["TIME-1", "GONE-1"])
    put_rule(book, "TIME-1", depends_on=["LOCK-1"])
    put_rule(book, "LOCK-1", depends_on=["SQL-1"])
    assert sent(ask(book)) == ["SQL-1", "TIME-1", "LOCK-1"]


def test_conflicts_and_related_rules_are_pointed_out(book):
    put_rule(book, "SQL-1", conflicts_with=["TIME-1"], related=["LOCK-1"])
    context = ask(book).context
    assert "Conflicts with TIME-1" in context and "Related: LOCK-1" in context


def test_always_rules_bypass_ranking_and_the_budget_once(book):
    book.configure("[rules]\nbudget = 0")
    put_rule(book, "LOCK-1", always=True)
    reply = ask(book)
    assert sent(reply) == ["LOCK-1"] and TOPICS["LOCK-1"][1] in reply.context
    assert sent(book.prompt("threads hold two locks and deadlock")) == []


def test_always_rules_shrink_to_a_line_each_within_the_hosts_limit(book):
    names = [f"MUST-{n:02}" for n in range(30)]
    for name in names:
        put_rule(book, name, f"Duty {name}", "Keep to this duty in all work. " * 30, always=True)
    reply = ask(book, "thanks, go on")
    assert sorted(sent(reply)) == names and len(reply.context) < 10_000


def test_shrunk_always_rules_still_say_something(book):
    heading = "Acme Shop Development Guide: Coding conventions for the whole repository"
    for n in range(60):
        put_rule(book, f"MUST-{n}", heading, f"Duty {n} holds. " + "Keep to it in all work. " * 10, always=True)
    context = ask(book, "thanks, go on").context
    assert [n for n in range(60) if f"Duty {n} holds" not in context] == []


@pytest.mark.parametrize("budget", [None, 150])
def test_the_best_come_in_full_and_the_next_as_lines_within_the_budget(book, budget):
    if budget:
        book.configure(f"[rules]\nbudget = {budget}")
    why = "## Why\n" + "It has gone wrong before. " * 30 + "\n"
    put_rule(book, "SQL-1", *TOPICS["SQL-1"], why)
    for n, statement in enumerate(SQL_RULES, 2):
        put_rule(book, f"SQL-{n}", "SQL injection in a database query", statement, why)
    reply = ask(book)
    assert len(reply.context[reply.context.index("\n[") :]) <= 4 * (budget or 1000)
    in_full = reply.context.count("## Why")
    assert in_full < len(sent(reply)) and bool(in_full) == (budget is None)
    assert "rules show" in reply.context and "## Why" in book.ok("rules", "show", sent(reply)[-1])


def test_a_near_duplicate_is_dropped(book):
    put_rule(book, "SQL-2", TOPICS["SQL-1"][0], TOPICS["SQL-1"][1].replace("each", "every"))
    assert len(sent(ask(book))) == 1
    assert sent(book.prompt(ABOUT_SQL + ", please")) == []


def test_a_rule_is_sent_once_in_each_conversation(book):
    assert sent(ask(book)) == ["SQL-1"]
    assert sent(book.prompt("There is another SQL injection")) == []
    book.hook("SessionStart", source="resume")
    assert sent(book.prompt(ABOUT_SQL)) == []
    book.session = "another"
    assert sent(book.prompt(ABOUT_SQL)) == ["SQL-1"]


@pytest.mark.parametrize("source", ["compact", "clear"])
def test_rules_are_sent_again_after_the_context_is_wiped(book, source):
    put_rule(book, "LOCK-1", always=True)
    assert sent(ask(book)) == ["LOCK-1", "SQL-1"]
    assert sent(book.hook("SessionStart", source=source)) == ["LOCK-1"]
    assert sent(book.prompt(ABOUT_SQL)) == ["SQL-1"]


def test_a_subagent_gets_its_own_copy(book):
    put_rule(book, "LOCK-1", always=True)
    ask(book)
    for agent in ["first", "second"]:
        assert sent(book.hook("SubagentStart", agent_id=agent, agent_type="Explore")) == ["LOCK-1"]
    assert sent(book.prompt(ABOUT_SQL + " again")) == []


@pytest.mark.parametrize("has_model", [False, True])
def test_silence_follows_evidence_and_not_length(request, book, has_model):
    if has_model:
        request.getfixturevalue("with_model")
    book.ok("rules", "index")
    chat = "That all looks good to me, thank you very much. I am off to lunch now, so carry on as you think best."
    for text in ["thanks, go on", "yes", "", "🙂", chat]:
        assert book.prompt(text).body == {}, text
    assert sent(book.prompt("SQL injection")) == ["SQL-1"]


def test_the_hosts_own_notice_gets_no_rules(book):
    assert ask(book, f"<task-notification>\n<result>{ABOUT_SQL}</result>\n</task-notification>").body == {}
    assert sent(book.prompt(ABOUT_SQL)) == ["SQL-1"]


@pytest.mark.parametrize("layout", ["{question}\n{log}", "{log}\n{question}"])
def test_a_question_is_answered_beside_a_megabyte_of_log(with_model, book, layout):
    log = "".join(f"12:00:{n % 60:02} worker-{n} heartbeat ok é\n" for n in range(30_000))
    assert len(log) > 1_000_000
    assert "SQL-1" in sent(ask(book, layout.format(question=ABOUT_SQL, log=log)))


def test_an_opened_slice_brings_the_rules_for_its_paths(book):
    put_rule(book, "MONEY-1", paths=["src/cart.py"])
    put_rule(book, "TIME-1", paths=["web/**"])
    put_rule(book, "LOCK-1", paths=["src/**"], languages=["go"])
    book.open({"one": ["src/cart.py"]})
    assert sent(ask(book, "go on")) == ["MONEY-1"]


def test_a_first_write_brings_rules_by_path_and_not_by_its_text(book):
    put_rule(book, "MONEY-1", paths=["**/price_*.py"])
    book.open({"one": ["src/**"]})
    ask(book, "go on")
    assert sent(book.write("src/other.py", f"# {ABOUT_SQL}\n")) == []
    assert sent(book.write("src/price_list.py")) == ["MONEY-1"]
    assert sent(book.write("src/price_tag.py")) == []


def test_a_code_pattern_brings_its_rule(book):
    put_rule(book, "LOG-1", languages=["python"], check={"pattern": "print($$$)", "action": "warn"})
    book.open({"one": ["src/cart.py"]})
    ask(book, "go on")
    assert sent(book.write("src/cart.py", "print(1)\n")) == ["LOG-1"]


def test_the_hook_follows_added_edited_and_removed_rules(book):
    book.ok("rules", "index")
    put_rule(book, "CACHE-1", *CACHING)
    assert sent(book.prompt(ABOUT_CACHING)) == ["CACHE-1"]
    book.ok("rules", "index")
    put_rule(book, "SQL-1", TOPICS["SQL-1"][0], TOPICS["SQL-1"][1] + " Ask Maria.")
    assert "Ask Maria." in book.prompt(ABOUT_SQL).context
    book.ok("rules", "index")
    (book.root / ".phaselock/rules/LOG-1.md").unlink()
    assert sent(book.prompt("Keep passwords out of the log message")) == []


DAMAGE = {
    "missing": lambda file: file.unlink(),
    "empty": lambda file: file.write_bytes(b""),
    "cut short": lambda file: os.truncate(file, file.stat().st_size // 2),
    "overwritten": lambda file: file.write_bytes(b"\xa5" * file.stat().st_size),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_hook_answers_over_a_broken_index_and_has_it_rebuilt(book, damage):
    book.ok("rules", "index")
    file = book.root / INDEX
    whole = file.read_bytes()
    DAMAGE[damage](file)
    assert sent(book.prompt(ABOUT_SQL)) == ["SQL-1"]
    deadline = time.monotonic() + 60
    while not (file.exists() and file.read_bytes() == whole):
        assert time.monotonic() < deadline, "the index was never rebuilt"
        time.sleep(0.02)


def test_search_repairs_an_index_with_one_wrong_byte(book):
    book.ok("rules", "index")
    content = bytearray((book.root / INDEX).read_bytes())
    content[content.rindex(b"Prevent SQL")] ^= 1
    book.put(INDEX, bytes(content))
    assert book.json("rules", "search", ABOUT_SQL)["hits"][0]["title"] == TOPICS["SQL-1"][0]


@pytest.mark.parametrize(
    "content",
    [
        b"---\nid: [\n---\n# Broken\n",
        b"---\nid: X-1\n# Never closed\n",
        b"\xff\xfe-\x00",
        b"---\nid: X\nsevrity: low\n---\n",
    ],
)
def test_one_bad_file_is_named_and_hides_no_other(book, content):
    book.put(".phaselock/rules/0-bad.md", content)
    assert sent(book.prompt(ABOUT_SQL)) == ["SQL-1"]
    assert sorted(listed(book)) == sorted(TOPICS)
    for command in ["index", "check"]:
        done = book.run("rules", command)
        assert done.returncode == 1 and "0-bad.md" in done.stdout + done.stderr


def test_a_rule_that_is_switched_off_is_neither_sent_nor_pulled_in(book):
    put_rule(book, "SQL-1", depends_on=["LOG-1"])
    book.configure('[rules]\noff = ["LOG-*"]')
    assert sent(ask(book, ABOUT_SQL + ", and keep passwords out of logs")) == ["SQL-1"]
