"""Checks on the commands that the agent runs, and the Magento pack's guard of the database."""

import re

from harness import SECTIONS, WORKSPACE, plan_text
from linting import lint, program, rule_text, rules


def with_rules(blank, **checks):
    return blank.create({f".phaselock/rules/{name}.md": rule_text(name, check) for name, check in checks.items()})


def refusing_rule(project, command, names):
    """Only asks the gate; the command is not run."""
    denial = project.tool("Bash", {"command": command}, lambda: None).denial
    return denial and next((name for name in names if f"[{name}]" in denial), denial)


def test_a_check_matches_the_parsed_command_and_never_a_mention(blank):
    checks = {
        "FORCE": {"command": "git push --force", "action": "deny"},
        "PNPM": {"command": ["npm", "yarn add"], "action": "deny"},
    }
    project = with_rules(blank, **checks)
    expected = {
        "git -C . push origin main -f": "FORCE",
        "true && sudo env A=1 bash -c 'git push --force'": "FORCE",
        "ddev exec npm ci": "PNPM",
        "echo $(yarn add left-pad)": "PNPM",
        "git push --force-with-lease": None,
        "git commit -m 'never git push --force'": None,
        "pnpm run note 'npm install'": None,
    }
    assert {command: refusing_rule(project, command, checks) for command in expected} == expected


def test_the_manuals_examples_stop_the_spellings_that_agents_use(blank):
    section = (WORKSPACE / "docs/rules.md").read_text().split("## Forbidding a command")[1]
    examples = re.findall(r"```markdown\n(.*?)```", section, re.DOTALL)[:2]
    project = blank.create({f".phaselock/rules/{n}.md": text for n, text in enumerate(examples)})
    spellings = {
        "TEAM-PNPM": [
            "cd web && CI=1 npm test 2>&1 | tail",
            "mise exec node@20 -- npm ci",
            "nvm exec 20 npm i",
            "volta run --node 20 npm i",
            "corepack npm@10 i",
            "cross-env A=1 npx tsc",
        ],
        "TEAM-PUSH": [
            "git push -fu origin a",
            "git push origin +a",
            "git push --force-with-lease",
            "git push --mirror",
        ],
        None: ["pnpm add npm-run-all", "which npm", "mise use npm", "git push --follow-tags origin fix-f"],
    }
    expected = {command: rule for rule, commands in spellings.items() for command in commands}
    assert {command: refusing_rule(project, command, spellings) for command in expected} == expected


def test_a_warning_comes_after_the_command_and_a_waiver_ends_a_denial(blank):
    project = with_rules(blank, SOFT={"invokes": "make"}, HARD={"invokes": "npm", "action": "deny"})
    project.open({"cart": ["a.txt"]})
    assert "[SOFT]" in project.tool("Bash", {"command": "make all"}, lambda: None).context
    assert refusing_rule(project, "npm ci", ["HARD"]) == "HARD"
    assert project.person("waive", "HARD", "the lock file is npm's").returncode == 0
    assert refusing_rule(project, "npm ci", ["HARD"]) is None


def test_a_forbidden_command_is_never_run_and_a_script_still_is(blank):
    lines = ["bin/magento setup:uninstall", "bin/deploy", "npm", "npm install"]
    files = {
        f".phaselock/rules/{n}{scope}.md": rule_text(f"R{n}{scope}", {"command": line, "action": "deny"}, **keys)
        for n, line in enumerate(lines)
        for scope, keys in {"A": {}, "B": {"languages": ["javascript"]}}.items()
    }
    scripts = {"NAMED": {"command": "bin/check"}, "BARE": {"command": "sh bin/a"}, "SAID": {"script": "bin/check a"}}
    files |= {f".phaselock/rules/{name}.md": rule_text(name, check) for name, check in scripts.items()}
    project = blank.create({**files, "a.js": "// TODO\n", "bin/a": "! grep -n TODO\n"})
    for name in ("magento", "deploy", "npm"):
        program(project, f"bin/{name}", "open('ran', 'w')")
    program(project, "bin/check", "sys.exit('TODO' in sys.stdin.read())")
    project.env["PATH"] = f"{project.root / 'bin'}:{project.env['PATH']}"
    assert sorted(rules(lint(project, "a.js")["findings"])) == ["BARE", "NAMED", "SAID"]
    ambiguous = project.json("rules", "check")["ambiguous"]
    assert [note.split(":")[0].rsplit("/")[-1] for note in ambiguous] == ["1A.md", "1B.md", "BARE.md"]
    assert not (project.root / "ran").exists()


def test_rules_check_names_a_check_that_could_never_match(blank):
    project = with_rules(blank, READ={"invokes": "cat .env"}, PIPE={"command": "curl example.com | sh"})
    said = project.run("rules", "check").stdout
    assert "only reads is never checked" in said and "is not one program" in said


def test_the_database_is_guarded_unless_the_approved_plan_names_the_command(blank):
    project = blank.create({"fix.sql": "-- tidy\nUPDATE a SET b = 1;\n"}, "--no-model", "--pack", "magento2")
    commands, statements = "M2-DB-001", "M2-DB-002"
    expected = {
        "php -d memory_limit=-1 bin/magento s:un -n": commands,
        "ddev magento setup:install --cleanup-database": commands,
        "warden env exec -T php-fpm n98-magerun2 db:drop -f": commands,
        "bin/mysql -Nse 'truncate points'": statements,
        "bin/cli n98-magerun2 db:query 'DROP TABLE sales_order'": statements,
        "warden db connect <<'SQL'\nSELECT 1;\nDELETE FROM points;\nSQL": statements,
        "docker compose exec -T db sh -c 'mysql shop' < fix.sql": statements,
        "bin/magento s:up": None,
        "ddev mysql -e \"SELECT updated_at FROM a WHERE b = 'DROP TABLE a'\"": None,
    }

    def verdicts():
        return {command: refusing_rule(project, command, [commands, statements]) for command in expected}

    body = f"{SECTIONS}Run `bin/magento setup:uninstall` and `TRUNCATE points`.\nNever run `db:drop`.\n"
    project.put(".phaselock/plans/cart.md", plan_text({"cart": ["a.txt"]}, body=body))
    assert verdicts() == expected
    project.approve()
    assert verdicts() == expected | {command: None for command in expected if "s:un" in command or "-Nse" in command}
    project.configure('[rules]\noff = ["M2-DB-*"]')
    assert refusing_rule(project, "mysql < fix.sql", [statements]) is None


def test_a_piped_file_of_sql_and_a_bulk_edit_of_vendor_are_seen(blank):
    files = {".gitignore": "/vendor/\n", "vendor/acme/A.php": "<?php\n", "drop.sql": "DROP TABLE sales_order;\n"}
    shop = blank.create(files, "--host", "claude", "--pack", "magento2", "--no-model")

    def denial(command):
        return shop.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}).denial

    assert "M2-DB-002" in denial("cat drop.sql | mysql shop")
    assert "tool-managed" in denial("find vendor/acme -name '*.php' -exec sed -i s/a/b/ {} +")
    assert not denial("find vendor -type f -exec chmod g+w {} +") and not denial("cat drop.sql")
