"""One short pass over each part of the binary. `scripts/test-slow` runs it on the release build, which is static."""

from conftest import FILES
from harness import TOOLS, plan_text
from rulebook import ABOUT_SQL, found, put_topics, sent
from test_mcp import call_once


def test_a_write_is_denied_then_approved_then_linted(blank):
    project = blank.create({**FILES, "ruff.toml": '[lint]\nselect = ["S307"]\n'})
    assert "no plan is approved" in project.write("src/rate.py").denial
    project.put(".phaselock/plans/cart.md", plan_text({"rate": ["src/rate.py"]}))
    project.ok("plan", "check")
    project.approve()
    assert project.write("src/rate.py", "rate = 0.1\n").denial is None
    findings = project.write("src/rate.py", "rate = eval('0.1')\n").findings
    assert [(finding["tool"], finding["rule"]) for finding in findings] == [("ruff", "S307")]


def test_the_model_finds_a_rule_by_its_meaning(blank):
    project = put_topics(blank).create(FILES, "--host", "claude", "--no-packs", "--model", TOOLS / "model")
    assert project.json("rules", "index")["retrieval"] == "hybrid"
    # The text shares no word with the rule, so only the model can find it.
    assert found(project, "-k", "1", "invoice off by a penny") == ["MONEY-1"]
    assert "SQL-1" in sent(project.prompt(ABOUT_SQL))


def test_the_mcp_server_answers(project):
    failed, text = call_once(project, "status")
    assert not failed and '"locked"' in text


def test_help_is_printed(project):
    done = project.run("--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Usage: phaselock" in done.stdout
