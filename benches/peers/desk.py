"""How soon a large review is usable in the desk's page, and what an idle desk costs."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from rig import Project, row

FILES, CHANGED_LINES, WORK_TREES = 200, 10_000, 20
ROUNDS, IDLE_SECONDS = 10, 60
CONFIG = ".phaselock/config.toml"
PLAN = """---
tier: standard
slices: [{id: all, files: ["src/**"]}]
---
# New rates
## Call path
The cart calls each step.
## Invariants
A total is never negative.
## Seams
Each step is pure.
"""
# Notes when the first diff has been painted, counted from the start of the navigation.
WATCH_FOR_A_DIFF = """
window.usable = new Promise((resolve) => {
  new MutationObserver(() => {
    if (!document.querySelector(".code.added")) return;
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { childList: true, subtree: true });
});
"""


def sources(rate: int) -> dict[str, str]:
    """Another rate changes one line in each function, which counts as one removed and one added."""

    def source(file: int) -> str:
        steps = range(CHANGED_LINES // FILES // 2)
        return "\n\n".join(f"def step_{file}_{n}(total: int) -> int:\n    return total * {rate} + {n}\n" for n in steps)

    return {f"src/part{file // 20}/steps{file}.py": source(file) for file in range(FILES)}


@contextlib.contextmanager
def open_desk(project: Project) -> Iterator[tuple[int, str]]:
    """The process id and the address of a new desk."""
    master, slave = pty.openpty()
    words = [project.binary, "desk", "--no-open"]
    with subprocess.Popen(words, cwd=project.root, env=project.env, stdin=slave, stdout=subprocess.PIPE) as desk:
        try:
            assert desk.stdout
            yield desk.pid, re.findall(r"http://\S+", desk.stdout.readline().decode())[0]
        finally:
            desk.terminate()
            os.close(master)
            os.close(slave)


@contextlib.contextmanager
def open_tab() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        yield browser.new_page(viewport={"width": 1400, "height": 900})


def large_review(folder: Path) -> None:
    project = Project(folder / "shop", sources(2), "--no-packs", "--no-model")
    config = (project.root / CONFIG).read_text()
    project.put(CONFIG, f"{config}\n[plan]\nmax_files = {FILES}\n")
    project.approve_plan(PLAN)
    for path, content in sources(3).items():
        project.put(path, content)
    project.run(project.binary, "slice", "done")
    usable, last_file = [], []
    with open_tab() as page:
        page.add_init_script(WATCH_FOR_A_DIFF)
        for _ in range(ROUNDS):
            # A new desk has no grammar prepared, and its new port leaves the browser nothing cached.
            with open_desk(project) as (_, address):
                page.goto(address)
                usable.append(page.evaluate("usable"))
                assert sum(int(size) for size in page.locator(".files ins").all_text_contents()) == CHANGED_LINES // 2
                assert page.locator(".file").count() == FILES and page.locator("#approve").is_enabled()
                start = time.perf_counter()
                page.locator(".files a").last.click()
                page.locator(".file:last-child .code.added").first.wait_for()
                last_file.append(1e3 * (time.perf_counter() - start))
                page.goto("about:blank")
    row(f"{FILES} files, {CHANGED_LINES} changed lines: usable", usable)
    row("going to the last file", last_file)


def cpu_seconds(process: int) -> float:
    """Its own time, and that of the children it has waited for."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def idle(folder: Path) -> None:
    trees = [Project(folder / f"tree{n}", {"src/cart.py": ""}, "--no-packs", "--no-model") for n in range(WORK_TREES)]
    for tree in trees[::2]:
        tree.approve_plan(PLAN)
    for tree in trees[1::2]:
        tree.put(".phaselock/plans/fix.md", PLAN)
    with open_desk(trees[0]) as (process, address), open_tab() as page:
        page.goto(address)
        page.locator("#approve").wait_for()
        assert page.title().startswith(f"({WORK_TREES // 2})")
        before = cpu_seconds(process)
        page.wait_for_timeout(1e3 * IDLE_SECONDS)
        share = (cpu_seconds(process) - before) / IDLE_SECONDS
        start = time.perf_counter()
        trees[1].put(".phaselock/plans/another.md", PLAN)
        page.locator(".entry").nth(WORK_TREES // 2).wait_for()
        delay = time.perf_counter() - start
    print(f"idle over {WORK_TREES} work trees: {share:.2%} of a core; a new plan then showed after {delay:.2f} s")


def page_and_watcher(folder: Path, _: Path) -> None:
    large_review(folder / "large")
    idle(folder / "idle")
