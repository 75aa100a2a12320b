"""The rule packs: their soundness, their checks, how they are chosen, and how a team changes them."""

import json
import re
import shutil

import pytest
from harness import WORKSPACE

PACKS = WORKSPACE / "phaselock-core/packs"
SPELLINGS = WORKSPACE / "phaselock-core/tests/spellings"
FEWEST_RULES = {"magento2": 65, "hyva": 15, "php": 20, "general": 25, "python": 12, "typescript": 12, "rust": 12}
LINTERS = ("php", "phpcs", "phpstan", "xmllint", "ruff", "mypy", "eslint", "tsc", "clippy")
MODULE = "app/code/Acme/Points"
THEMES = "app/design/frontend/Acme"
WITH_HYVA = "general hyva magento2 php"
OFFENCE = "<?php\nclass Accrual\n{\n    public function run()\n    {\n        ObjectManager::getInstance();\n    }\n}\n"


def with_packs(blank, *packs):
    """Without other linters, as the packs' checks need none."""
    blank.create({}, "--host", "claude", "--no-model", "--pack", ",".join(packs))
    blank.configure("".join(f"[linters.{linter}]\nenabled = false\n" for linter in LINTERS))
    return blank


def sources(project):
    return {rule["id"]: rule["source"] for rule in project.json("rules", "list")["rules"]}


def findings(project):
    done = project.run("lint", "--format", "json")
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)["findings"]


@pytest.mark.parametrize("pack", FEWEST_RULES)
def test_each_pack_passes_rules_check_and_has_enough_rules(blank, pack):
    project = with_packs(blank, pack)
    assert project.json("rules", "check")["problems"] == []
    assert list(sources(project).values()).count(pack) >= FEWEST_RULES[pack]


def test_no_link_dangles_when_the_packs_are_a_teams_own_rules(project):
    shutil.copytree(PACKS, project.root / ".phaselock/rules", dirs_exist_ok=True)
    assert project.json("rules", "check") == {"rules": len(list(PACKS.glob("*/*.md"))), "problems": []}


def test_every_rule_has_a_bad_example_a_good_one_and_a_reason():
    shape = re.compile(r"^# .+?\n\S.+?^## Bad\n.+?^## Good\n.+?^## Why\n\S", re.MULTILINE | re.DOTALL)
    assert {pack.name for pack in PACKS.iterdir()} == set(FEWEST_RULES)
    assert [rule.name for rule in PACKS.glob("*/*.md") if not shape.search(rule.read_text())] == []


def test_enough_magento_rules_have_a_check():
    assert sum("\ncheck:" in rule.read_text() for rule in PACKS.glob("magento2/*.md")) >= 25


def test_every_project_is_told_how_to_work_under_phaselock(blank):
    always = [rule.stem for rule in PACKS.glob("general/*.md") if "\nalways: true" in rule.read_text()]
    told = with_packs(blank, "general").hook("SessionStart", source="startup").context
    assert always and all(f"[{rule}]" in told for rule in always)


@pytest.mark.parametrize("pack", sorted(file.stem for file in SPELLINGS.glob("*.md")))
def test_each_check_catches_other_spellings_and_passes_lookalikes(blank, pack):
    project, cases = with_packs(blank, pack), {}
    parts = re.split(r"^## (\S+) (caught|passes)\n", (SPELLINGS / f"{pack}.md").read_text(), flags=re.MULTILINE)
    for rule, verdict, blocks in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        for path, code in re.findall(r"^```\w+ (\S+)\n(.*?)^```$", blocks, re.MULTILINE | re.DOTALL):
            assert not (project.root / path).exists(), f"two cases share {path}"
            project.put(path, code)
            cases[rule, path] = verdict
    checked = {rule.stem for rule in PACKS.glob(f"{pack}/*.md") if "\ncheck:" in rule.read_text()}
    checked -= {rule.stem for rule in PACKS.glob(f"{pack}/*.md") if " invokes:" in rule.read_text()}
    assert {rule for (rule, _), verdict in cases.items() if verdict == "caught"} == checked
    found = {(finding["rule"], finding["path"]) for finding in findings(project)}
    assert {case: "caught" if case in found else "passes" for case in cases} == cases


@pytest.mark.parametrize(
    ("files", "flags", "packs"),
    [
        ({}, [], "general"),
        ({"bin/magento": ""}, [], "general magento2 php"),
        ({"composer.json": "{}"}, [], "general php"),
        ({"composer.json": '{"type": "magento2-module"}'}, [], "general magento2 php"),
        ({"composer.json": '{"require": {"hyva-themes/magento2-default-theme-csp": "*"}}'}, [], WITH_HYVA),
        ({"composer.lock": '{"packages": [{"name": "hyva-themes/magento2-theme-module"}]}'}, [], WITH_HYVA),
        ({"vendor/hyva-themes/magento2-theme-module/composer.json": "{}"}, [], WITH_HYVA),
        ({f"{THEMES}/shop/theme.xml": "<theme><parent>Hyva/default</parent></theme>"}, [], WITH_HYVA),
        ({"composer.json": '{"require": {"hyva-themes/module-magento2-admin": "*"}}'}, [], "general php"),
        ({"pyproject.toml": ""}, [], "general python"),
        ({"package.json": "{}", "Cargo.toml": ""}, [], "general rust typescript"),
        ({"Cargo.toml": ""}, ["--pack", "magento2"], "general magento2 php"),
        ({"bin/magento": ""}, ["--no-packs"], ""),
    ],
)
def test_init_picks_packs_and_says_which(blank, files, flags, packs):
    blank.root.mkdir()
    blank.git("init", "-q")
    for path, content in files.items():
        blank.put(path, content)
    said = blank.ok("init", "--host", "claude", "--no-model", *flags)
    assert {pack for pack in FEWEST_RULES if re.search(rf"\b{pack}\b", said)} == set(packs.split())
    assert set(sources(blank).values()) == set(packs.split())
    assert not list(blank.root.glob(".phaselock/rules/**/*-001.md"))


