"""Rules at the work: when a slice opens, at a write, and in the review; and the record of why."""

import pytest
from harness import SECTIONS, plan_text
from rulebook import ABOUT_SQL, put_rule, put_topics, sent

MODULE = "app/code/Acme/Points"


def reasons(project, *words):
    return {rule["id"]: (rule["reason"], rule["detail"]) for rule in project.json("rules", "why", *words)["rules"]}


@pytest.fixture
def cued(project):
    put_topics(project)
    put_rule(project, "TIME-1", cues=["utcnow("], depends_on=["LOG-1"])
    put_rule(project, "LOCK-1", cues=["threading.RLock("])
    put_rule(project, "HTTP-1", cues=["requests.get("])
    put_rule(project, "MONEY-1", cues=["new:src/price*.py"])
    put_rule(project, "FILE-1", cues=["open("], check={"regex": "leak", "action": "warn"})
    project.put("src/cart.py", "page = requests.get(url)\n")
    project.commit()
    project.ok("rules", "index")
    return project


def test_each_rule_comes_once_at_its_moment_and_the_reason_is_kept(cued):
    assert cued.ok("rules", "why") == "No rule has been sent yet.\n"
    body = SECTIONS + "Der Warenkorb wird mit `threading.RLock` geschützt.\n"
    cued.put(".phaselock/plans/cart.md", plan_text({"all": ["src/**"]}, body=body))
    cued.approve()
    assert sent(cued.hook("SessionStart", source="startup")) == ["LOCK-1"]
    assert sent(cued.write("src/cart.py", "page = requests.get(address)\r\n")) == []
    assert sent(cued.write("src/cart.py", "page = requests.get(address)\nnow = utcnow()\n")) == ["TIME-1", "LOG-1"]
    assert sent(cued.write("src/prices.py", "then = utcnow()\n")) == ["MONEY-1"]
    assert sent(cued.write("src/other.py", "leak = 1\n")) == ["FILE-1"]
    assert sent(cued.prompt(ABOUT_SQL)) == ["SQL-1"]
    assert reasons(cued) == {
        "LOCK-1": ("slice", "`threading.RLock(` in the plan"),
        "TIME-1": ("cue", "`utcnow(` in src/cart.py"),
        "LOG-1": ("dependency", "TIME-1"),
        "MONEY-1": ("path", "src/prices.py"),
        "FILE-1": ("finding", "FILE-1 in src/other.py"),
        "SQL-1": ("prompt", ""),
    }
    assert "The agent added `utcnow(` in src/cart.py." in cued.ok("rules", "why")

    cued.session = "another"
    cued.hook("SessionStart", source="startup")
    assert list(reasons(cued)) == ["LOCK-1"]
    assert len(reasons(cued, "sess")) == 6
    assert "no rule was sent in a conversation `third`" in cued.run("rules", "why", "third").stderr
    use = cued.json("rules", "check")["sent"]
    assert (use["conversations"], use["most"][0]) == (2, {"id": "LOCK-1", "times": 2})
    assert use["never"] == ["HTML-1", "HTTP-1"]
    assert "Never sent: HTML-1, HTTP-1." in cued.ok("rules", "check")


def test_the_review_lists_what_the_diff_adds_and_no_check_decides(cued, tmp_path):
    cued.open({"all": ["src/cart.py"]})
    added = "def stamp(clock):\n    return clock.utcnow(), open(__file__)\n"
    cued.write("src/cart.py", cued.read("src/cart.py") + added)
    cued.ok("slice", "done")
    listed = cued.json("review")["to_judge"]
    assert [(rule["id"], rule["path"], rule["cue"]) for rule in listed] == [("TIME-1", "src/cart.py", "utcnow(")]
    cued.ok("review", "--html", tmp_path / "review.html")
    for shown in ((tmp_path / "review.html").read_text(), cued.approve()):
        assert "Store timestamps in UTC" in shown.split("Rules for you to judge")[1]


def test_a_cue_that_can_never_count_is_a_problem(project):
    put_rule(project, "SQL-1", cues=["file:src/{a,b"])
    assert "the cue `file:src/{a,b` of rule SQL-1 never counts" in project.run("rules", "check").stdout


def test_the_packs_serve_wiring_templates_and_migrations(blank):
    files = {
        f"{MODULE}/etc/di.xml": "M2-DI-001",
        f"{MODULE}/view/frontend/templates/points.phtml": "M2-TPL-002",
        "tools/migrations/0002_points.sql": "GEN-MIGRATE-004",
    }
    shop = blank.create(dict.fromkeys(files, ""), "--host", "claude", "--pack", "magento2", "--no-model")
    assert shop.person("allow", "app/**", "tools/**", "--for", "5m").returncode == 0
    for path, rule in files.items():
        assert sent(shop.write(path, "<config/>\n")) == [rule]
