"""A rule file that cannot be read never silently loses its `deny`."""

import pytest
from linting import lint, slice_done

FILE = ".phaselock/rules/totals.md"
RULE = """---
id: TEAM-001
severity: high
check: {regex: "legacy_total", action: deny}
---
# Use the new total
Call the current function, and not the legacy one.
"""
BROKEN = {
    "key": RULE.replace("severity", "severty"),
    "check-key": RULE.replace("check", "chek"),
    "yaml": RULE.replace("deny}", "deny"),
    "utf-16": RULE.encode("utf-16"),
    "text-first": "<!-- ours -->\n" + RULE,
    "unclosed": RULE.replace("}\n---", "}"),
    "regex": RULE.replace("legacy_total", "legacy_total("),
    "action": RULE.replace("deny", "Deny"),
}


@pytest.fixture
def shop(project):
    project.put(FILE, RULE)
    project.open({"cart": ["src/cart.py"]})
    assert project.write("src/cart.py").denial is None
    return project


def assert_fails_closed(shop):
    denial = shop.write("src/cart.py").denial
    assert FILE in denial
    assert "phaselock waive" in denial
    assert FILE in slice_done(shop)["problems"][0]
    assert lint(shop)["status"] == 2


@pytest.mark.parametrize("case", BROKEN)
def test_writes_are_denied_until_the_file_is_repaired(shop, case):
    shop.put(FILE, BROKEN[case])
    assert_fails_closed(shop)
    assert shop.denial(".phaselock/plans/next.md") is None
    shop.put(FILE, RULE)
    assert shop.write("src/cart.py").denial is None


def test_a_file_that_cannot_be_opened_may_hold_a_deny(shop):
    (shop.root / FILE).unlink()
    (shop.root / FILE).symlink_to("gone.md")
    assert_fails_closed(shop)


def test_a_repeated_id_does_not_hide_a_deny(shop):
    shop.put(".phaselock/rules/advice.md", "---\nid: TEAM-001\n---\n# Be kind\nWrite clear messages.\n")
    assert_fails_closed(shop)


def test_a_blank_line_before_the_front_matter_is_harmless(shop):
    shop.put(FILE, "\n" + RULE)
    assert "breaks a rule" in shop.write("src/cart.py", "legacy_total = 1\n").denial


def test_a_person_can_waive_the_file(shop):
    shop.put(FILE, BROKEN["key"])
    assert shop.person("waive", FILE, "Its owner is away").returncode == 0
    assert shop.write("src/cart.py").denial is None
    assert slice_done(shop)["problems"] == []


def test_a_broken_file_without_a_deny_blocks_nothing(shop):
    shop.put(FILE, BROKEN["key"].replace("deny", "warn") + "A firewall needs action: deny.\n")
    shop.put(".phaselock/rules/guide.md", f"# Writing rules\n```yaml\n{RULE}```\n")
    assert shop.write("src/cart.py").denial is None
    assert slice_done(shop)["problems"] == []