def test_doctor_suggests_the_hyva_pack_to_a_shop_that_has_moved_to_hyva(blank):
    project, repair = with_packs(blank, "magento2"), "phaselock init --pack hyva"
    assert repair not in project.run("doctor").stdout
    project.put("composer.json", '{"require": {"hyva-themes/magento2-default-theme": "*"}}')
    assert repair in project.run("doctor").stdout
    project.ok("init", "--pack", "hyva", "--no-model")
    assert repair not in project.run("doctor").stdout
    assert set(sources(project).values()) == set(WITH_HYVA.split())


def test_each_template_of_a_hyva_shop_is_checked_for_its_own_stack(blank):
    project = with_packs(blank, "hyva")
    admin, hyva, luma = (
        f"{folder}/templates/item.phtml"
        for folder in (f"{MODULE}/view/adminhtml", f"{THEMES}/shop/Magento_Theme", f"{THEMES}/pay/Magento_Theme")
    )
    for path in (admin, hyva, luma):
        project.put(path, "<script>\n    require(['jquery'], function () {});\n</script>\n")
    project.put(f"{THEMES}/shop/theme.xml", "<theme><parent>Hyva/default</parent></theme>")
    for parent, rule in (("Hyva/default", "HYVA-JS-001"), ("Magento/luma", "M2-TPL-005")):
        project.put(f"{THEMES}/pay/theme.xml", f"<theme><parent>{parent}</parent></theme>")
        found = {(finding["path"], finding["rule"]) for finding in findings(project)}
        assert found == {(admin, "M2-TPL-005"), (hyva, "HYVA-JS-001"), (luma, rule)}


@pytest.mark.parametrize(
    ("pack", "rule", "other"), [("hyva", "HYVA-CSP", "M2-TPL-005"), ("magento2", "M2-TPL-005", "HYVA")]
)
def test_a_prompt_about_a_storefront_template_brings_the_rule_of_the_shops_stack(blank, pack, rule, other):
    prompt = f"Content Security Policy: refused to execute inline script in {MODULE}/view/frontend/templates/a.phtml"
    project = with_packs(blank, pack)
    project.ok("rules", "index")
    told = project.hook("UserPromptSubmit", prompt=prompt).context
    assert f"[{rule}" in told and f"[{other}" not in told


def test_an_unknown_pack_is_refused_with_the_known_ones(project):
    done = project.run("init", "--no-model", "--pack", "magento")
    assert done.returncode == 2 and "magento2" in done.stderr


@pytest.fixture
def offending(blank):
    project = with_packs(blank, "magento2")
    project.put(f"{MODULE}/Model/Accrual.php", OFFENCE)
    assert offences(project) == [(6, "error")]
    return project


def offences(project):
    return [(finding["line"], finding["severity"]) for finding in findings(project) if finding["rule"] == "M2-DI-002"]


@pytest.mark.parametrize("name", ["M2-DI-002", "M2-DI-*"])
def test_a_team_can_switch_a_rule_off(offending, name):
    offending.configure(f'[rules]\noff = ["{name}"]')
    assert offences(offending) == []
    assert "M2-DI-002" not in sources(offending)
    assert "M2-DI-002" not in offending.ok("rules", "search", "ObjectManager getInstance")
    offending.ok("rules", "check")


def test_a_team_can_change_a_severity(offending):
    assert offending.json("rules", "show", "M2-DI-002")["severity"] == "high"
    offending.configure('[rules]\nseverity = { "M2-DI-002" = "low" }')
    assert offending.json("rules", "show", "M2-DI-002")["severity"] == "low"


def test_a_team_can_replace_a_rule_and_its_check(offending):
    rule = "---\nid: M2-DI-002\ncheck: {regex: 'function run', action: warn}\n---\n# Name the work\nAvoid run.\n"
    offending.put(".phaselock/rules/ours.md", rule)
    assert sources(offending)["M2-DI-002"] == ".phaselock/rules/ours.md"
    assert offences(offending) == [(4, "warning")]
    offending.ok("rules", "check")


def test_rules_check_names_a_setting_for_a_rule_that_does_not_exist(blank):
    project = with_packs(blank, "php")
    project.configure('[rules]\noff = ["PHP-GHOST-001"]')
    done = project.run("rules", "check")
    assert done.returncode == 1 and "PHP-GHOST-001" in done.stdout


def test_a_certainty_denies_the_write_and_names_its_rule(blank):
    project = with_packs(blank, "magento2")
    project.open({"model": [f"{MODULE}/**"]})
    assert "M2-DI-002" in project.write(f"{MODULE}/Model/Accrual.php", OFFENCE).denial


@pytest.mark.parametrize(
    ("tier", "order"),
    [
        ("standard", "model wiring pages"),
        ("complex", "tests model wiring pages"),
    ],
)
def test_the_magento_template_has_a_modules_slices_in_order(blank, tier, order):
    project, plan = with_packs(blank, "magento2"), ".phaselock/plans/points.md"
    project.ok("plan", "new", "points", "--tier", tier)
    assert project.run("plan", "check").returncode == 1
    project.put(plan, re.sub("TODO: .*", "Orders earn points.", project.read(plan)).replace("path/to/Module", MODULE))
    project.ok("plan", "check")
    slices = project.json("plan", "graph")["slices"]
    assert [entry["id"] for entry in slices] == order.split()
    assert all(entry["after"] for entry in slices[1:])
