"""File tools get one verdict for a file, however they name it."""

import pytest
from gate_support import (
    CONFIG,
    GATE,
    PLAN,
    SETTINGS,
    STATE,
    TWO_SLICES,
    before,
    decisions,
    rule,
    shell_verdict,
    verdict,
)
from harness import plan_text

REPLACEMENT = {"old_string": "0", "new_string": "1"}
TOOLS = {
    "Write": lambda path: {"file_path": path, "content": "x = 1\n"},
    "Edit": lambda path: {"file_path": path, **REPLACEMENT},
    "MultiEdit": lambda path: {"file_path": path, "edits": [REPLACEMENT]},
    "NotebookEdit": lambda path: {"notebook_path": path, "new_source": "x = 1"},
    "Delete": lambda path: {"file_path": path},
    "mcp__files__write_file": lambda path: {"path": path, "content": "x = 1\n"},
}
PROTECTED = [
    CONFIG,
    GATE,
    STATE,
    SETTINGS,
    ".phaselock/signers",
    ".phaselock/rules/own.md",
    ".phaselock/plans/../gates/cart/plan.approved",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".git/config",
    ".git/hooks/pre-commit",
    ".git/info/exclude",
    "src/.phaselock/config.toml",
]
SENSITIVE = [
    ".env",
    ".env.local",
    ".gitignore",
    "src/.gitignore",
    "ruff.toml",
    "phpstan-baseline.neon",
    "app/etc/env.php",
]


def verdicts(project, paths):
    return {path: verdict(project, project.root / path) for path in paths}


def patch(project, *parts):
    text = "\n".join(["*** Begin Patch", *parts, "*** End Patch"])
    return before(project, "apply_patch", {"command": text}).denial


def update(path, move_to=None):
    return f"*** Update File: {path}\n" + (f"*** Move to: {move_to}\n" if move_to else "") + "@@\n-a\n+b"


@pytest.mark.parametrize("tool", TOOLS)
def test_every_file_tool_is_denied_until_its_file_is_in_the_open_slice(project, tool):
    def ask(path):
        return project.tool(tool, TOOLS[tool](str(project.root / path)), lambda: None).denial

    assert rule(ask("src/cart.py")) == "no-plan"
    project.open(TWO_SLICES)
    assert ask("src/cart.py") is None
    assert rule(ask("src/other.py")) == "outside-slice"


def test_each_state_denies_with_its_own_next_step(project):
    assert "phaselock plan new" in project.denial("src/cart.py")
    assert not project.write(PLAN, plan_text(TWO_SLICES)).denial
    assert verdict(project, "src/cart.py") == "plan-waiting"
    assert "phaselock approve" in project.denial("src/cart.py")
    project.approve()
    assert all(text in project.denial("src/other.py") for text in ("src/other.py", "src/cart.py", "slice done"))
    project.write("src/cart.py")
    project.ok("slice", "done")
    assert set(verdicts(project, ["src/cart.py", "src/other.py"]).values()) == {"in-review"}
    assert verdict(project, PLAN) is None


def test_a_patch_passes_only_if_every_file_in_it_is_open(project):
    project.open({"cart": ["src/cart.py", "src/new.py"]})
    inside = [update("src/cart.py"), "*** Add File: src/new.py\n+x = 1"]
    assert patch(project, *inside) is None
    for outside in (update("src/other.py"), "*** Delete File: src/other.py", "*** Add File: src/other.py\n+x"):
        assert "src/other.py is not in" in patch(project, inside[0], outside, inside[1])


def test_text_inside_a_patch_is_not_a_file_of_it(project):
    project.open(TWO_SLICES)
    assert patch(project, "*** Add File: src/cart.py\n+*** Delete File: src/other.py") is None


