"""Writ beside the warm stack, and at ten times the size."""

import json
import random
import re
import time
from pathlib import Path
from typing import Any

import phaselock
from rig import BUILT, PHASELOCK, TOOLS, Job, Project, clocked, evict, median, row
from stack import Stack

BLOCK = 20


def read(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text().split("\n") if line]


def prompts(data: Path) -> list[str]:
    return [query["text"] for query in read(data / "queries.jsonl") if query["metadata"]["set"] != "none"]


def indexed(root: Path, rules: list[dict[str, Any]]) -> tuple[Project, float]:
    project = Project(root, {"README.md": ""}, "--no-packs", "--model", str(TOOLS / "model"))
    project.put(".phaselock/rules/corpus.jsonl", "".join(json.dumps(rule) + "\n" for rule in rules))
    seconds, megabytes = project.measure(project.job("index", PHASELOCK, "rules", "index"))
    print(f"indexing {len(rules)} rules: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
    return project, seconds


def stored(project: Project) -> tuple[Path, Path]:
    """The index and the packed model."""
    return project.root / ".phaselock/local/index.writ", next(Path(project.env["PHASELOCK_HOME"]).glob("*.writ"))


def forget(project: Project) -> None:
    """Users' files have mostly been read back since they were written, and the kernel maps those differently."""
    for file in stored(project):
        evict(str(file))


def prompt(project: Project, name: str, text: str) -> Job:
    """Each in a conversation of its own, so that no rule counts as sent."""
    return project.hook(name, "UserPromptSubmit", str(random.random()), prompt=text)


def peak_memory(project: Project, texts: list[str]) -> None:
    most = max(project.measure(prompt(project, "hook", text))[1] for text in texts)
    print(f"its peak memory, on any prompt: {most:.1f} MB")


def beside_the_stack(folder: Path, data: Path) -> None:
    rules, texts, stack = read(data / "corpus.jsonl"), prompts(data), Stack()
    project, ours = indexed(folder / "shop", rules)
    start = time.perf_counter()
    vectors = stack.embed([re.split("\n(?:Bad|Good|Example):", rule["text"])[0] or rule["title"] for rule in rules])
    theirs = time.perf_counter() - start
    print(
        f"ONNX Runtime, embedding the same texts: {theirs:.1f} s; the whole build takes {ours / theirs:.2f} times that"
    )
    stack.index(rules, vectors)
    stack.search("warming up")
    forget(project)

    warm, cold, empty, contexts = [], [], [], []
    for start in range(0, len(texts), BLOCK):
        block = texts[start : start + BLOCK]
        warm += [clocked(stack.search, text) for text in block]
        # Its threads go on spinning for a moment.
        time.sleep(0.3)
        timings = project.time(
            [job for text in block for job in (prompt(project, "hook", text), project.job("empty", "/bin/true"))]
        )
        cold += timings["hook"]["ms"]
        empty += timings["empty"]["ms"]
        contexts += [
            json.loads(output).get("hookSpecificOutput", {}).get("additionalContext", "")
            for output in timings["hook"]["outputs"]
        ]
    row("an empty process", empty)
    row("the warm stack", warm)
    row("the prompt hook, a cold process", cold, warm)
    pasted = prompt(project, "hook", "ERROR the worker timed out after 30 s\n" * 28_000)
    row("the prompt hook, with a megabyte pasted", project.time([pasted] * 20)["hook"]["ms"])
    peak_memory(project, texts)
    book, most = (
        sum(len((rule["title"] + rule["text"]).encode()) for rule in rules),
        max(len(text.encode()) for text in contexts),
    )
    usual = median(len(text.encode()) for text in contexts)
    print(f"context: median {usual} bytes, at most {most}, {book // most} times less than {book}")
    in_process(project, stack, texts)


def in_process(project: Project, stack: Stack, texts: list[str]) -> None:
    file, model = stored(project)
    index, vectors = phaselock.Index.open(file, model=model), stack.embed(texts)
    time.sleep(0.3)

    def in_rust(queries: list[str]) -> Any:
        timer = str(BUILT / "time-search")
        return json.loads(project.run(timer, str(file), str(model), stdin=json.dumps(queries)).stdout)

    peer, given, rust, python, python_given = [], [], [], [], []
    for _ in range(3):
        peer += [clocked(stack.candidates, text, vector) for text, vector in zip(texts, vectors, strict=True)]
        python_given += [
            clocked(lambda text, vector: index.search(text, vector=vector), *pair)
            for pair in zip(texts, vectors, strict=True)
        ]
        given += in_rust(texts)["given"]
        # Short turns, so that a busy moment costs both alike.
        for start in range(0, len(texts), BLOCK):
            python += [clocked(index.search, text) for text in texts[start : start + BLOCK]]
            rust += in_rust(texts[start : start + BLOCK])["whole"]
    row("vector given: tantivy and hnswlib, from Python", peer)
    row("vector given: Writ", given, peer)
    row("vector given: Writ, from Python", python_given, peer)
    row("a whole search in Rust", rust)
    row("the same from Python", python, rust)


def at_scale(folder: Path, data: Path) -> None:
    """Every copy gets a word of its own, so that each of the 100,000 rules is embedded."""
    rules, texts = read(data / "corpus.jsonl"), prompts(data)
    copies = [
        {**rule, "_id": f"{rule['_id']}-{n}", "text": f"v{n} {rule['text']}"} for n in range(10) for rule in rules
    ]
    (small, _), (large, _) = indexed(folder / "small", rules), indexed(folder / "large", copies[:100_000])
    forget(small)
    forget(large)
    timings = small.time(
        [job for text in texts for job in (prompt(small, "small", text), prompt(large, "large", text))]
    )
    row(f"the prompt hook, {len(rules)} rules", timings["small"]["ms"])
    row("the prompt hook, 100000 rules", timings["large"]["ms"], timings["small"]["ms"])
    peak_memory(large, texts)


def idle_prompts(folder: Path, data: Path) -> None:
    """Real prompts against the shipped packs. They are read from `real-use/prompts.jsonl`, beside the data."""
    labelled = read(data.with_name("real-use") / "prompts.jsonl")
    files = {"src/app.py": "", "src/app.ts": "", "src/main.rs": ""}
    project = Project(
        folder / "shop", files, "--pack", "general,python,typescript,rust", "--model", str(TOOLS / "model")
    )
    project.run(PHASELOCK, "rules", "index")
    forget(project)
    kinds = ["needing" if it["relevant"] else "unsure" if it["acceptable"] else "idle" for it in labelled]
    timings = project.time([prompt(project, kind, it["text"]) for kind, it in zip(kinds, labelled, strict=True)])
    row("a real prompt that needs a rule", timings["needing"]["ms"])
    row("a real prompt that needs none", timings["idle"]["ms"], timings["needing"]["ms"])
