"""The study: retrievers compared across sizes of rule book, on real queries and on model-written ones."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ._boundary import StrPath, call, dumps, lib, listed, record
from ._eval import Difference, Interval, source_request


@dataclass(frozen=True)
class Cell:
    """One system's MRR@5 on "real" or "synthetic" queries, in a book of `size` rules."""

    size: int
    system: str
    kind: str
    queries: int
    quality: Interval
    median_ms: float


@dataclass(frozen=True)
class Flattery:
    """A system's MRR@5 on synthetic queries minus that on real ones, paired by the labelled rule."""

    size: int
    system: str
    gap: Interval


@dataclass(frozen=True)
class Contrast:
    """The second system's MRR@5 minus the first's, on the same queries."""

    size: int
    kind: str
    systems: list[str]
    difference: Difference


@dataclass(frozen=True)
class Miss:
    """A query whose rule Writ ranked below fifth. `rank` is None if it is not among the first hundred."""

    query: str
    wanted: str
    found: str
    rank: int | None


@dataclass(frozen=True)
class Study:
    """The measurements behind `phaselock eval report`.

    `overlap` has, for each kind of query, the share of each query's words that its rule has too. `evidence` has two
    lists: Writ's evidence for the queries that need a rule, and for the texts that need none. The hook is silent below
    zero. `unknown_rules` lists the labelled ids that belong to no rule.
    """

    rules: int
    systems: list[str]
    sizes: list[int]
    cells: list[Cell]
    flattery: list[Flattery]
    contrasts: list[Contrast]
    overlap: dict[str, list[float]]
    evidence: list[list[float]]
    never_retrieved: list[str]
    misses: list[Miss]
    unknown_rules: list[str]


def study(
    data: StrPath | Iterable[StrPath],
    *,
    sizes: Iterable[int] = (),
    model: bool | StrPath | None = None,
    known_language: bool = False,
    cache: StrPath | None = None,
) -> Study:
    """Measures BM25, vectors and Writ on rule books of these sizes. The other arguments are as for `run_data_set`."""
    source = source_request(data, model, known_language, cache)
    answer = call(lib.phaselock_eval_study, source, dumps({"sizes": listed(sizes)}))
    return record(
        Study,
        answer,
        cells=[record(Cell, one, quality=record(Interval, one["quality"])) for one in answer["cells"]],
        flattery=[Flattery(size, system, record(Interval, gap)) for size, system, gap in answer["flattery"]],
        contrasts=[
            record(Contrast, one, difference=record(Difference, one["difference"])) for one in answer["contrasts"]
        ],
        misses=[record(Miss, one) for one in answer["misses"]],
    )
