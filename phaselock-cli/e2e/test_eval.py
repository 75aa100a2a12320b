"""Scoring, comparing and running data sets, and the report."""

import random
from html.parser import HTMLParser
from statistics import mean

import pytest
import pytrec_eval
from rulebook import TOPICS, jsonl

QRELS = "q1 0 a 1\nq2 0 b 2\nq2 0 a 0\n"
RUN = "q1 Q0 a 1 1.5 t\nq1 Q0 b 2 0.5 t\nq2 Q0 a 1 9 t\nq2 Q0 b 2 8 t\n"
FILES = ("--qrels", "qrels", "--run", "run")
DEPTHS = [1, 3, 5, 10, 100]
MEASURES = {"ndcg": "ndcg_cut", "recall": "recall", "hit": "success", "map": "map_cut"}


@pytest.fixture
def folder(blank):
    """Evaluation needs no repository."""
    blank.root.mkdir()
    return blank


def score(folder, qrels, run, *flags):
    folder.put("qrels", qrels)
    folder.put("run", run)
    return folder.json("eval", "score", *FILES, *flags)


def ranked(ranks):
    """A run in which query n has the rule `a` at ranks[n]."""
    rows = [(n, "a" if at == rank else f"x{at}", at) for n, rank in enumerate(ranks) for at in range(1, rank + 1)]
    return "".join(f"q{n} Q0 {rule} {at} {-at} t\n" for n, rule, at in rows)


def labels(count):
    return "".join(f"q{n} 0 a 1\n" for n in range(count))


def put_data(folder, rules=TOPICS):
    """One query for each rule: its title."""
    folder.put(
        "data/corpus.jsonl", jsonl({"_id": name, "title": title, "text": text} for name, (title, text) in rules.items())
    )
    folder.put("data/queries.jsonl", jsonl({"_id": f"q-{name}", "text": title} for name, (title, _) in rules.items()))
    folder.put(
        "data/qrels/test.tsv", "query-id\tcorpus-id\tscore\n" + "".join(f"q-{name}\t{name}\t1\n" for name in rules)
    )


@pytest.mark.parametrize("seed", range(8))
def test_every_metric_agrees_with_pytrec_eval(folder, seed):
    rng, rules = random.Random(seed), [f"{letter}{n}" for letter in "dDé" for n in range(14)]
    qrels = {
        f"q{n}": {rule: rng.choice([0, 0, 1, 1, 2, 3]) for rule in rng.sample(rules, rng.randint(1, 15))}
        for n in range(40)
    }
    scores = [0.0, -0.0, 1.0, 1.0 + 1e-9, 2.5, -3.0, 1e-3]
    run = {
        query: {rule: rng.choice([*scores, rng.random()]) for rule in rng.sample(rules, rng.randint(1, 40))}
        for query in qrels
    }
    lines = [f"{query} Q0 {rule} 1 {value} t\n" for query in run for rule, value in run[query].items()]
    rng.shuffle(lines)
    names = {f"{ours}@{depth}": f"{theirs}_{depth}" for ours, theirs in MEASURES.items() for depth in DEPTHS}
    names |= {"ndcg": "ndcg", "map": "map", "mrr": "recip_rank", "recall": "set_recall"}
    rows = pytrec_eval.RelevanceEvaluator(qrels, set(names.values())).evaluate(run).values()
    expected = {ours: mean(row[theirs] for row in rows) for ours, theirs in names.items()}
    # trec_eval has no cut for the reciprocal rank.
    expected |= {f"mrr@{depth}": mean(row["recip_rank"] * row[f"success_{depth}"] for row in rows) for depth in DEPTHS}
    text = "".join(f"{query} 0 {rule} {grade}\n" for query in qrels for rule, grade in qrels[query].items())
    got = score(folder, text, "".join(lines), "--metric", ",".join(expected))["metrics"]
    assert {name: summary["mean"] for name, summary in got.items()} == pytest.approx(expected, abs=1e-6)


def test_intervals_are_seeded_and_surround_the_mean(folder):
    files = labels(40), ranked([1 + n % 7 for n in range(40)])
    metrics = score(folder, *files)["metrics"]
    for name in ["ndcg@10", "mrr@5"]:
        assert metrics[name]["low"] < metrics[name]["mean"] < metrics[name]["high"]
    assert metrics["recall@10"]["low"] == 1
    assert score(folder, *files)["metrics"] == metrics != score(folder, *files, "--seed", "1")["metrics"]


def test_the_unjudged_share_follows_the_depth(folder):
    metrics = score(folder, QRELS, RUN, "--metric", "hit@1,hit@2")["metrics"]
    assert [metrics[name]["unjudged"] for name in ["hit@1", "hit@2"]] == [0, 0.25]


