"""Takes a project through a plan, and collects every kind of JSON that Phaselock prints on the way.

Each step arranges for lists to have entries, because an empty list hides the keys of its items.
"""

import json

from conftest import FILES
from harness import plan_text
from rulebook import ABOUT_SQL, put_rule, put_topics, rule_text
from test_mcp import connected

PLAN = ".phaselock/plans/cart.md"
SLICES = {"rate": {"files": ["src/rate.py"], "verify": "true"}, "total": ["src/cart.py"]}
FLAWED = "rate = eval('0.1')\n"


def command(project, name, *arguments):
    done = project.run(*name.split(), *arguments)
    assert done.stdout, f"{name}: {done.stderr}"
    return f"phaselock {name}", done.returncode, json.loads(done.stdout)


def tool(project, name, /, **arguments):
    failed, text = connected(project, lambda _, call: call(name, **arguments))
    return f"MCP tool {name}({', '.join(arguments)})", "an error" if failed else "a result", json.loads(text)


def event(project, name, **fields):
    payload = {"event": name, "session": "tour", "cwd": str(project.root), **fields}
    done = project.run("hook", "generic", stdin=json.dumps(payload))
    kind = f" {fields['tool']['kind']}" if "tool" in fields else ""
    reply = json.loads(done.stdout)
    # An event that is not understood is denied too, but by no rule.
    assert reply.get("deny", "Phaselock rule").startswith("Phaselock rule"), reply
    assert "cannot be used" not in done.stdout, reply
    return f"hook generic {name}{kind}", done.returncode, reply


def rules(project):
    yield command(project, "rules list --json")
    yield command(project, "rules show --json", "NO-EVAL")
    yield command(project, "rules search --json", ABOUT_SQL)
    yield command(project, "rules search --explain --json", ABOUT_SQL)
    yield tool(project, "rules_search", query=ABOUT_SQL, language="python", limit=1)
    yield tool(project, "rules_propose", markdown=rule_text("NEW-1", "Name each coupon", "Give it a code."))
    project.put(".phaselock/rules/broken.md", "---\nid: [\n---\n# Broken\n")
    yield command(project, "rules index --json")
    yield command(project, "rules check --json")
    project.git("clean", "-fdq", ".phaselock/rules", ".phaselock/proposals")
    project.ok("rules", "index")


def magento(project):
    project.put("app/code/Acme/Points/etc/module.xml", '<config><module name="Acme_Points"/></config>')
    yield command(project, "magento index --json")
    yield command(project, "magento find --json", "Acme_Points")
    yield tool(project, "magento_find", name="Acme_Point")
    project.git("clean", "-fdq", "app")


def locked(project):
    yield command(project, "doctor --json")
    yield event(project, "start")
    yield event(project, "prompt", prompt=ABOUT_SQL)
    yield event(project, "compact")
    yield event(project, "before", tool={"kind": "write", "path": "src/rate.py", "content": ""})
    yield event(project, "before", tool={"kind": "delete", "path": "src/cart.py"})
    yield event(project, "before", tool={"kind": "shell", "command": "rm src/cart.py"})
    yield event(project, "before", tool={"kind": "read", "path": "src/cart.py"})
    project.put(PLAN, plan_text(SLICES, body=""))
    yield command(project, "plan check --json")
    yield tool(project, "plan_check", plan="cart")


def open_slice(project):
    project.open(SLICES)
    assert project.person("waive", "SQL-1", "legacy").returncode == 0
    write = {"call": "one", "tool": {"kind": "write", "path": "src/rate.py", "content": FLAWED}}
    yield event(project, "before", **write)
    project.put("src/rate.py", FLAWED)
    yield event(project, "after", **write)
    yield event(project, "stop")
    for name in ("lint --json", "lint --format json", "lint --format sarif", "status --json", "plan graph --json"):
        yield command(project, name)
    yield command(project, "rules why --json")
    yield command(project, "rules check --json")
    yield command(project, "slice done --json")
    yield command(project, "review --json")
    yield tool(project, "status")
    yield tool(project, "lint", paths=["src"])
    yield tool(project, "slice_done")


def slice_in_review(project):
    project.write("src/rate.py", "rate = 0.1\n")
    yield command(project, "slice done --json")
    yield command(project, "review --json")
    yield command(project, "inbox --json")
    yield command(project, "wait --json", "--timeout", "0")
    yield tool(project, "wait", seconds=0)
    yield command(project, "verify --json", "--base", "HEAD")
    yield command(project, "log --json")
    yield command(project, "log --summary --json")
    yield command(project, "plan list --json")
    yield event(project, "end")


def evaluation(project):
    project.put("build/qrels", "q1 person SQL-1 1\nq2 person LOG-1 1\n")
    project.put("build/run", "q1 Q0 SQL-1 1 1.0 tour\n")
    labels = ("--qrels", "build/qrels")
    yield command(project, "eval score --json", *labels, "--run", "build/run")
    yield command(project, "eval score --by-source --json", *labels, "--run", "build/run")
    yield command(project, "eval compare --json", *labels, "build/run", "build/run")
    sample = ("sample", "--cache", "build/index")
    yield command(project, "eval run --json", *sample)
    yield command(project, "eval report --json", *sample, "--out", "build/report.html")


def tool_list(project):
    for listed in connected(project, lambda session, _: session.list_tools()).tools:
        yield f"MCP input of {listed.name}", "a result", dict.fromkeys(listed.input_schema.get("properties", ()))


def tour(project):
    """Gives the source, the outcome and the value of each piece of JSON."""
    put_topics(project)
    check = {"regex": "eval\\(", "action": "warn"}
    put_rule(project, "MONEY-1", cues=["rate ="])
    put_rule(project, "NO-EVAL", "Never evaluate text", "Parse it.", check=check, severity="critical")
    project.create({**FILES, "ruff.toml": '[lint]\nselect = ["S307"]\n'})
    for stage in (tool_list, rules, magento, locked, open_slice, slice_in_review, evaluation):
        yield from stage(project)
