"""Judges recorded shell commands with the hook, and counts the readers and the denials.

    commands.py COMMANDS.jsonl OUT.jsonl [--sample N]

Each line of the data has a `command`, in which `/project` stands for the project's root. No command is
ever run: its text only goes to the hook, as a Bash call, in a repository with everything open to the slice.
A reader is a command that passes without being watched. OUT gets each verdict, and `--sample` prints that
many readers at random, to be read. The hook is taken from PHASELOCK_BINARY, as in the end-to-end tests.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "phaselock-cli/e2e"))
from harness import Project


def judge(commands: list[str], folder: Path) -> list[dict[str, str]]:
    project = Project(folder / "project", folder / "home").create({"README.md": "# Project\n"})
    project.open({"work": ["README.md"]})
    allowed = project.person("allow", "**", "--for", "1h")
    assert allowed.returncode == 0, allowed.stdout
    state = project.root / ".phaselock/local/state"
    fresh = state.read_bytes()
    verdicts = []
    for command in commands:
        text = command.replace("/project", str(project.root))
        denial = project.hook("PreToolUse", tool_name="Bash", tool_input={"command": text}).denial
        verdict = "denied" if denial else "reader" if state.read_bytes() == fresh else "watched"
        verdicts.append({"command": command, "verdict": verdict, "denial": denial or ""})
        # No command is left running, so each one meets the same state.
        state.write_bytes(fresh)
    return verdicts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--sample", type=int, default=0)
    given = parser.parse_args()
    with given.data.open() as lines, tempfile.TemporaryDirectory() as scratch:
        rows = judge([json.loads(line)["command"] for line in lines], Path(scratch))
    given.out.write_text("".join(json.dumps(row) + "\n" for row in rows))
    readers = [row["command"] for row in rows if row["verdict"] == "reader"]
    for reader in random.Random(1).sample(readers, min(given.sample, len(readers))):
        print(json.dumps(reader))
    for name, count in sorted(Counter(row["verdict"] for row in rows).items()):
        print(f"{name:<8}{count:5} of {len(rows)}  {count / len(rows):.1%}")
