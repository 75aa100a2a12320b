"""The engine: hook, status and lint."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._boundary import Handle, StrPath, call, create, dumps, lib, listed, record, string, text
from ._plan import Slice


@dataclass(frozen=True)
class Reply:
    """What a hook's process would print and return."""

    stdout: str
    stderr: str
    exit_code: int


@dataclass(frozen=True)
class Status:
    """Where a work tree stands, as in `phaselock status --json`."""

    state: str
    plan: str | None
    slice: str | None
    slices: list[Slice]
    actor: str
    next: str
    hold: list[str]
    grants: list[str]
    paused_until: str | None
    remark: str | None
    retrieval: str
    warnings: list[str]


@dataclass(frozen=True)
class Finding:
    """One thing that a linter or a rule's check objects to."""

    tool: str
    rule: str
    severity: str
    path: str
    line: int
    column: int
    message: str


@dataclass(frozen=True)
class LinterRun:
    """How a linter ended. Only the outcomes `clean` and `findings` say anything about the code."""

    tool: str
    outcome: str
    required: bool
    detail: str


@dataclass(frozen=True)
class Report:
    """The findings, errors first, and how each linter ended."""

    findings: list[Finding]
    runs: list[LinterRun]


class Engine(Handle):
    """Phaselock for the project that holds `root`.

    `home` is the per-user folder, found as the command finds it by default. `program` is the command that a hook
    starts to rebuild the rule index.
    """

    def __init__(self, root: StrPath = ".", *, home: StrPath | None = None, program: StrPath | None = None) -> None:
        self._pointer = create(
            "Engine", lib.phaselock_engine_new, text(root), dumps({"home": home, "program": program})
        )

    def hook(self, host: str, payload: str | bytes | Mapping[str, Any], event: str = "") -> Reply:
        """Answers a host's payload. A denial is a reply, not an exception."""
        if isinstance(payload, str):
            payload = payload.encode(errors="surrogatepass")
        data = dumps(dict(payload)) if isinstance(payload, Mapping) else bytes(payload)
        reply = create("Reply", lib.phaselock_engine_hook, self._handle, text(host), text(event), data, len(data))
        stdout, stderr = string(lib.phaselock_reply_stdout(reply)), string(lib.phaselock_reply_stderr(reply))
        return Reply(stdout, stderr, lib.phaselock_reply_exit_code(reply))

    def status(self) -> Status:
        """Where things stand, and who acts next."""
        status = call(lib.phaselock_engine_status, self._handle)
        return record(Status, status, slices=[record(Slice, one) for one in status["slices"]])

    def lint(self, paths: StrPath | Iterable[StrPath] = (), *, base: str | None = None) -> Report:
        """Lints files and folders, or the whole project. With `base`, only what is new since that revision."""
        report = call(lib.phaselock_engine_lint, self._handle, dumps({"paths": listed(paths), "base": base}))
        return Report(
            [record(Finding, one) for one in report["findings"]], [record(LinterRun, one) for one in report["runs"]]
        )

    def index_rules(self) -> int:
        """Brings the project's rule index up to date, and gives the number of rules."""
        return int(call(lib.phaselock_engine_index_rules, self._handle)["rules"])
