"""Evaluation gives the same answers through Python, and so through the C ABI, as through the command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import phaselock
import pytest
from harness import WORKSPACE, Project
from rulebook import jsonl

QRELS = WORKSPACE / "writ/data/symptoms/qrels.tsv"
TITLES = {"go": "Close every response body", "php": "Bind SQL values", "rust": "Avoid unwrap in libraries"}


@pytest.fixture
def data(project: Project) -> Path:
    """For each rule, a real query that finds it and a synthetic one that does not."""
    rules = [{"_id": name, "title": title, "text": title} for name, title in TITLES.items()]
    real = [{"_id": f"real-{name}", "text": title, "metadata": {"set": "real"}} for name, title in TITLES.items()]
    written = [{"_id": f"model-{name}", "text": "zebra", "metadata": {"written_by": "model"}} for name in TITLES]
    project.put("data/corpus.jsonl", jsonl(rules))
    project.put("data/queries.jsonl", jsonl(real + written))
    project.put("data/qrels.tsv", "".join(f"real-{name} 0 {name} 1\nmodel-{name} 0 {name} 1\n" for name in TITLES))
    return Path(project.root / "data")


def without_times(value: Any) -> Any:
    timed = ("latency_ms", "median_ms")
    return json.loads(json.dumps(value), object_hook=lambda one: {key: one[key] for key in one if key not in timed})


@pytest.mark.usefixtures("with_model")
def test_runs_and_their_comparison_agree_with_the_command(project: Project, packed_model: Path, tmp_path: Path) -> None:
    runs = []
    for mode in ("bm25", "hybrid"):
        flags = ["--mode", mode, "--without", "title", "-k", "7", "--out", mode]
        expected = project.json("eval", "run", "sample", *flags)
        measurement = phaselock.run_data_set(
            "sample", mode=mode, without="title", k=7, model=packed_model, cache=tmp_path / "cache"
        )
        assert without_times(asdict(measurement)) == {
            **without_times(expected),
            "run": measurement.run,
            "unknown_rules": [],
        }
        assert phaselock.score(QRELS, measurement.run).metrics == measurement.metrics
        runs.append(measurement.run)
    assert len(phaselock.Index.open(tmp_path / "cache", model=False)) == 50
    comparison = phaselock.compare(QRELS, runs[0], runs[1], "mrr@5", seed=3)
    flags = ["--metric", "mrr@5", "--seed", "3"]
    assert asdict(comparison) == project.json("eval", "compare", "--qrels", QRELS, "bm25", "hybrid", *flags)
    assert comparison.verdict == "better"


def test_the_study_agrees_with_the_command(project: Project, data: Path) -> None:
    study = phaselock.study([data], sizes=[2, 3], model=False)
    assert [one.gap.mean for one in study.flattery] == [-1] * 4
    flattery = [[one.size, one.system, asdict(one.gap)] for one in study.flattery]
    expected = project.json("eval", "report", data, "--sizes", "2,3")
    assert without_times({**asdict(study), "flattery": flattery}) == {**without_times(expected), "unknown_rules": []}


def test_another_models_vectors_rank_one_set_of_queries(project: Project, data: Path) -> None:
    axes = {name: [float(name == other) for other in TITLES] for name in TITLES}
    project.put("rules", jsonl({"_id": name, "vector": axis} for name, axis in axes.items()))
    project.put("queries", jsonl({"_id": f"real-{name}", "vector": axes["php"]} for name in TITLES))
    files = project.root / "rules", project.root / "queries"
    run = phaselock.run_data_set(data, mode="vector", query_set="real", k=1, vector_files=files).run
    assert {query: list(rules) for query, rules in run.items()} == {f"real-{name}": ["php"] for name in TITLES}


def test_without_a_corpus_the_projects_rules_are_searched(
    project: Project, data: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (data / "corpus.jsonl").unlink()
    project.put(".phaselock/rules/php.md", f"---\nid: php\n---\n# {TITLES['php']}\nNever build a query from input.\n")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PHASELOCK_HOME", str(project.home / "phaselock"))
    measurement = phaselock.run_data_set("data")
    assert (measurement.rules, measurement.unknown_rules) == (1, ["go", "rust"])
    assert list(measurement.run["real-php"]) == ["php"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": []}, "name a data set"),
        ({"data": "nowhere"}, "nowhere has no queries.jsonl"),
        ({"mode": "vector"}, "needs the model"),
        ({"mode": "best"}, "`bm25`"),
        ({"without": ["colour"]}, "`hubness`"),
        ({"query_set": "absent"}, "no query is in that set"),
    ],
)
def test_a_run_that_makes_no_sense_names_the_cause(arguments: dict[str, Any], cause: str) -> None:
    with pytest.raises(phaselock.InvalidError, match=cause):
        phaselock.run_data_set(**{"data": "sample", "model": False, **arguments})


def test_a_comparison_without_labels_is_refused() -> None:
    with pytest.raises(phaselock.InvalidError, match="no labels"):
        phaselock.compare({}, {}, {})
