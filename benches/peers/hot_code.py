"""Lists the functions of a gate decision and of a prompt, for the linker. `scripts/bench --order-code` starts it."""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from paired import one_round, prepare
from rig import BUILT, Job, Project

FEW_COPIES = 3
GATE_CASES = 3
# Valgrind hides AVX-512, so it never sees the kernels that most processors run.
KERNELS = "_ZN4writ6kernel*"
HEADING = """\
# The functions of a gate decision, and then of a prompt. build.rs has the linker put them side by side.
# `scripts/bench --order-code` writes this file. An outdated line does no harm.
"""


def functions(project: Project, job: Job, profile: Path) -> set[str]:
    """The symbols of those that run for this job."""
    # On one core, the encoder has no second thread for which to wait.
    tool = ["taskset", "-c", "0", "valgrind", "--tool=callgrind", "--demangle=no", f"--callgrind-out-file={profile}"]
    project.run(*tool, *job["words"], stdin=job["input"])
    return set(re.findall(r"^c?fn=\(\d+\) (_[ZR][\w$.]+)", profile.read_text(), re.MULTILINE))


def without_hashes(symbol: str) -> str:
    return re.sub(r"17h[0-9a-f]{16}E.*|Cs[0-9A-Za-z]{8,12}_|\.llvm\..*", "*", symbol)


def patterns(symbols: list[str], binary: Path) -> list[str]:
    """Hashes change with the compiler and the dependencies, so only a generic function with many copies keeps its."""
    listed = subprocess.check_output(["nm", "--just-symbols", binary], text=True)
    copies = Counter(map(without_hashes, listed.split()))
    exact = (symbol.partition(".llvm.")[0] + "*" for symbol in symbols)
    loose = map(without_hashes, symbols)
    return list(dict.fromkeys(b if copies[b] <= FEW_COPIES else a for a, b in zip(exact, loose, strict=True)))


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch).resolve()
    project = prepare(folder / "shop", BUILT / "phaselock")
    project.time(one_round(project, "", 0))
    # The other hooks take too long for the order of their code to show.
    *jobs, prompt = one_round(project, "", 1)
    used = [sorted(functions(project, job, folder / "profile")) for job in [*jobs[:GATE_CASES], prompt]]
    names = [*patterns(sum(used, []), BUILT / "phaselock"), KERNELS]
    Path(sys.argv[1]).write_text(HEADING + "".join(f"{name}\n" for name in names))
