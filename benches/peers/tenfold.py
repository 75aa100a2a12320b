"""Takes a project through its whole life at two sizes, under a cap on memory, to show what grows too fast."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from desk import CONFIG, PLAN, WATCH_FOR_A_DIFF, open_desk, open_tab
from rig import Project

USUAL = 200
MOST_MEMORY = 1 << 30
Cost = tuple[str, float, float]


class Life:
    """A project with `size` files, slices, rules and stray changes, and a file of ten times as many lines."""

    def __init__(self, folder: Path, size: int) -> None:
        self.size, self.memory = size, folder / "memory"
        files = {
            f"{top}/m{n // 20}/f{n}.js": f"export const a{n} = 1;\n" for top in ("src", "lib") for n in range(size)
        }
        rule = "---\nid: R-{0}\ncues: ['step{0}(']\n---\n# Rule {0}\nWhen you call step{0}, check what it returns.\n"
        files |= {f".phaselock/rules/R-{n}.md": rule.format(n) for n in range(size)}
        self.project = Project(folder / "shop", files, "--pack", "typescript", "--no-model")
        self.project.run("git", "branch", "base")
        self.project.put(CONFIG, (self.project.root / CONFIG).read_text() + f"\n[plan]\nmax_files = {2 * size}\n")

    def cost(self, name: str, *words: str, stdin: str = "", is_personal: bool = False) -> Cost:
        capped = ["prlimit", f"--data={MOST_MEMORY}", "/usr/bin/time", "-qf%M", f"-o{self.memory}", self.project.binary]
        start = time.perf_counter()
        if is_personal:
            self.project.as_person(*capped, *words)
        else:
            # Status 1 means findings or a refusal, which is no failure here.
            self.project.run("sh", "-c", '"$@"; [ $? -le 1 ]', "-", *capped, *words, stdin=stdin)
        return name, time.perf_counter() - start, int(self.memory.read_text()) * 1024 / 1e6

    def commands(self, *lines: str, is_personal: bool = False) -> Iterator[Cost]:
        return (self.cost(line, *line.split(), is_personal=is_personal) for line in lines)

    def command_that_rewrites(self, top: str) -> Iterator[Cost]:
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": top}
        before, after = (
            self.project.hook("", event, "bench", **call)["input"] for event in ("PreToolUse", "PostToolUse")
        )
        yield self.cost(f"the hook before a command in {top}", "hook", "claude", stdin=before)
        for n in range(self.size):
            lines = range(10 * self.size if n == 0 else 1)
            self.project.put(f"{top}/m{n // 20}/f{n}.js", "".join(f"console.log(step{n}({k}));\n" for k in lines))
        yield self.cost(f"the hook after it in {top}", "hook", "claude", stdin=after)

    def desk(self) -> Cost:
        with open_tab() as page, open_desk(self.project) as (process, address):
            page.add_init_script(WATCH_FOR_A_DIFF)
            page.goto(address)
            seconds = page.evaluate("usable") / 1e3
            peak = Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]
        return "the desk's page", seconds, int(peak) * 1024 / 1e6

    def costs(self) -> Iterator[Cost]:
        yield from self.commands("rules index", "rules list", "rules check", "rules search step7", "lint", "doctor")
        slices = [{"id": f"s{n}", "after": [f"s{n // 2}"][:n], "files": [f"new/{n}.js"]} for n in range(self.size)]
        self.project.put(".phaselock/plans/wide.md", PLAN.replace('[{id: all, files: ["src/**"]}]', json.dumps(slices)))
        yield from self.commands("plan check", "plan graph", "plan list", "inbox")
        yield self.cost("approve, a plan", "approve", is_personal=True)
        yield self.cost("status, with many slices", "status")
        yield from self.commands("plan close", is_personal=True)
        yield from self.command_that_rewrites("lib")
        yield self.cost("status, with a hold", "status")
        yield from self.commands("restore", is_personal=True)
        self.project.approve_plan(PLAN)
        yield from self.command_that_rewrites("src")
        yield from self.commands("slice done", "review", "log", "rules why")
        yield self.desk()
        yield self.cost("approve, a slice", "approve", is_personal=True)
        yield from self.commands("verify --base base", "prune --base base")


def every_command(folder: Path, _: Path) -> None:
    usual, large = (Life(folder / str(size), size) for size in (USUAL, 10 * USUAL))
    for (name, before, _memory), (_name, after, memory) in zip(usual.costs(), large.costs(), strict=True):
        print(
            f"{name:<36} {before:7.2f} s to {after:7.2f} s  {after / before:5.1f} times  {memory:5.0f} MB", flush=True
        )
