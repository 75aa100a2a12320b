"""What a release stored opens, whole, in every later one. Never change a file in `frozen/`; add one."""

import base64
import hashlib
import json
import re
import time
from pathlib import Path

import phaselock
import pytest
from harness import TOOLS

RELEASES = sorted((Path(__file__).parent / "frozen").glob("*.json"))
STATE, INDEX = ".phaselock/local/state", ".phaselock/local/index.writ"
GATE = ".phaselock/gates/cart/plan.approved"


@pytest.fixture(params=RELEASES, ids=lambda file: file.stem)
def release(request):
    return json.loads(request.param.read_text())


@pytest.fixture
def thawed(blank, release):
    """A work tree with its second slice in review, a waiver and a held file, and its per-user folder."""
    for path, content in release["files"].items():
        blank.put(f"../{path}", content if isinstance(content, str) else base64.b64decode(content["base64"]))
    blank.git("init", "-q", "-b", "main")
    return blank


def test_the_config_plan_gate_files_and_state_go_on_where_they_stood(thawed):
    status = thawed.json("status")
    assert (status["state"], status["slice"], status["hold"], status["warnings"]) == (
        "in_review",
        "b",
        ["notes.txt"],
        [],
    )
    assert status["waivers"] == [{"id": "OLD-1", "reason": "legacy"}]
    assert thawed.person("restore").returncode == 0
    assert thawed.read("notes.txt") == "before\n"
    assert "+b = 2" in thawed.approve()
    assert (thawed.state, thawed.denial("c.py")) == ("open", None)
    assert "hold" in [entry["decision"] for entry in thawed.json("log")["entries"]]


def test_its_signed_reviews_still_verify(thawed):
    thawed.git("add", ".phaselock/config.toml")
    thawed.git("commit", "-qm", "Base")
    assert thawed.json("verify", "--base", "HEAD")["covered"] == ["a.py"]


def test_its_rule_and_index_open_with_todays_model(with_model, thawed):
    assert thawed.json("rules", "show", "OLD-1")["check"] == {"regex": "eval\\(", "action": "deny"}
    index = phaselock.Index.open(thawed.root / INDEX, model=next((thawed.home / "phaselock").glob("*.writ")))
    # It shares no word with the rule, so only the stored vector can find it.
    assert [hit.id for hit in index.search("remote attacker executes arbitrary script", 1)] == ["OLD-1"]


def test_its_index_is_upgraded_unasked(with_model, thawed):
    index = thawed.root / INDEX
    assert index.read_bytes().startswith(b"WRITINDX\x01")
    thawed.prompt("evaluate the code")
    deadline = time.monotonic() + 60
    while not index.read_bytes().startswith(b"WRITINDX\x02"):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert thawed.json("rules", "search", "remote attacker executes arbitrary script")["hits"][0]["id"] == "OLD-1"


def test_the_model_packs_to_the_released_bytes(packed_model, release):
    """The file is too large to freeze, so its digest is."""
    assert hashlib.sha256(packed_model.read_bytes()).hexdigest() == release["model_sha256"]


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        (".phaselock/config.toml", b"version = 1", b"version = 2\nnovel = 1", ["init", "--no-model"]),
        (".phaselock/plans/cart.md", b"tier:", b"version: 2\ntier:", ["plan", "check"]),
        (".phaselock/rules/old.md", b"id:", b"version: 2\nid:", ["rules", "check"]),
        (GATE, b'"version": 1', b'"version": 2', ["approve"]),
        (STATE, b"phaselock-state 1", b"phaselock-state 2", ["pause"]),
        (INDEX, b"WRITINDX\x01", b"WRITINDX\x03", ["rules", "index"]),
    ],
)
def test_a_newer_format_is_named_and_never_overwritten(thawed, path, old, new, words):
    newer = (thawed.root / path).read_bytes().replace(old, new)
    thawed.put(path, newer)
    thawed.prompt("evaluate the code")
    thawed.shell("python3 --version")
    done = thawed.person(*words)
    assert done.returncode != 0
    assert re.search(r"format version [23].*upgrade", done.stdout), done.stdout
    assert (thawed.root / path).read_bytes() == newer


def test_a_newer_model_is_named_and_never_overwritten(project, packed_model):
    model = project.home / "phaselock" / packed_model.name
    model.write_bytes(b"WRITMODL\x02\0\0\0" + bytes(100))
    assert re.search(r"format version 2.*upgrade", project.run("init", "--model", TOOLS / "model").stderr)
    assert model.stat().st_size == 112
