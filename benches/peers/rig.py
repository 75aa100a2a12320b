"""Scratch projects, and timing of whole processes."""

import json
import os
import pty
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

BUILT = Path(os.environ["PHASELOCK_BUILT"])
TOOLS = Path(os.environ["PHASELOCK_TEST_TOOLS"])
# A copy, as `cargo install` makes: the kernel maps it in larger pieces than the linker's own output.
PHASELOCK = str(shutil.copy(BUILT / "phaselock", BUILT / "phaselock-installed"))
Job = dict[str, Any]


def median(values: Iterable[float]) -> float:
    return statistics.median(values)


def row(name: str, values: Sequence[float], peer: Sequence[float] | None = None) -> None:
    slow = sorted(values)[round(0.95 * (len(values) - 1))]
    ratio = f"  {median(values) / median(peer):.2f} times the peer" if peer else ""
    print(f"{name:<52} median {median(values):9.3f} ms  p95 {slow:9.3f} ms{ratio}", flush=True)


def evict(file: str) -> None:
    """Drops a file from the page cache, as a restart would."""
    with open(file, "rb") as opened:
        os.fsync(opened)
        os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def clocked(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return 1e3 * (time.perf_counter() - start)


class Project:
    def __init__(self, root: Path, files: dict[str, str], *flags: str, binary: str = PHASELOCK) -> None:
        self.root, self.binary = root, binary
        home = root.parent / "home"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "PHASELOCK_HOME": str(home / "phaselock")}
        for path, content in files.items():
            self.put(path, content)
        self.run("git", "init", "-q")
        self.run(binary, "init", "--host", "claude", *flags)
        self.run("git", "add", "-A")
        self.run(
            "git", "-c", "user.name=B", "-c", "user.email=b@example.com", "-c", "gc.auto=0", "commit", "-qm", "Start"
        )

    def put(self, path: str, content: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(content)

    def run(self, *words: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            words, cwd=self.root, env=self.env, input=stdin, capture_output=True, text=True, check=True
        )

    def open(self, *files: str) -> None:
        self.approve_plan(f"---\ntier: patch\nslices: [{{id: fix, files: {list(files)}}}]\n---\nFix it all.\n")

    def approve_plan(self, text: str) -> None:
        self.put(".phaselock/plans/fix.md", text)
        self.as_person(self.binary, "approve")

    def as_person(self, *words: str) -> None:
        """Runs a command at a terminal, and answers yes if it asks."""
        master, slave = pty.openpty()
        with subprocess.Popen(words, cwd=self.root, env=self.env, stdin=slave, stdout=subprocess.PIPE) as approving:
            # `approve` takes nothing that was typed before its question.
            shown = b""
            while approving.stdout and b"[y/N]" not in shown[-200:] and approving.poll() is None:
                shown += os.read(approving.stdout.fileno(), 65536)
            os.write(master, b"y\n")
            approving.communicate()
        assert approving.returncode == 0, shown

    def job(self, name: str, *words: str, stdin: str = "") -> Job:
        return {"name": name, "words": words, "cwd": str(self.root), "input": stdin}

    def hook(self, name: str, event: str, session: str = "bench", **fields: object) -> Job:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.root), **fields}
        return self.job(name, self.binary, "hook", "claude", stdin=json.dumps(payload))

    def time(self, jobs: list[Job]) -> dict[str, Any]:
        return dict(json.loads(self.run(str(BUILT / "time-processes"), stdin=json.dumps(jobs)).stdout))

    def measure(self, job: Job) -> tuple[float, float]:
        """Seconds, and the peak of resident memory in MB."""
        seconds, kilobytes = self.run("/usr/bin/time", "-f", "%e %M", *job["words"], stdin=job["input"]).stderr.split()[
            -2:
        ]
        return float(seconds), int(kilobytes) * 1024 / 1e6
