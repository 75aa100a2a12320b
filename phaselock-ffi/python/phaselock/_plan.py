"""Checking and scheduling plans, with no project."""

from collections.abc import Iterable
from dataclasses import dataclass

from ._boundary import Handle, StrPath, call, check, create, dumps, lib, listed, record, text


@dataclass(frozen=True)
class Problem:
    """Something wrong in a plan, and its repair."""

    line: int
    message: str


@dataclass(frozen=True)
class Slice:
    """A slice of a plan. Its `progress` is `done`, `open`, `in_review` or `pending`."""

    id: str
    after: list[str]
    files: list[str]
    verify: str | None
    progress: str


def check_plan(plan: str, *, files: Iterable[StrPath] = (), max_files: int | None = None) -> list[Problem]:
    """Every problem of a plan's text. `files` are the project's existing files."""
    outcome = call(lib.phaselock_plan_check, text(plan), dumps({"files": listed(files), "max_files": max_files}))
    return [record(Problem, problem) for problem in outcome["problems"]]


class Schedule(Handle):
    """One slice at a time, from a plan's text. A step out of turn raises `RefusedError`."""

    def __init__(self, plan: str) -> None:
        self._pointer = create("Schedule", lib.phaselock_schedule_new, text(plan))

    @property
    def slices(self) -> list[Slice]:
        """All of them, in the order in which they open."""
        return [record(Slice, one) for one in call(lib.phaselock_schedule_slices, self._handle)["slices"]]

    @property
    def current(self) -> Slice | None:
        """The slice that is open or in review; none once all are done."""
        return next((one for one in self.slices if one.progress != "done"), None)

    def submit(self) -> None:
        """Halts the open slice for review."""
        check(lib.phaselock_schedule_step(self._handle, b"submit"))

    def approve(self) -> None:
        """Finishes the slice in review, and opens the next."""
        check(lib.phaselock_schedule_step(self._handle, b"approve"))

    def reject(self) -> None:
        """Opens the slice in review again."""
        check(lib.phaselock_schedule_step(self._handle, b"reject"))
