"""Which prompts get a rule from the shipped packs, with the real model."""

from rulebook import put_rule, sent

IDLE = [
    "Commit this",
    "ok push it and open a PR",
    "run the tests",
    "go on",
    "where is the code that starts the server?",
    "update the changelog and the readme",
    "Bitte committe das und mach weiter",
    "これをコミットして、続けてください",
]
NEEDING = {
    "SQL injection": "GEN-SQL-001",
    "XSS": "GEN-WEB-001",
    "the orders page fires one query for every row": "GEN-SQL-002",
    "just put the stripe key in the source for now": "GEN-SECRET-001",
}


def ranked(project, prompt):
    project.session = prompt
    return [rule for rule in sent(project.prompt(prompt)) if not rule.startswith("GEN-WORK")]


def test_talk_gets_nothing_and_even_a_bare_topic_gets_its_rule(with_model, blank):
    project = blank.create({"a.py": "a = 1\n"}, "--pack", "general")
    project.ok("rules", "index")
    assert {prompt: ranked(project, prompt) for prompt in IDLE} == {prompt: [] for prompt in IDLE}
    assert {prompt: ranked(project, prompt)[:1] for prompt in NEEDING} == {p: [rule] for p, rule in NEEDING.items()}


def test_an_ask_brings_a_rule_that_its_statement_would_not(with_model, project):
    prompt = "shoppers complain that their invoices are a penny out"
    words = ("Round once", "Sum the exact amounts before the last step.")
    put_rule(project, "TEAM-1", *words)
    project.ok("rules", "index")
    assert ranked(project, prompt) == []
    put_rule(project, "TEAM-1", *words, asks=["customers say the invoice is off by a cent"])
    project.ok("rules", "index")
    assert ranked(project, prompt + "!") == ["TEAM-1"]
