"""Loads labelled prompts, and has Writ list the grounds of their five best hits."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "benches/data"
MAGENTO = ROOT / "phaselock-core/tests/magento-prompts"
GROUNDS = ["cosine", "words", "lead", "need", "likeness", "language"]
HITS = 5
OFF_TOPIC, ON_TOPIC, RELEVANT = range(3)

Array = NDArray[Any]


@dataclass
class Prompt:
    text: str
    relevant: list[str] = field(default_factory=list)
    acceptable: list[str] = field(default_factory=list)
    repo: str = ""

    def label(self, rule: str) -> int:
        return RELEVANT if rule in self.relevant else ON_TOPIC if rule in self.acceptable else OFF_TOPIC


@dataclass
class Hits:
    """Each array has a row for each prompt, and a column for each of its hits."""

    ids: list[list[str]]
    grounds: Array
    labels: Array
    exists: Array


@dataclass
class Searched:
    prompts: list[Prompt]
    vectors: Array
    by_meaning: Hits
    by_words: Hits
    rules: int


def lines(path: Path) -> list[str]:
    return [line for line in path.read_text().split("\n") if line]


def real_prompts(path: Path) -> list[Prompt]:
    rows = map(json.loads, lines(path))
    return [Prompt(row["text"], row["relevant"], row["acceptable"], row["repo"]) for row in rows]


def beir_prompts(folder: Path) -> list[Prompt]:
    prompts = {row["_id"]: Prompt(row["text"]) for row in map(json.loads, lines(folder / "queries.jsonl"))}
    for query, *_, rule, _ in (line.split("\t") for line in lines(folder / "qrels.tsv")[1:]):
        prompts[query].relevant.append(rule)
    return list(prompts.values())


def packs(*names: str) -> list[Path]:
    return [file for name in names for file in sorted((ROOT / "phaselock-core/packs" / name).glob("*.md"))]


def asks(files: list[Path]) -> list[Prompt]:
    listed = (
        file.read_text().partition("\nasks:\n")[2].partition("\ncues:")[0].partition("\n---")[0] for file in files
    )
    return [Prompt(line[5:-1]) for text in listed for line in text.split("\n") if line.startswith("  - '")]


@dataclass
class Writ:
    program: Path
    model: Path
    cache: Path
    vectors: dict[str, list[float]] = field(default_factory=dict)

    def search(self, name: str, book: list[Path], prompts: list[Prompt], only: list[str] | None = None) -> Searched:
        request = {
            "model": self.model,
            "book": book,
            "only": only,
            "cache": self.cache / f"{name}.writ",
            "texts": [(prompt.text, self.vectors.get(prompt.text)) for prompt in prompts],
        }
        printed = subprocess.check_output([self.program], input=json.dumps(request, default=str), text=True)
        answers = [json.loads(line) for line in printed.splitlines()]
        self.vectors.update((prompt.text, answer["vector"]) for prompt, answer in zip(prompts, answers, strict=True))
        by_meaning, by_words = (tabulate(prompts, [a[key] for a in answers]) for key in ("by_meaning", "by_words"))
        rules = len(only) if only else sum(len(lines(file)) if file.suffix == ".jsonl" else 1 for file in book)
        return Searched(prompts, np.array([answer["vector"] for answer in answers]), by_meaning, by_words, rules)


def tabulate(prompts: list[Prompt], found: list[list[Any]]) -> Hits:
    shape = (len(prompts), HITS)
    ids = [[rule for rule, _ in row] for row in found]
    hits = Hits(ids, np.zeros((*shape, len(GROUNDS))), np.zeros(shape, int), np.zeros(shape, bool))
    for n, (prompt, row) in enumerate(zip(prompts, found, strict=True)):
        for rank, (rule, grounds) in enumerate(row):
            hits.grounds[n, rank] = [grounds[name] for name in GROUNDS]
            hits.labels[n, rank], hits.exists[n, rank] = prompt.label(rule), True
    return hits
