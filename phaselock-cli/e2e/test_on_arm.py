"""The build for Linux on ARM under qemu, against the build for x86-64."""

import re

import pytest
from conftest import FILES
from emulation import OnArm
from harness import TOOLS
from rulebook import ABOUT_SQL, TOPICS, put_topics, sent

pytestmark = pytest.mark.emulated

QUERIES = [ABOUT_SQL, "invoice off by a penny", "the worker hangs for ever", "l'heure d'été décale les commandes"]


# Only the second has the dot-product instructions.
@pytest.fixture(params=["cortex-a72", "neoverse-n1"])
def arm(request, tmp_path):
    return OnArm(tmp_path / "arm/shop", tmp_path / "arm/home", request.param)


def test_a_write_is_denied_then_approved_then_passed(arm):
    arm.create(FILES)
    assert "no plan is approved" in arm.write("src/rate.py").denial
    arm.open({"rate": ["src/rate.py"]})
    assert arm.write("src/rate.py").denial is None
    assert "src/other.py" in arm.shell("echo 1 > src/other.py").denial


def test_the_model_is_packed_and_ranks_as_on_x86_64(arm, blank):
    def outcome(project):
        put_topics(project).create(FILES, "--host", "claude", "--no-packs", "--model", TOOLS / "model")
        assert project.json("rules", "index")["retrieval"] == "hybrid"
        hits = [project.json("rules", "search", "-k", len(TOPICS), query)["hits"] for query in QUERIES]
        return hits, sent(project.prompt(ABOUT_SQL))

    hits, rules = outcome(arm)
    assert (hits, rules) == outcome(blank)
    # The text shares no word with the rule, so only the model can find it.
    assert hits[1][0]["id"] == "MONEY-1" and "SQL-1" in rules


def test_the_demo_tells_the_same_story(arm, blank):
    def story(project):
        project.root.mkdir(parents=True)
        return project.ok("demo")

    told = story(arm)
    assert re.search(r"\[SHOP-MONEY-001\].*denied.*Approve\?.*findings.*verify", told, re.S), told
    assert told == story(blank)
