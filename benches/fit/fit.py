"""Fits the weights with which Writ decides to send a rule, and prints what they reach on held-out repositories.

    cargo build --release --bin list-grounds
    python benches/fit/fit.py target/release/list-grounds MODEL.writ PROMPTS.jsonl LARGE_BOOK CACHE

It rewrites `writ/src/index/fitted.rs`, which `cargo fmt` then lays out. `benches/data/README.md` describes the data.
"""

import argparse
import math
import random
from pathlib import Path

import data
import numpy as np
from data import DATA, MAGENTO, ON_TOPIC, RELEVANT, Array, Hits, Prompt, Searched, Writ
from sklearn.linear_model import LogisticRegression

NEED = data.GROUNDS.index("need")
# The labels for tiny and large books ignore languages, so there that ground gets no weight.
NO_LANGUAGE = np.array([name != "language" for name in data.GROUNDS])
SYMPTOM_BOOKS = ["service", "shop", "app"]

# Each threshold is the highest that still meets its aim.
FOUND = 0.39
ANSWERED_IN_A_LARGE_BOOK = 0.87
# These two thresholds are the lowest that still keep this share of idle prompts quiet.
QUIET_IN_A_TINY_BOOK = 0.995
QUIET_BY_WORDS = 0.975

Examples = tuple[Array, Array | int, Array | float]


def regress(groups: list[Examples], freedom: float = 100) -> Array:
    """A logistic regression's weights, with its bias last. Each group has rows, their labels and their weights."""
    labels, weights = (np.concatenate([np.broadcast_to(g[n], len(g[0])) for g in groups]) for n in (1, 2))
    model = LogisticRegression(C=freedom, max_iter=3000).fit(np.vstack([g[0] for g in groups]), labels, weights)
    return np.append(model.coef_[0], model.intercept_)


def odds(weights: Array, rows: Array) -> Array:
    return np.asarray(rows @ weights[:-1] + weights[-1])


def lowered(weights: Array, threshold: float) -> Array:
    return np.append(weights[:-1], weights[-1] - threshold)


def has_relevant(searched: Searched) -> Array:
    return np.array([bool(prompt.relevant) for prompt in searched.prompts])


def is_idle(searched: Searched) -> Array:
    return np.array([not prompt.relevant + prompt.acceptable for prompt in searched.prompts])


def examples(hits: Hits, by_label: list[float], rows: Array | None = None) -> Examples:
    kept = hits.exists if rows is None else hits.exists & rows[:, None]
    return hits.grounds[kept], hits.labels[kept] >= ON_TOPIC, np.array(by_label)[hits.labels[kept]]


def best(evidence: Array, among: Array) -> Array:
    return np.asarray(np.where(among, evidence, -99).max(axis=1))


def report(name: str, searched: Searched, hits: Hits, evidence: Array) -> None:
    sent = (evidence >= 0) & hits.exists
    found = (sent & (hits.labels == RELEVANT))[has_relevant(searched)].any(axis=1)
    print(
        f"{name}: precision {(hits.labels[sent] >= ON_TOPIC).mean():.2f}, found {found.mean():.2f},",
        f"sent to {sent[is_idle(searched)].any(axis=1).sum()} of {is_idle(searched).sum()} idle prompts",
    )


