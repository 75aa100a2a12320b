"""Times the hooks of two binaries in turn, to show whether a change made them slower."""

import argparse
import shutil
import tempfile
from pathlib import Path

from gate import CODE
from rig import TOOLS, Job, Project, median

# Each case, and the text that its reply must hold, so that a fast failure cannot pass for a gain.
EXPECTED = {
    "a write denied": "outside-slice",
    "a write passed": "{}",
    "a known reader": "{}",
    "before an opaque command": "{}",
    "after an opaque command": "{}",
    "a prompt": "[GEN-INPUT-002]",
}
PROMPT = "Run a shell command with subprocess in Python, passing the user's input as an argument"
WARM_UP = 10
METHOD = """    public function step{0}(array $items): string
    {{
        $total = {1}($items[0]);
        foreach ($items as $item) {{
            $total .= {2}($this->format($item, {0}));
        }}
        $note = {3}($total);
        return {4}($note);
    }}

"""


def prepare(root: Path, binary: Path) -> Project:
    # Both are copied, because the kernel maps a copy in larger pieces than the linker's own output.
    installed = str(shutil.copy(binary, root.with_suffix(".bin")))
    files = {"src/cart.py": CODE, "src/other.py": CODE}
    flags = ("--pack", "magento2,python", "--model", str(TOOLS / "model"))
    project = Project(root, files, *flags, binary=installed)
    project.run(installed, "rules", "index")
    project.open("src/cart.py")
    return project


def one_round(project: Project, side: str, number: int) -> list[Job]:
    """One job for each case, in the order of `EXPECTED`."""

    def call(event: str, tool: str, **arguments: str) -> Job:
        return project.hook("", event, tool_name=tool, tool_input=arguments, tool_use_id=f"call-{number}")

    jobs = [
        call("PreToolUse", "Write", file_path=str(project.root / "src/other.py"), content=CODE),
        call("PreToolUse", "Write", file_path=str(project.root / "src/cart.py"), content=CODE),
        call("PreToolUse", "Bash", command="grep -rn total src | head -20"),
        call("PreToolUse", "Bash", command="python3 build.py"),
        call("PostToolUse", "Bash", command="python3 build.py"),
        # A new conversation has been sent no rules yet.
        project.hook("", "UserPromptSubmit", f"conversation-{number}", prompt=PROMPT),
    ]
    return [{**job, "name": f"{side}: {case}"} for case, job in zip(EXPECTED, jobs, strict=True)]


def compare(folder: Path, old: Path, new: Path, rounds: int) -> None:
    # Projects in one folder share their per-user folder, so one environment serves both sides.
    sides = {"old": prepare(folder / "old", old), "new": prepare(folder / "new", new)}
    jobs: list[Job] = []
    for number in range(WARM_UP + rounds):
        # The sides take turns to go first, so that neither always finds the caches warm.
        order = sorted(sides, reverse=number % 2 == 0)
        for pair in zip(*(one_round(sides[side], side, number) for side in order), strict=True):
            jobs += pair
    timings = sides["old"].time(jobs)
    for case, expected in EXPECTED.items():
        for side in sides:
            wrong = [output for output in timings[f"{side}: {case}"]["outputs"] if expected not in output]
            assert not wrong, f"{side}: {case}: {wrong[0]}"
        before, after = (timings[f"{side}: {case}"]["ms"][WARM_UP:] for side in sides)
        ratio = median(later / earlier for earlier, later in zip(before, after, strict=True))
        print(f"{case:<26} old {median(before):8.3f} ms  new {median(after):8.3f} ms  new/old {ratio:.2f}")


def with_200_checks(root: Path, binary: Path) -> Project:
    """`all.php` breaks each check once, and `none.php` is as long and holds none of their words."""
    front = "---\nid: R-{0}\nlanguages: [php]\ncheck: {{pattern: 'legacy_{0}($$$)'}}\n---\n# Do not\nNever.\n"
    files = {f".phaselock/rules/R-{n:03}.md": front.format(f"{n:03}") for n in range(200)}
    for name, call in (("all", "legacy"), ("none", "modern")):
        methods = (METHOD.format(n, *(f"{call}_{4 * n + k:03}" for k in range(4))) for n in range(50))
        files[f"{name}.php"] = f"<?php\nclass Cart\n{{\n{''.join(methods)}}}\n"
    project = Project(
        root, files, "--no-packs", "--no-model", binary=str(shutil.copy(binary, root.with_suffix(".bin")))
    )
    with open(root / ".phaselock/config.toml", "a") as config:
        config.write("[linters.php]\nenabled = false\n")
    return project


def compare_checks(folder: Path, old: Path, new: Path, rounds: int) -> None:
    """The checks' cost is the difference between linting a file that breaks them all and one that needs none."""
    sides = {"old": with_200_checks(folder / "old-checks", old), "new": with_200_checks(folder / "new-checks", new)}
    jobs = [
        project.job(f"{side}: {name}", project.binary, "lint", "--json", f"{name}.php")
        for side, project in sides.items()
        for name in ("all", "none")
    ]
    timings = sides["old"].time(jobs * rounds)
    assert all(output.count('"R-') == 200 for side in sides for output in timings[f"{side}: all"]["outputs"])
    before, after = (median(timings[f"{side}: all"]["ms"]) - median(timings[f"{side}: none"]["ms"]) for side in sides)
    print(f"{'200 matching checks':<26} old {before:8.3f} ms  new {after:8.3f} ms  new/old {after / before:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="a release build to compare against")
    parser.add_argument("new", type=Path, help="the release build under test")
    parser.add_argument("--rounds", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch).resolve(), options.old, options.new, options.rounds)
        compare_checks(Path(scratch).resolve(), options.old, options.new, options.rounds)
