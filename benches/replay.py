"""Replays real commits as slices through the hooks, to judge the rules that are sent for the work.

    replay.py run OUT [--each N] [--seed S] REPOSITORY...    writes OUT/sheet.md and OUT/key.json
    replay.py score OUT                                      reads OUT/relevant.txt

The sheet shows each commit with the rules that it was sent, shuffled among decoys. Whoever labels it
must not open the key, and lists the numbers of the relevant rules in `relevant.txt`.
The command is taken from PHASELOCK_BINARY, as in the end-to-end tests.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "phaselock-cli/e2e"))
from harness import Project, plan_text

SOURCE = re.compile(r"\.(php|phtml|xml|graphqls|less|py|rs|tsx?|jsx?|sql)$")
MANIFESTS = ["composer.json", "package.json", "Cargo.toml", "pyproject.toml", "setup.py", "requirements.txt"]
MOST_FILES, FEWEST_ADDED, MOST_ADDED, NEWEST = 8, 10, 150, 600
FOR_THE_WORK = {"slice", "path", "cue", "dependency"}
HEADINGS = ("Call path", "Invariants", "Seams")
TESTS = "Test/notes.md"


def git(repository: str, *words: str) -> bytes:
    return subprocess.run(["git", "-C", repository, *words], capture_output=True, check=True).stdout


def text(repository: str, *words: str) -> str:
    return git(repository, *words).decode(errors="replace")


def sample(repository: str, count: int, chance: random.Random) -> Iterator[tuple[str, list[str]]]:
    """Commits of a slice's size that change source code. Their content plays no part in the choice."""
    commits = text(repository, "rev-list", "--no-merges", "--min-parents=1", f"-{NEWEST}", "HEAD").split()
    chance.shuffle(commits)
    for commit in commits:
        numstat = text(repository, "show", "--numstat", "--no-renames", "--diff-filter=AM", "--format=", commit)
        rows = [row.split("\t") for row in numstat.splitlines()]
        files = [path for *_, path in rows]
        if any(added == "-" or path.startswith((".", '"')) for added, _, path in rows):
            continue
        fits = len(files) <= MOST_FILES and FEWEST_ADDED <= sum(int(row[0]) for row in rows) <= MOST_ADDED
        if fits and any(map(SOURCE.search, files)):
            yield commit, files
            count -= 1
            if not count:
                return


def open_slice(project: Project, files: list[str], message: str) -> None:
    """Opens a slice of these files, under a standard plan unless one of them needs a complex one."""

    def propose(slices: dict[str, list[str]], tier: str, headings: tuple[str, ...]) -> None:
        body = "".join(f"## {heading}\nAs the commit says: {message}\n" for heading in headings)
        project.put(".phaselock/plans/commit.md", plan_text(slices, tier, body))

    propose({"work": files}, "standard", HEADINGS)
    if "tier: complex" in project.run("plan", "check").stdout:
        headings = (*HEADINGS, "Failure modes")
        propose({"tests": [TESTS], "work": files}, "complex", headings)
        for _ in headings:
            project.approve()
        project.put(TESTS, "A complex plan starts with a slice of tests.\n")
        project.ok("slice", "done")
    project.approve()


def replay(
    repository: str, commit: str, files: list[str], folder: Path
) -> tuple[dict[str, str], dict[str, dict[str, str]], list[str]]:
    """Gives the rules in force, those sent for the work, and those listed for the reviewer."""
    present = text(repository, "ls-tree", "--name-only", f"{commit}^", "--", *files, *MANIFESTS).splitlines()
    before = {path: git(repository, "show", f"{commit}^:{path}") for path in present}
    project = Project(folder / "project", folder / "home").create(before, "--host", "claude", "--no-model")
    # The start of a comment would hide the plan's later sections.
    message = " ".join(text(repository, "show", "-s", "--format=%s %b", commit).replace("<!--", "").split())
    open_slice(project, files, message)
    project.hook("SessionStart", source="startup")
    for path in files:
        if project.write(path, text(repository, "show", f"{commit}:{path}")).denial:
            print(f"{commit[:8]}: the write to {path} was denied", file=sys.stderr)
    sent = {}
    for rule in project.json("rules", "why")["rules"]:
        if rule["reason"] in FOR_THE_WORK:
            sent[rule["id"]] = {"reason": rule["reason"], "detail": rule["detail"]}
    # What a finding's rule depends on was not sent for the work.
    sent = {name: why for name, why in sent.items() if why["reason"] != "dependency" or why["detail"] in sent}
    listed = [rule["id"] for rule in project.json("review")["to_judge"]]
    return {rule["id"]: rule["title"] for rule in project.json("rules", "list")["rules"]}, sent, listed


def run(out: Path, repositories: list[str], each: int, seed: int) -> None:
    sheet: list[str] = []
    key: list[dict[str, Any]] = []
    commits: list[dict[str, Any]] = []
    for repository in repositories:
        for commit, files in sample(repository, each, random.Random(seed)):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                titles, sent, listed = replay(repository, commit, files, Path(folder))
            commits.append({"repository": repository, "commit": commit, "sent": len(sent)})
            chosen, chance = sorted({*sent, *listed}), random.Random(commit)
            # A decoy comes from the pack of a chosen rule, so that its language does not give it away.
            packs = {name.split("-")[0] for name in chosen}
            others = [name for name in titles if name.split("-")[0] in packs and "-WORK-" not in name]
            others = [name for name in others if name not in chosen]
            names = chosen + chance.sample(others, min(len(others), len(chosen) + chance.randrange(2)))
            chance.shuffle(names)
            if names:
                sheet.append(text(repository, "show", "-U1", "--format=# %h %s", commit, "--", *files))
            for name in names:
                sheet.append(f"RULE {len(key)}: {titles[name]}")
                key.append({"commit": commit, "id": name, "sent": sent.get(name), "listed": name in listed})
    out.mkdir(parents=True, exist_ok=True)
    (out / "sheet.md").write_text("\n".join(sheet) + "\n")
    (out / "key.json").write_text(json.dumps({"commits": commits, "rules": key}, indent=1))


def score(out: Path) -> None:
    key = json.loads((out / "key.json").read_text())
    relevant = set(map(int, (out / "relevant.txt").read_text().split()))
    totals: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    for number, rule in enumerate(key["rules"]):
        groups = ["sent", f"sent by {rule['sent']['reason']}"] if rule["sent"] else []
        groups += ["listed for the reviewer"] if rule["listed"] else []
        for group in groups or ["decoys"]:
            totals[group] += 1
            hits[group] += number in relevant
    served = sum(commit["sent"] > 0 for commit in key["commits"])
    print(f"{len(key['commits'])} commits, of which {served} were sent a rule")
    for group, total in sorted(totals.items()):
        print(f"{group:<26}{hits[group]:4} of {total:3} relevant  {hits[group] / total:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["run", "score"])
    parser.add_argument("out", type=Path)
    parser.add_argument("repositories", nargs="*")
    parser.add_argument("--each", type=int, default=4, help="commits from each repository")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_intermixed_args()
    if given.action == "run":
        run(given.out, given.repositories, given.each, given.seed)
    else:
        score(given.out)