def test_a_query_left_out_is_a_miss_and_is_reported(folder):
    scores = score(folder, QRELS + "q3 0 a 1\n", RUN + "unlabelled Q0 a 1 1 t\n")
    assert scores["missing"] == ["q3"] and scores["metrics"]["mrr@5"]["mean"] == 0.5
    assert "q3" in folder.ok("eval", "score", *FILES)


MESS = {
    "tabs": lambda text, _: text.replace(" ", "\t"),
    "padding": lambda text, _: text.replace(" ", "  \t").replace("\n", " \n "),
    "header": lambda text, header: header + text,
    "CRLF": lambda text, _: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text, _: "\ufeff" + text,
    "empty lines": lambda text, _: "\n" + text.replace("\n", "\n\n").rstrip(),
    "all at once": lambda text, header: "\ufeff" + f"\n{header}{text}\n".replace("\n", "\r\n").replace(" ", "\t"),
}


@pytest.mark.parametrize("mess", MESS)
def test_messy_files_score_the_same(folder, mess):
    qrels, run = MESS[mess](QRELS, "qid iter docno rel\n"), MESS[mess](RUN, "qid Q0 docno rank score tag\n")
    assert score(folder, qrels, run) == score(folder, QRELS, RUN)


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("qrels", QRELS + "q3 a\n", 4),
        ("qrels", "q1 0 a high\n" + QRELS, 1),
        ("qrels", "\n" + QRELS + "q3 0 a 0.5\n", 5),
        ("qrels", QRELS + "q1 0 a 2\n", 4),
        ("qrels", QRELS + "q3 0 1\n", 4),
        ("qrels", "q1\ta\t1\nq2\tb\tabout 1\n", 2),
        ("run", RUN + "q3 Q0 a 1\n", 5),
        ("run", RUN + "q3 Q0 a 1 NaN t\n", 5),
        ("run", "q3 Q0 a 1 0,5 t\n" + RUN, 1),
        ("run", RUN + "q1 Q0 a 3 0.1 t\n", 5),
    ],
)
def test_a_malformed_line_is_named(folder, name, text, line):
    for file, content in {"qrels": QRELS, "run": RUN, name: text}.items():
        folder.put(file, content)
    done = folder.run("eval", "score", *FILES)
    assert done.returncode == 2 and f"{name}: line {line} " in done.stderr


@pytest.mark.parametrize("metric", ["precision@5", "ndcg@0", "mrr@x"])
def test_an_unknown_metric_is_refused(folder, metric):
    done = folder.run("eval", "score", *FILES, "--metric", metric)
    assert done.returncode == 2 and "ndcg, mrr" in done.stderr


def test_scores_split_by_the_source_of_the_labels(folder):
    sources = score(folder, "q1 person a 1\nq2 check b 1\n", RUN, "--by-source")["sources"]
    assert {name: part["metrics"]["mrr@5"]["mean"] for name, part in sources.items()} == {"person": 1, "check": 0.5}


def compare(folder, before, after):
    for name, text in {"qrels": labels(len(before)), "before": ranked(before), "after": ranked(after)}.items():
        folder.put(name, text)
    words = ["eval", "compare", "--qrels", "qrels", "--metric", "mrr@5", "before", "after"]
    folder.ok(*words)
    return folder.json(*words), folder.run(*words, "--fail-on-regression")


@pytest.mark.parametrize(
    ("before", "after", "verdict", "status"),
    [
        ([2] * 20, [1] * 20, "better", 0),
        ([1] * 20, [2] * 20, "worse", 1),
        ([1] * 20, [1] * 3, "worse", 1),
        ([1, 2] * 10, [1, 2] * 10, "same", 0),
        ([1] * 4, [2] * 4, "unknown", 0),
    ],
)
def test_only_a_real_regression_fails_the_job(folder, before, after, verdict, status):
    result, done = compare(folder, before, after)
    assert (result["verdict"], done.returncode) == (verdict, status)


def test_compare_lists_wins_and_losses_and_says_how_many_queries_it_needs(folder):
    result, done = compare(folder, [2, 2, 1, 1], [1, 1, 2, 1])
    difference = result["difference"]
    assert difference["low"] < difference["mean"] == 0.125 < difference["high"] and difference["p_value"] == 1
    assert (result["won"], result["lost"]) == (["q0", "q1"], ["q2"])
    assert 100 < result["queries_needed"] < 130
    assert all(words in done.stdout for words in ["Too few queries", f"about {result['queries_needed']}", "q0", "q2"])


def test_the_permutation_test_is_near_the_exact_one(folder):
    result, _ = compare(folder, [2] * 8 + [1] * 2, [1] * 8 + [2] * 2)
    assert result["difference"]["p_value"] == pytest.approx(2 * (1 + 10 + 45) / 2**10, abs=0.015)


