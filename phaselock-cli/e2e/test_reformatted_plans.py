"""Decisions about a plan outlast a formatter, and no change of meaning."""

import shutil

import pytest

PLAN = ".phaselock/plans/cart.md"
TEXT = """---
tier:   standard    # for now
slices:
- {"id": "tests", "files": ['tests/test_cart.py', "tests/test_discounts.py*", 'tests/more/**'], verify: 'true'}
- id: cart
  after: [ tests ]
  files: [src/cart.py]
---
Discounts
=========
## Call path
* The cart calls the *discount*, as [the notes](docs/a.md) say.
* A price is 2 * rate, in snake_case_ names.

1) First __this__
1) Then that
## Invariants
|Value|Rule|
|-|:-:|
|total|is never negative|

<!-- keep it simple -->
## Seams
The clock is injected.\x20\x20
~~~text
now = clock()\x20
~~~
## Failure modes
+ The rate is missing.
"""


def prettier(project):
    before = project.read(PLAN)
    assert project.execute("prettier", "--write", "--prose-wrap=always", "--print-width=40", PLAN).returncode == 0
    assert project.read(PLAN) != before


@pytest.fixture
def drafted(project):
    project.put(PLAN, TEXT)
    return project


def finish_slice(project, path):
    assert project.write(path).denial is None
    project.ok("slice", "done")
    project.approve()


def test_an_active_plan_stays_open(drafted):
    drafted.approve()
    drafted.put(PLAN, "".join(line.rstrip() + "\r\n" for line in TEXT.splitlines()))
    assert drafted.state == "open"
    prettier(drafted)
    assert drafted.state == "open"


def test_any_change_of_meaning_lapses_it(drafted):
    drafted.approve()
    for old, new in [
        ("never", "rarely"),
        ("src/cart.py", "src/other.py"),
        ("'true'", "'false'"),
        ("  after: [ tests ]\n", ""),
        ("clock()", "clock"),
        ("docs/a.md", "docs/b.md"),
        ("keep it simple", "skip the tests"),
    ]:
        drafted.put(PLAN, TEXT.replace(old, new))
        assert drafted.state == "waiting", new


@pytest.mark.parametrize("decision", [("reject", "Too broad"), ("plan", "close")])
def test_a_plan_that_was_turned_down_does_not_wait_again(drafted, decision):
    assert drafted.person(*decision).returncode == 0
    prettier(drafted)
    assert drafted.state == "locked"
    drafted.put(PLAN, TEXT + "More words.\n")
    assert drafted.state == "waiting"


def test_progress_is_known_without_local_state(drafted):
    drafted.approve()
    finish_slice(drafted, "tests/test_cart.py")
    prettier(drafted)
    drafted.commit()
    shutil.rmtree(drafted.root / ".phaselock/local")
    assert "Slice `cart` is open" in drafted.approve("cart")
    finish_slice(drafted, "src/cart.py")
    drafted.put(PLAN, TEXT)
    assert drafted.state == "locked"
    shutil.rmtree(drafted.root / ".phaselock/local")
    assert drafted.state == "locked"


def test_approved_sections_stay_approved(project):
    project.put(PLAN, TEXT.replace("standard", "complex"))
    for section in ("Call path", "Invariants"):
        assert f'Approved the section "{section}"' in project.person("approve", answer="y\nn\n").stdout
    prettier(project)
    assert 'Approved the section "Seams"' in project.person("approve", answer="y\nn\n").stdout
