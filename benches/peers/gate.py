"""The gate beside an empty process, the tree comparison beside git, and the lint hook beside ruff."""

import shutil
import time
from pathlib import Path

from rig import PHASELOCK, TOOLS, Project, evict, median, row

CODE = "".join(f"def step{n}(total: int) -> int:\n    return total + {n}\n\n\n" for n in range(50)).rstrip() + "\n"


def decisions(folder: Path, _: Path) -> None:
    project = Project(
        folder / "shop", {"src/cart.py": CODE, "src/other.py": CODE}, "--pack", "magento2,python", "--no-model"
    )
    project.open("src/cart.py")

    def write(path: str) -> dict[str, object]:
        return {"tool_name": "Write", "tool_input": {"file_path": str(project.root / path), "content": CODE}}

    reader = {"tool_name": "Bash", "tool_input": {"command": "grep -rn total src | head -20"}}
    jobs = [
        project.job("/bin/true", "/bin/true"),
        project.hook("a write passed", "PreToolUse", "bench", **write("src/cart.py")),
        project.hook("a write denied", "PreToolUse", "bench", **write("src/other.py")),
        project.hook("a known reader", "PreToolUse", "bench", **reader),
    ]
    project.time(jobs * 20)
    timings = project.time(jobs * 1000)
    assert {*timings["a write passed"]["outputs"], *timings["a known reader"]["outputs"]} == {"{}\n"}
    assert all("outside-slice" in output for output in timings["a write denied"]["outputs"])
    for job in jobs:
        row(f"{job['name']} ({project.measure(job)[1]:.1f} MB)", timings[job["name"]]["ms"], timings["/bin/true"]["ms"])
    reread = str(shutil.copy(PHASELOCK, folder))
    evict(reread)
    timings = project.time([jobs[0], {**jobs[1], "words": [reread, "hook", "claude"]}] * 1000)
    row("a write passed, the binary read back from disk", timings["a write passed"]["ms"], timings["/bin/true"]["ms"])


def comparisons(folder: Path, _: Path) -> None:
    for count in (5_000, 50_000):
        files = {f"src/m{n // 50}/f{n}.txt": f"{n}\n" for n in range(count)}
        project = Project(folder / str(count), files, "--no-packs", "--no-model")
        for n in range(10):
            project.put(f"src/m0/f{n}.txt", "uncommitted\n")
        # Git reads files again while they are as young as its index.
        time.sleep(3)
        project.run("git", "status")
        call = {"tool_name": "Bash", "tool_input": {"command": "python3 build.py"}, "tool_use_id": "call"}
        jobs = [
            project.job("git status", "git", "status"),
            project.hook("the snapshot before a command", "PreToolUse", "bench", **call),
            project.hook("the comparison after it", "PostToolUse", "bench", **call),
        ]
        timings = project.time(jobs * 30)
        assert set(timings["the comparison after it"]["outputs"]) == {"{}\n"}
        for job in jobs:
            row(f"{count} files: {job['name']}", timings[job["name"]]["ms"], timings["git status"]["ms"])
        status, before, after = (timings[job["name"]]["ms"] for job in jobs)
        row(f"{count} files: both together", [sum(pair) for pair in zip(before, after, strict=True)], status)
        for name, change in (("an edit", "date +%N >src/m1/f50.txt"), ("`git add`", "date +%N >new; git add new")):
            timings = project.time([project.job("change", "sh", "-c", f"{change}; sleep 0.1"), *jobs[1:]] * 10)
            before, after = (timings[job["name"]]["ms"] for job in jobs[1:])
            row(f"{count} files: both, after {name}", [sum(pair) for pair in zip(before, after, strict=True)], status)


def linting(folder: Path, _: Path) -> None:
    files = {"cart.py": CODE + "old = undefined\n", "ruff.toml": ""}
    project = Project(folder / "shop", files, "--pack", "python", "--no-model")
    project.open("cart.py")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(project.root / "cart.py")}}
    ruff = project.job("ruff", str(TOOLS / "venv/bin/ruff"), "check", "--output-format=json", "--no-cache", "cart.py")
    for name, ending, expected in (("a clean edit", "", "{}"), ("a new finding", "new = missing\n", "missing")):
        project.put("cart.py", "# Edited\n" + files["cart.py"] + ending)
        hooks = [project.hook("hook", "PostToolUse", "bench", **edit, tool_use_id=f"{name} {n}") for n in range(200)]
        timings = project.time([job for hook in hooks for job in (ruff, hook)])
        assert all(expected in output for output in timings["hook"]["outputs"])
        row("ruff", timings["ruff"]["ms"])
        row(
            f"the hook, {name} (+{median(timings['hook']['ms']) - median(timings['ruff']['ms']):.1f} ms)",
            timings["hook"]["ms"],
        )