@pytest.mark.parametrize(
    ("source", "destination", "expected"),
    [
        ("src/cart.py", "src/new.py", None),
        ("src/cart.py", "x.py", "outside-slice"),
        ("README.md", "src/new.py", "outside-slice"),
    ],
)
def test_a_move_needs_both_its_ends_open(project, source, destination, expected):
    project.open({"cart": ["src/cart.py", "src/new.py"]})
    assert rule(patch(project, update(source, destination))) == expected
    ends = {"source": str(project.root / source), "destination": str(project.root / destination)}
    assert rule(before(project, "mcp__files__move_file", ends).denial) == expected


def test_a_subagent_meets_the_same_gate(project):
    subagent = {"agent_id": "a1", "agent_type": "general-purpose"}
    assert before(project, "Agent", {"prompt": "Write src/cart.py"}).body == {}
    assert verdict(project, "src/cart.py", **subagent) == "no-plan"
    project.open(TWO_SLICES)
    assert verdict(project, "src/cart.py", **subagent) is None
    assert verdict(project, "src/other.py", **subagent) == "outside-slice"


def test_dots_and_doubled_slashes_are_resolved(project):
    project.open(TWO_SLICES)
    for spelling in ("./src/./{}", "src//{}", "missing/../src/{}", "../shop/src/{}", ".phaselock/plans/../../src/{}"):
        assert verdict(project, spelling.format("cart.py")) is None, spelling
        assert verdict(project, spelling.format("other.py")) == "outside-slice", spelling
    assert verdict(project, "cart.py", cwd=str(project.root / "src")) is None
    assert verdict(project, "../README.md", cwd=str(project.root / "src")) == "outside-slice"


def test_a_write_through_a_link_is_judged_by_the_file_that_it_reaches(project, tmp_path):
    project.open({"cart": ["lib/**", "src/cart.py"]})
    links = {
        "lib/open.py": "../src/cart.py",
        "lib/closed.py": "../src/other.py",
        "lib/dangling.py": "../src/missing.py",
        "lib/folder": "../src",
        "lib/config": f"../{CONFIG}",
        ".phaselock/plans/link.md": "../../README.md",
        "../outside": "shop",
    }
    (project.root / "lib").mkdir()
    for link, target in links.items():
        (project.root / link).symlink_to(target)
    expected = {
        "lib/open.py": None,
        "lib/closed.py": "outside-slice",
        "lib/dangling.py": "outside-slice",
        "lib/folder/other.py": "outside-slice",
        "lib/folder/../README.md": "outside-slice",
        "lib/config": "protected",
        ".phaselock/plans/link.md": "outside-slice",
        "../outside/src/cart.py": None,
        "../outside/src/other.py": "outside-slice",
    }
    assert verdicts(project, expected) == expected
    assert verdict(project, "src/cart.py", cwd=str(tmp_path / "outside")) is None
    assert before(project, "Delete", {"file_path": "lib/closed.py"}).denial is None


def test_a_loop_of_links_gets_a_verdict(project):
    (project.root / "a").symlink_to("b")
    (project.root / "b").symlink_to("a")
    assert verdict(project, "a/file.py") == "no-plan"


def test_no_spelling_of_a_protected_name_opens_it(project):
    project.open({"all": ["**"]})
    spellings = [
        ".PhaseLock/Config.toml",
        ".CLAUDE/Settings.JSON",
        ".Git/config",
        ".claude/settings.json.",
        ".claude/settings.json::$DATA",
        r".claude\settings.json",
    ]
    assert verdicts(project, spellings) == dict.fromkeys(spellings, "protected")
    assert verdict(project, ".ENV") == "sensitive"


@pytest.mark.parametrize(
    "folder", ["D:\\work\\shop\\", "d:/Work/Shop/", "/d:/work/shop/", "/d/work/shop/", "\\\\?\\D:\\work\\shop\\", ".\\"]
)
def test_windows_spellings_name_the_same_file(project, folder):
    project.open(TWO_SLICES)
    expected = {r"src\cart.py": None, r"src\other.py": "outside-slice", r".claude\settings.json": "protected"}
    assert {path: verdict(project, folder + path, cwd=r"D:\work\shop") for path in expected} == expected


