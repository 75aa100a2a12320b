"""Small rule books for the tests of retrieval and evaluation."""

import json
import re

TOPICS = {
    "SQL-1": ("Prevent SQL injection", "When a database query takes user input, bind each value as a parameter."),
    "LOG-1": ("Keep passwords out of logs", "When you write a log message, leave out passwords and card numbers."),
    "TIME-1": ("Store timestamps in UTC", "When you save a date, convert it from the local time zone to UTC."),
    "MONEY-1": ("Count money in cents", "When you add prices, use integer cents, as floats round badly."),
    "HTTP-1": ("Give network requests a timeout", "When you call a remote server, set a deadline and retry twice."),
    "HTML-1": ("Escape template output", "When a page prints a visitor's comment, escape the markup."),
    "FILE-1": ("Close file handles", "When you open a file, release its descriptor on every path."),
    "LOCK-1": ("Take mutexes in one order", "When threads hold two locks, a fixed order prevents deadlock."),
}
ABOUT_SQL = "Fix the SQL injection: bind user input as a parameter in the database query"


def rule_text(name, title, statement, details="", **keys):
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    return f"---\nid: {name}\n{front}---\n# {title}\n{statement}\n{details}"


def put_rule(project, name, *words, **keys):
    """Without words, the rule is the topic of that name."""
    project.put(f".phaselock/rules/{name}.md", rule_text(name, *(words or TOPICS[name]), **keys))


def put_topics(project):
    for name in TOPICS:
        put_rule(project, name)
    return project


def jsonl(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def sent(reply):
    """The ids of the rules in a hook's reply."""
    return re.findall(r"^\[([^\]\s]+)\]", reply.context, re.MULTILINE)


def found(project, *words):
    return [hit["id"] for hit in project.json("rules", "search", *words)["hits"]]


def listed(project):
    return [rule["id"] for rule in project.json("rules", "list")["rules"]]
