"""The person's ways out are explicit, expire where they grant, and are logged."""

import time

import pytest
from gate_support import SETTINGS, TWO_SLICES, decisions, held, overwrite, shell_verdict, verdict


def decide(project, *words):
    done = project.person(*words)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("glob", ["src/**", "src", "./src/"])
def test_allow_opens_only_what_it_names_on_every_route(project, glob):
    decide(project, "allow", glob, "--for", "30m")
    assert not project.write("src/cart.py").denial
    assert not project.shell(overwrite("src/other.py")).denial
    assert held(project) == []
    assert verdict(project, "README.md") == shell_verdict(project, "echo x > README.md") == "no-plan"
    assert len(project.json("status")["grants"]) == 1


def test_allow_takes_a_path_from_where_the_person_stands(project):
    project.root /= "src"
    decide(project, "allow", "cart.py", "--for", "30m")
    assert verdict(project, "cart.py") is None


def test_allow_opens_a_sensitive_file_only_by_name_and_a_protected_one_never(project):
    decide(project, "allow", "**", "--for", "30m")
    assert verdict(project, ".env") and verdict(project, SETTINGS) == "protected"
    decide(project, "allow", ".env", "--for", "30m")
    assert verdict(project, ".env") is None
    refused = project.person("allow", SETTINGS, "--for", "30m")
    assert refused.returncode != 0 and "protected" in refused.stdout


@pytest.mark.parametrize("words", [("allow", "src/**"), ("pause",)])
def test_a_grant_expires(project, words):
    decide(project, *words, "--for", "1s")
    time.sleep(1.1)
    assert verdict(project, "src/cart.py") == "no-plan"
    status = project.json("status")
    assert (status["grants"], status["paused_until"]) == ([], None)


@pytest.mark.parametrize("length", ["0s", "forever", "-1h", "100years", "99999999999999999999h"])
def test_a_grant_without_a_sensible_end_is_refused(project, length):
    assert project.person("pause", f"--for={length}").returncode == 2
    assert verdict(project, "src/cart.py") == "no-plan"


def test_resume_ends_a_pause_and_the_plan_goes_on(project):
    project.open(TWO_SLICES)
    decide(project, "pause", "--for", "1h")
    assert project.json("status")["paused_until"]
    assert not project.write("README.md", "# Paused\n").denial
    assert not project.shell(overwrite("src/other.py")).denial
    decide(project, "resume")
    assert [verdict(project, path) for path in ("src/cart.py", "README.md")] == [None, "outside-slice"]
    assert held(project) == []


def test_revoke_withdraws_the_plan_and_every_grant_and_tells_the_agent(project):
    project.open(TWO_SLICES)
    decide(project, "allow", "README.md", "--for", "1h")
    decide(project, "pause", "--for", "1h")
    decide(project, "revoke")
    assert "revoked" in project.prompt("Go on").context
    assert {verdict(project, path) for path in ("src/cart.py", "src/other.py", "README.md")} == {"no-plan"}
    assert project.person("revoke").returncode == 1


def test_the_log_gives_each_decision_in_order_with_its_reason(project):
    project.write("src/cart.py")
    project.open(TWO_SLICES)
    project.write("src/cart.py")
    project.shell(overwrite("README.md"))
    for words in ("accept", "allow docs/** --for 1h", "pause --for 1h", "resume", "revoke"):
        decide(project, *words.split())
    expected = {
        "deny": "no plan is approved",
        "approve": "cart",
        "pass": "src/cart.py",
        "hold": "README.md",
        "accept": "README.md",
        "allow": "docs/** until",
        "pause": "until",
        "resume": "in force",
        "revoke": "cart",
    }
    logged = [entry for entry in decisions(project) if entry[0] in expected]
    assert [decision for decision, _ in logged] == list(expected)
    assert all(expected[decision] in reason and reason in project.ok("log") for decision, reason in logged)
    assert len(project.json("log", "-n", "2")["entries"]) == 2


def test_the_log_does_not_pass_the_agents_control_codes_to_the_terminal(project):
    project.denial("src/\x1b[2Jcart.py")
    assert "\x1b[2J" not in project.person("log").stdout