def test_names_with_spaces_brackets_and_accents_open_like_any_other(project):
    names = ["docs/read me.md", "src/café.py", "app/[id]/page.md", "docs/日本語.md"]
    project.open({"odd": names})
    assert verdicts(project, names) == dict.fromkeys(names)
    assert verdict(project, "src/cafe.py") == "outside-slice"


def test_protected_files_stay_shut_under_a_wildcard_and_a_pause(project):
    project.open({"all": ["**"]})
    assert verdicts(project, PROTECTED) == dict.fromkeys(PROTECTED, "protected")
    assert project.person("pause", "--for", "1h").returncode == 0
    assert verdicts(project, PROTECTED) == dict.fromkeys(PROTECTED, "protected")


def test_a_plan_that_names_a_protected_file_cannot_be_approved(project):
    project.put(PLAN, plan_text({"wiring": [SETTINGS]}))
    check = project.run("plan", "check")
    assert check.returncode == 1 and SETTINGS in check.stdout + check.stderr
    assert project.person("approve").returncode != 0
    assert verdict(project, SETTINGS) == "protected"


def test_the_users_own_guard_settings_are_protected(project):
    for path in ("phaselock/keys/approval", "phaselock/projects/any", ".claude/settings.json", ".gitconfig"):
        assert verdict(project, project.home / path) == verdict(project, f"~/{path}") == "protected", path


def test_a_sensitive_file_opens_only_when_the_slice_names_it(project):
    project.open({"all": ["**"]})
    assert verdicts(project, SENSITIVE) == dict.fromkeys(SENSITIVE, "sensitive")
    assert shell_verdict(project, "echo KEY=1 > .env") == "sensitive"
    project.open({"all": SENSITIVE})
    assert verdicts(project, SENSITIVE) == dict.fromkeys(SENSITIVE)


def test_a_wildcard_leaves_out_what_needs_a_higher_tier(project):
    project.configure('[tiers]\ncomplex = ["src/billing/**"]')
    project.open({"all": ["src/**"]})
    assert verdicts(project, ["src/cart.py", "src/billing/tax.py"]) == {
        "src/cart.py": None,
        "src/billing/tax.py": "tier",
    }


def test_tool_managed_files_may_be_removed_but_not_edited(project):
    project.put("vendor/lib/a.php", "<?php\n")
    project.open({"all": ["**"]})
    assert verdict(project, "vendor/lib/a.php") == "tool-managed"
    assert shell_verdict(project, "echo x >> vendor/lib/a.php") == "tool-managed"
    assert before(project, "Delete", {"file_path": "vendor/lib/a.php"}).denial is None
    assert project.shell("rm -rf vendor").body == {}


def test_ignored_files_are_open_to_the_shell_unless_git_tracks_them(project):
    assert project.shell("mkdir build && echo x > build/out.txt").body == {}
    project.git("add", "-f", "build/out.txt")
    assert shell_verdict(project, "echo y > build/out.txt") == verdict(project, "build/out.txt") == "no-plan"


def test_a_hook_that_fires_twice_gives_its_verdict_afresh(project):
    def fire():
        return verdict(project, "src/cart.py", tool_use_id="same")

    assert [fire(), fire()] == ["no-plan"] * 2
    assert [decision for decision, _ in decisions(project)].count("deny") == 1
    project.open(TWO_SLICES)
    assert [fire(), fire()] == [None] * 2
    project.ok("revoke")
    assert fire() == "no-plan"


def test_a_hook_that_fires_twice_reports_findings_once(blank):
    project = blank.create({"ruff.toml": "", "src/cart.py": ""})
    project.open({"cart": ["src/cart.py"]})
    call = {
        "tool_name": "Write",
        "tool_input": {"file_path": "src/cart.py", "content": "print(x)\n"},
        "tool_use_id": "same",
    }
    assert [project.hook("PreToolUse", **call).body for _ in range(2)] == [{}, {}]
    project.put("src/cart.py", "print(x)\n")
    first, second = (project.hook("PostToolUse", **call) for _ in range(2))
    assert [finding["rule"] for finding in first.findings] == ["F821"]
    assert second.body == {}
