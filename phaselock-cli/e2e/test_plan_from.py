"""`plan new --from`: drafts from plan-mode Markdown, spec-kit features and OpenSpec changes."""

import pytest
from harness import SECTIONS, plan_text

PLAN = ".phaselock/plans/gift-cards.md"
PLAN_MODE = """# Plan: Gift cards

## Context
Totals are explained in `README.md`.

## Steps
### Step 1: Store balances
Create `src/cards.py`, and allow it in `.claude/settings.json`.
### Step 2: Redeem at checkout
Call it in `cart.py:12`, on `POST /api/redeem`.

## Verification
Run `pytest tests/test_cart.py` with Python 3.12.
"""
PLAN_MODE_SLICES = [
    ("store-balances", [], ["src/cards.py"]),
    ("redeem-at-checkout", ["store-balances"], ["src/cart.py"]),
]
FEATURE = {
    "spec.md": "# Feature Specification: Gift cards\nA buyer pays with a card.\n",
    "plan.md": "# Implementation Plan: Gift cards\nBalances are kept in cents.\n",
    "tasks.md": """---
description: "Task list"
---
# Tasks: Gift cards
## Phase 1: Setup
- [x] T001 Create src/settings.py
## Phase 2: User Story 1 - Redeem (Priority: P1)
- [ ] T002 [P] [US1] Create the model in src/cards.py per data-model.md
## Phase 3: Polish
- [ ] T003 Run quickstart.md validation
""",
}
CHANGE = {
    "proposal.md": "## Why\nBuyers ask for cards.\n## Impact\n- Affected code: `src/cards.py`, `src/cart.py`\n",
    "design.md": "## Decisions\nBalances are kept in cents.\n",
    "tasks.md": "## 1. Model\n- [ ] 1.1 Add `src/cards.py`\n## 2. Checkout\n- [ ] 2.1 Add a redeem step\n",
    "specs/cards/spec.md": "## ADDED Requirements\n",
}


def slices(project):
    return [(entry["id"], entry["after"], entry["files"]) for entry in project.json("plan", "graph")["slices"]]


def todos(project):
    """The placeholders that `plan check` points at."""
    lines = project.read(PLAN).splitlines()
    named = [lines[problem["line"] - 1] for problem in project.json("plan", "check")["problems"]]
    return [line for line in named if line.startswith("TODO:")]


def put_all(project, folder, files):
    for name, text in files.items():
        project.put(f"{folder}/{name}", text)


@pytest.mark.parametrize(
    "saved",
    [PLAN_MODE, PLAN_MODE.replace("\n", "\r\n"), "\ufeff" + PLAN_MODE, "---\nowner: src/ann.py\n---\n" + PLAN_MODE],
    ids=["plain", "crlf", "bom", "front-matter"],
)
def test_steps_become_slices_and_the_missing_sections_are_asked_for(project, saved):
    project.put("notes.md", saved)
    assert PLAN in project.ok("plan", "new", "--from", "notes.md")
    assert slices(project) == PLAN_MODE_SLICES
    assert PLAN_MODE in project.read(PLAN)
    assert len(todos(project)) == 3


def test_a_complete_source_needs_only_its_approval(project):
    project.put("notes.md", PLAN_MODE + SECTIONS)
    project.commit()
    project.ok("plan", "new", "--from", "notes.md")
    assert project.denial("src/cards.py")
    project.approve()
    assert not project.denial("src/cards.py")
    assert project.denial("src/cart.py")


def test_plan_mode_gives_the_same_slices(project):
    project.hook("PostToolUse", tool_name="ExitPlanMode", tool_input={}, tool_response={"plan": PLAN_MODE})
    assert slices(project) == PLAN_MODE_SLICES


@pytest.mark.parametrize("given", ["", "tasks.md", "spec.md"])
def test_a_spec_kit_feature_is_read_whole(project, given):
    put_all(project, "specs/001-cards", FEATURE)
    project.ok("plan", "new", "--from", f"specs/001-cards/{given}")
    assert slices(project) == [("redeem", [], ["src/cards.py"])]
    assert all(text in project.read(PLAN) for text in (FEATURE["spec.md"], FEATURE["plan.md"], "T001"))
    assert len(todos(project)) == 3


@pytest.mark.parametrize("given", ["", *CHANGE])
def test_an_openspec_change_is_read_whole(project, given):
    put_all(project, "openspec/changes/gift-cards", CHANGE)
    project.ok("plan", "new", "--from", f"openspec/changes/gift-cards/{given}")
    assert slices(project) == [("model", [], ["src/cards.py"]), ("other-files", ["model"], ["src/cart.py"])]
    assert CHANGE["design.md"] in project.read(PLAN)
    assert '"2. Checkout" names no files' in todos(project)[-1]


def test_a_name_and_a_tier_are_taken(project):
    project.put("notes.md", PLAN_MODE)
    project.ok("plan", "new", "small", "--tier", "patch", "--from", "notes.md")
    assert project.json("plan", "check", "small")["problems"] == []
    assert slices(project) == [("main", [], ["src/cards.py", "src/cart.py"])]


@pytest.mark.parametrize("key", ["tier:", "teir:"])
def test_a_phaselock_plan_is_kept_as_it_is_even_with_a_mistake(project, key):
    text = plan_text({"cart": ["src/cart.py"]}).replace("tier:", key)
    project.put("notes.md", text)
    project.ok("plan", "new", "gift-cards", "--from", "notes.md")
    assert project.read(PLAN) == text


def test_an_existing_plan_is_never_replaced(project):
    project.put("notes.md", PLAN_MODE)
    project.put(PLAN, "Mine.\n")
    done = project.run("plan", "new", "--from", "notes.md")
    assert done.returncode == 1 and "exists" in done.stdout + done.stderr
    assert project.read(PLAN) == "Mine.\n"


@pytest.mark.parametrize(
    ("given", "content", "reason"),
    [
        ("absent.md", "", "absent.md"),
        ("src", "", "has no tasks.md"),
        ("notes.md", " \n", "is empty"),
        ("notes.md", "word " * 300_000, "over the limit"),
        ("notes.md", b"\x89PNG\r\n", "UTF-8"),
        ("notes.md", b"a\0b\0", "not text"),
    ],
    ids=["missing", "folder", "empty", "huge", "binary", "zeros"],
)
def test_a_source_that_holds_no_plan_is_an_error(project, given, content, reason):
    project.put("notes.md", content)
    done = project.run("plan", "new", "--from", given)
    assert done.returncode == 2 and reason in done.stderr
    assert not list(project.root.glob(".phaselock/plans/*.md"))
