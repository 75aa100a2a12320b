"""Evaluation: score a run, compare two, and run a data set through Writ."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._boundary import InvalidError, StrPath, call, dumps, lib, listed, record
from ._writ import Hit

Qrels = StrPath | Mapping[str, Mapping[str, int]]
Run = StrPath | Mapping[str, Mapping[str, float] | Sequence[Hit]]

_QRELS_LINE = "{} 0 {} {}"
_RUN_LINE = "{} Q0 {} 0 {} python"


@dataclass(frozen=True)
class Interval:
    """A mean, and its 95% bootstrap interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary(Interval):
    """A metric's mean, its 95% bootstrap interval, and the share of results that no one has judged."""

    unjudged: float


@dataclass(frozen=True)
class Difference(Interval):
    """A second system's score minus a first's, with a permutation test and the deviation over queries."""

    p_value: float
    deviation: float


@dataclass(frozen=True)
class Scores:
    """A run's scores. Queries that it left out are `missing`, and count as misses."""

    queries: int
    missing: list[str]
    metrics: dict[str, Summary]


@dataclass(frozen=True)
class Comparison:
    """A run against a baseline. `verdict` is "better", "worse", "same", or "unknown" if there are too few queries."""

    metric: str
    queries: int
    baseline: Summary
    run: Summary
    difference: Difference
    verdict: str
    queries_needed: int
    won: list[str]
    lost: list[str]
    missing: list[str]


@dataclass(frozen=True)
class Measurement(Scores):
    """How one retriever did on a data set, with the keys of `phaselock eval run --json`.

    `run` maps each query to its rules' scores, best first, and can be given to `score` and `compare`. `unknown_rules`
    lists the labelled ids that belong to no rule; they count as misses.
    """

    rules: int
    stages: dict[str, bool]
    latency_ms: dict[str, float]
    context_bytes: dict[str, float]
    abstention: dict[str, dict[str, int]]
    run: dict[str, dict[str, float]]
    unknown_rules: list[str]


def _trec(source: Run, line: str) -> str:
    if isinstance(source, str | os.PathLike):
        return Path(source).read_text(encoding="utf-8")
    lines = []
    for query, rules in source.items():
        for rule, value in rules.items() if isinstance(rules, Mapping) else [(hit.id, hit.score) for hit in rules]:
            if len(f"{query} {rule}".split()) != 2:
                raise InvalidError(f"the ids {query!r} and {rule!r} must be one word each")
            lines.append(line.format(query, rule, value))
    return "\n".join(lines)


def _parse_run(text: str) -> dict[str, dict[str, float]]:
    run: dict[str, dict[str, float]] = {}
    for line in filter(None, text.split("\n")):
        query, _, rule, _, value, _ = line.split(" ")
        run.setdefault(query, {})[rule] = float(value)
    return run


def _summaries(answer: dict[str, Any]) -> dict[str, Summary]:
    return {name: record(Summary, one) for name, one in answer["metrics"].items()}


def source_request(
    data: StrPath | Iterable[StrPath], model: bool | StrPath | None, known_language: bool, cache: StrPath | None
) -> bytes:
    """The JSON that tells the C ABI which data set to search, and how."""
    return dumps({"folders": listed(data), "model": model, "known_language": known_language, "cache": cache})


def score(qrels: Qrels, run: Run, metrics: Iterable[str] = (), *, seed: int = 0) -> Scores:
    """Scores a run as trec_eval does. Give TREC files, or mappings from each query to its rules' grades or scores."""
    request = {
        "qrels": _trec(qrels, _QRELS_LINE),
        "run": _trec(run, _RUN_LINE),
        "metrics": listed(metrics),
        "seed": seed,
    }
    answer = call(lib.phaselock_evaluate, dumps(request))
    return record(Scores, answer, metrics=_summaries(answer))


def compare(qrels: Qrels, baseline: Run, run: Run, metric: str = "ndcg@10", *, seed: int = 0) -> Comparison:
    """Tests whether a run differs from a baseline. The labels and both runs are given as for `score`."""
    request = {
        "qrels": _trec(qrels, _QRELS_LINE),
        "baseline": _trec(baseline, _RUN_LINE),
        "run": _trec(run, _RUN_LINE),
        "metric": metric,
        "seed": seed,
    }
    answer = call(lib.phaselock_eval_compare, dumps(request))
    return record(
        Comparison,
        answer,
        baseline=record(Summary, answer["baseline"]),
        run=record(Summary, answer["run"]),
        difference=record(Difference, answer["difference"]),
    )


def run_data_set(
    data: StrPath | Iterable[StrPath],
    *,
    mode: str | None = None,
    without: Iterable[str] = (),
    query_set: str | None = None,
    k: int = 10,
    vector_files: tuple[StrPath, StrPath] | None = None,
    model: bool | StrPath | None = None,
    known_language: bool = False,
    cache: StrPath | None = None,
) -> Measurement:
    """Runs one or more folders in BEIR's layout, or "sample", through Writ, as `phaselock eval run` does.

    `mode` is "bm25", "lexical", "vector" or "hybrid", and `without` names stages of ranking to switch off. `query_set`
    keeps only the queries with that `metadata.set`. `vector_files` are another model's vectors: the rules' file, then
    the queries'. `model` is as for `Index`.
    """
    vectors = None if vector_files is None else {"rules": vector_files[0], "queries": vector_files[1]}
    options = {"mode": mode, "without": listed(without), "set": query_set, "k": k, "vectors": vectors}
    answer = call(lib.phaselock_eval_run, source_request(data, model, known_language, cache), dumps(options))
    return record(Measurement, answer, metrics=_summaries(answer), run=_parse_run(answer["run"]))
