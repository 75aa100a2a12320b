"""Every name that a release offered still exists. Never change a file in `frozen/surface/`; add one."""

import json
from pathlib import Path

import surface

RELEASES = sorted((Path(__file__).parent / "frozen/surface").glob("*.json"))


def lost(part, facts):
    released = {fact for file in RELEASES for fact in json.loads(file.read_text())[part]}
    assert released, f"no release records its {part}"
    return sorted(released - set(facts))


def test_the_c_library_keeps_its_functions_types_and_constants():
    assert lost("c", surface.c_facts()) == []


def test_the_python_package_keeps_its_names_methods_and_parameters():
    assert lost("python", surface.python_facts()) == []


def test_the_command_keeps_its_subcommands_flags_and_choices(project):
    assert lost("commands", surface.command_facts(project)) == []


def test_reports_mcp_tools_and_the_neutral_hook_keep_their_keys(with_model, blank):
    facts = set(surface.json_facts(blank))
    assert lost("json", facts) == []
    reporting = [fact for fact in surface.command_facts(blank) if fact.endswith(" --json")]
    unvisited = [name for name in reporting if not any(fact.startswith(f"{name} has") for fact in facts)]
    assert unvisited == [], "add these to tour.py, so that the next release records their keys"