def test_each_mode_differs_and_hybrid_is_no_worse_than_vectors(with_model, folder):
    def quality(*flags):
        return folder.json("eval", "run", "sample", "--cache", "cache", *flags)["metrics"]["mrr@5"]["mean"]

    modes = {mode: quality("--mode", mode) for mode in ["bm25", "lexical", "vector", "hybrid"]}
    assert len(set(modes.values())) == 4
    assert modes["hybrid"] >= modes["vector"] > modes["bm25"] > 0
    assert quality("--without", "vectors") == modes["lexical"]
    assert quality("--without", "words,pairs,title,hubness,severity") == modes["vector"]


def test_a_run_is_written_with_its_latency_and_context(folder):
    put_data(folder)
    result = folder.json("eval", "run", "data", "-k", "1", "--out", "run")
    assert result["metrics"]["mrr@5"]["mean"] == 1 and len(folder.read("run").splitlines()) == len(TOPICS)
    assert 0 < result["latency_ms"]["median"] <= result["latency_ms"]["p95"]
    assert 0 < result["context_bytes"]["median"] < result["context_bytes"]["rule_book"]
    assert (
        folder.json("eval", "score", "--qrels", "data/qrels/test.tsv", "--run", "run")["metrics"] == result["metrics"]
    )


def test_vector_mode_without_the_model_says_what_to_do(folder):
    done = folder.run("eval", "run", "sample", "--mode", "vector")
    assert done.returncode == 2 and "phaselock init" in done.stderr


def test_known_language_filters_and_set_selects(folder):
    rules = [{"_id": name, "text": "Bind values.", "metadata": {"language": [name]}} for name in ["go", "php"]]
    queries = [{"_id": name, "text": "bind", "metadata": {"language": name, "set": name}} for name in ["go", "php"]]
    folder.put("data/corpus.jsonl", jsonl(rules))
    folder.put("data/queries.jsonl", jsonl(queries))
    folder.ok("eval", "run", "data", "--known-language", "--set", "go", "--out", "run")
    assert [line.split()[:3] for line in folder.read("run").splitlines()] == [["go", "Q0", "go"]]


def with_vectors(folder, change=lambda queries: queries):
    """Each query's vector points at the rule after its own."""
    put_data(folder)
    axes = [[3.0 * (n == m) for m in range(len(TOPICS))] for n in range(len(TOPICS))]
    queries = [{"_id": f"q-{name}", "vector": axes[(n + 1) % len(axes)]} for n, name in enumerate(TOPICS)]
    folder.put("rules", jsonl({"_id": name, "vector": axes[n]} for n, name in enumerate(TOPICS)))
    folder.put("queries", jsonl(change(queries)))
    flags = ["--rule-vectors", "rules", "--query-vectors", "queries", "--mode", "vector", "-k", "1", "--out", "run"]
    return folder.run("eval", "run", "data", *flags)


def test_another_models_vectors_decide_the_ranking(folder):
    assert with_vectors(folder).returncode == 0
    best, names = dict(line.split()[0:3:2] for line in folder.read("run").splitlines()), list(TOPICS)
    assert [best[f"q-{name}"] for name in names] == names[1:] + names[:1]


@pytest.mark.parametrize("first", [[], [{"_id": "q-SQL-1", "vector": [1.0]}]], ids=["missing", "too short"])
def test_a_wrong_vector_is_named(folder, first):
    done = with_vectors(folder, lambda queries: first + queries[1:])
    assert done.returncode == 2 and "q-SQL-1" in done.stderr


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def test_the_report_is_one_self_contained_page_with_every_part(with_model, folder):
    folder.ok("eval", "report", "sample", "--out", "report.html")
    page = Page(folder.read("report.html"))
    parts = [
        "Quality",
        "Synthetic against real",
        "latency against size",
        "Abstention",
        "Word overlap",
        "never retrieved",
        "worst misses",
    ]
    assert [part for part in parts if part not in page.text] == []
    assert page.tags.count("svg") >= 4 and "NaN" not in folder.read("report.html")
    assert [
        value for name, value in page.attributes if name in ("src", "href") and not value.startswith(("#", "data:"))
    ] == []


def test_markup_in_queries_and_rules_stays_text_in_the_report(folder):
    markup = "\"'></td></svg><script>alert(1)</script><img src=x onerror=alert(1)>"
    put_data(folder, {**TOPICS, "<img/src=y>": (markup, markup)})
    folder.put("data/qrels/test.tsv", "q-<img/src=y> SQL-1 1\nq-SQL-1 <img/src=y> 1\n")
    folder.ok("eval", "report", "data", "--out", "report.html")
    page = Page(folder.read("report.html"))
    assert markup in page.text and "<img/src=y>" in page.text
    assert not {"script", "img"} & set(page.tags)