class Study:
    def __init__(self, writ: Writ, prompts: Path, large: Path) -> None:
        real = data.real_prompts(prompts)
        self.repos = np.array([prompt.repo for prompt in real])
        general, magento = (
            data.packs("general", "python", "typescript", "rust"),
            data.packs("general", "php", "magento2"),
        )
        self.real = writ.search("general", general, real)
        self.shops = [writ.search("magento", magento, data.beir_prompts(f)) for f in (MAGENTO, MAGENTO / "tuning")]
        talk = {file.stem: [Prompt(line) for line in data.lines(file)] for file in (DATA / "talk").glob("*.txt")}
        written = [talk["idle"], talk["needing"], data.asks(data.packs("php", "magento2"))]
        self.idle, self.needing, self.asks = (writ.search("magento", magento, texts).vectors for texts in written)
        # Most projects have one language, and a rule stands out more easily in their smaller book.
        self.one_language = writ.search("typescript", data.packs("general", "typescript"), real)
        self.workflow = writ.search("general", general, talk["workflow"])
        self.commits = writ.search("large", [large / "corpus.jsonl"], data.beir_prompts(large)[::2])
        self.large = writ.search("large", [large / "corpus.jsonl"], real)
        self.symptoms, self.tiny = [], []
        idle, draw = [prompt for prompt in real if not prompt.relevant + prompt.acceptable], random.Random(1)
        for name in SYMPTOM_BOOKS:
            book, questions = [DATA / "symptoms" / name / "corpus.jsonl"], data.beir_prompts(DATA / "symptoms" / name)
            self.symptoms.append(writ.search(name, book, questions))
            ids = sorted({rule for question in questions for rule in question.relevant})
            for only in (draw.sample(ids, size) for size in (1, 1, 2, 2, 3, 4, 6, 8)):
                asked = [question for question in questions if question.relevant[0] in only]
                self.tiny.append(writ.search(name, book, asked + draw.sample(idle, 300), only))

    def need(self, rows: Array) -> Array:
        """The direction of texts that need a rule. It learns from the real prompts in `rows`."""
        weights = np.where(has_relevant(self.real), 4, np.where(is_idle(self.real), 1, 2))
        real = (self.real.vectors[rows], ~is_idle(self.real)[rows], weights[rows])
        commits = (self.commits.vectors, has_relevant(self.commits), 0.5)
        written = [(self.idle, 0, 0.7), (self.workflow.vectors, 0, 3.0), (self.needing, 1, 0.7), (self.asks, 1, 1.0)]
        return regress([real, commits, *written], freedom=1)

    def fill_in_need(self, weights: Array) -> None:
        """A real prompt gets the need that the other repositories teach, as a new user's prompt would."""
        for searched in (*self.shops, *self.symptoms, *self.tiny, self.commits, self.workflow):
            searched.by_meaning.grounds[..., NEED] = odds(weights, searched.vectors)[:, None]
        for repo in set(self.repos):
            rows = self.repos == repo
            need = odds(self.need(~rows), self.real.vectors[rows])[:, None]
            for searched in (self.real, self.one_language, self.large):
                searched.by_meaning.grounds[rows, :, NEED] = need

    def small_book(self, rows: Array) -> Array:
        # The model-written sets name only the best rules, so their other hits count for little.
        written = [examples(searched.by_meaning, [0.04, 0, 0.4]) for searched in (*self.shops, *self.symptoms)]
        hits = self.real.by_meaning
        real = [examples(hits, [1, 1, 2], rows), examples(self.one_language.by_meaning, [0.25, 0.25, 0.5], rows)]
        weights = regress([*real, examples(self.workflow.by_meaning, [0.7, 0, 0]), *written])
        right = best(odds(weights, hits.grounds), hits.labels == RELEVANT)[has_relevant(self.real) & rows]
        return lowered(weights, float(np.quantile(right, 1 - FOUND)))

    def tiny_book(self) -> Array:
        groups = (examples(searched.by_meaning, [1, 0, 3]) for searched in self.tiny)
        weights = regress([(rows * NO_LANGUAGE, labels, weights) for rows, labels, weights in groups], freedom=10)
        idle = [best(odds(weights, s.by_meaning.grounds), s.by_meaning.exists)[is_idle(s)] for s in self.tiny]
        return lowered(weights, float(np.quantile(np.concatenate(idle), QUIET_IN_A_TINY_BOOK)))

    def large_book(self) -> Array:
        rows = (line.split("\t") for line in data.lines(DATA / "large-book-labels.tsv")[1:])
        judged = {(int(prompt), rule): int(label) for prompt, rule, label in rows}
        hits, asked = self.large.by_meaning, self.commits.by_meaning.grounds[has_relevant(self.commits)]
        labels = np.array([[judged.get((n, rule), -1) for rule in row] for n, row in enumerate(hits.ids)])
        judged_rows = (hits.grounds[labels >= 0] * NO_LANGUAGE, labels[labels >= 0], 1)
        weights = regress([judged_rows, (asked[:, 0] * NO_LANGUAGE, 1, 1.5)])
        return lowered(weights, float(np.quantile(odds(weights, asked).max(axis=1), 1 - ANSWERED_IN_A_LARGE_BOOK)))

    def by_words(self) -> Array:
        every = [self.real, *self.shops, *self.symptoms, *self.tiny, self.commits, self.large]
        for searched in every:
            hits, size = searched.by_words, math.log(1 + (searched.rules - 0.5) / 1.5) / 9
            kept = hits.grounds[..., [data.GROUNDS.index(name) for name in ("words", "lead", "language")]]
            hits.grounds = np.concatenate([kept, np.full((*hits.labels.shape, 1), size)], axis=-1)
        written = [examples(s.by_words, [0.1, 0, 0.4]) for s in (*self.shops, *self.symptoms, self.commits)]
        tiny = [examples(searched.by_words, [0.1, 0, 3]) for searched in self.tiny]
        chance = examples(self.large.by_words, [0.05, 0, 0], is_idle(self.large))
        hits = self.real.by_words
        weights = regress([examples(hits, [1, 1, 2]), chance, *written, *tiny])
        idle = best(odds(weights, hits.grounds), hits.exists)[is_idle(self.real)]
        return lowered(weights, float(np.quantile(idle, QUIET_BY_WORDS)))


def as_rust(weights: dict[str, Array]) -> str:
    text = "//! The weights behind `evidence.rs`, each list with its bias last.\n"
    text += "//! `benches/fit/fit.py` writes this file.\n"
    for name, numbers in weights.items():
        # Clippy would take a weight such as 0.318 for a careless 1 / π.
        text += f"\n#[allow(clippy::approx_constant)]\npub const {name}: [f32; {len(numbers)}] = ["
        text += ", ".join(f"{number:.3f}" for number in numbers) + "];\n"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("program", "model", "prompts", "large_book", "cache"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    study = Study(Writ(given.program, given.model, given.cache), given.prompts, given.large_book)
    every, hits = study.repos != "", study.real.by_meaning
    weights = {"NEED": study.need(every)}
    study.fill_in_need(weights["NEED"])
    held_out = np.zeros(hits.labels.shape)
    for repo in set(study.repos):
        rows = study.repos == repo
        held_out[rows] = odds(study.small_book(~rows), hits.grounds[rows])
    report("Each repository, fitted without it", study.real, hits, held_out)
    weights |= {"TINY_BOOK": study.tiny_book(), "SMALL_BOOK": study.small_book(every), "LARGE_BOOK": study.large_book()}
    for name, searched in (("With one language", study.one_language), ("The Magento tuning set", study.shops[1])):
        report(name, searched, searched.by_meaning, odds(weights["SMALL_BOOK"], searched.by_meaning.grounds))
    weights["BY_WORDS"] = study.by_words()
    by_words = study.real.by_words
    report("Without the model, fitted to all", study.real, by_words, odds(weights["BY_WORDS"], by_words.grounds))
    (data.ROOT / "writ/src/index/fitted.rs").write_text(as_rust(weights))


if __name__ == "__main__":
    main()
