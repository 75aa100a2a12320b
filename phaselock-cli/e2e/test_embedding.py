"""One set of fixtures gives the same answers through Rust, the command, C and Python."""

import dataclasses
import json
import os
import subprocess
import sys
import threading
import time

import numpy
import phaselock
import pytest
from harness import BINARY, WORKSPACE, plan_text
from phaselock._boundary import ffi, lib

FRONT_ENDS = WORKSPACE / "phaselock-ffi"
SAMPLE = WORKSPACE / "writ/data/symptoms"
PAYLOADS = sorted((WORKSPACE / "phaselock-cli/e2e/payloads").glob("*/*.json"))
RULE = "---\nid: NO-EVAL\ncheck: {regex: 'eval\\(', action: deny}\n---\n# Never evaluate a discount from the cart\n"
RULES = [
    phaselock.Rule("SQL", "Bind SQL values", languages=["php"]),
    {"id": "LOG", "title": "Keep secrets out of logs"},
]


@pytest.fixture(scope="module")
def c_programs(tmp_path_factory):
    """The example, built against the installed shared library and against the static one."""
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run([WORKSPACE / "scripts/install-c", prefix, BINARY.parent], check=True)
    env = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}

    def build(name, query, change):
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", *query, "phaselock"], env=env, text=True)
        source = FRONT_ENDS / "examples/hook.c"
        subprocess.run(
            ["cc", "-Wall", "-Wextra", "-Werror", source, *change(flags).split(), "-o", prefix / name], check=True
        )
        return prefix / name

    shared = build("shared", [], lambda flags: f"{flags} -Wl,-rpath,{prefix}/lib")
    return shared, build("static", ["--static"], lambda flags: flags.replace("-lphaselock", "-l:libphaselock.a"))


@pytest.fixture
def guarded(project, monkeypatch):
    """An open slice with a finding; this process has the command's environment."""
    project.put(".phaselock/rules/eval.md", RULE)
    project.ok("rules", "index")
    project.open({"cart": ["src/discount.py"]})
    project.put("src/discount.py", "rate = eval('1')\n")
    for name in ("CLAUDE_PROJECT_DIR", "COPILOT_PROJECT_DIR", "DEVIN_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    return project


def payload_for(project, file):
    return file.read_text().replace("/home/dev/shop", str(project.root))


def outcome(done):
    return done.stdout, done.stderr, done.returncode


def test_every_sample_payload_gets_one_reply_from_rust_the_command_c_and_python(guarded, c_programs):
    engine, replies = phaselock.Engine(guarded.root), set()
    local = guarded.root / ".phaselock/local"
    state = (local / "state").read_bytes()
    for file in PAYLOADS[::2]:
        host = file.parent.name.replace("copilot-via-claude-config", "claude")
        event, text = file.stem.split("-")[0] if host == "copilot" else "", payload_for(guarded, file)
        words = [host, event] if event else [host]
        answers = []
        for program in (
            [BINARY, "hook"],
            [BINARY.parent / "examples/hook", guarded.root],
            [c_programs[0], guarded.root],
            None,
        ):
            # Each must find the conversation as the first did.
            (local / "state").write_bytes(state)
            for session in local.glob("sessions/*"):
                session.unlink()
            reply = (
                outcome(guarded.execute(*program, *words, stdin=text))
                if program
                else dataclasses.astuple(engine.hook(host, text, event))
            )
            answers.append(reply)
        assert answers == answers[:1] * 4, file
        replies.add(answers[0])
    assert all(any(part in stdout for stdout, _, _ in replies) for part in ("outside-slice", "NO-EVAL", "findings"))


def test_the_c_example_is_clean_under_valgrind_and_links_statically(guarded, c_programs):
    write = {"tool_name": "Write", "tool_input": {"file_path": "src/cart.py", "content": "x = 1\n" * 2000}}
    denied = json.dumps(guarded.payload("PreToolUse", **write))
    valgrind = [
        "valgrind",
        "-q",
        "--error-exitcode=99",
        "--leak-check=full",
        "--errors-for-leak-kinds=definite,indirect",
    ]
    for text, host, expected, status in [
        (denied, "claude", "outside-slice", 0),
        (json.dumps(guarded.payload("UserPromptSubmit", prompt="evaluate a discount")), "claude", "NO-EVAL", 0),
        ("{", "claude", "cannot be used", 0),
        (denied, "nobody", "no host `nobody`", 2),
    ]:
        done = guarded.execute(*valgrind, c_programs[0], guarded.root, host, stdin=text)
        assert (done.returncode, expected in done.stdout + done.stderr) == (status, True), done.stderr
    assert "outside-slice" in guarded.execute(c_programs[1], guarded.root, "claude", stdin=denied).stdout


def test_status_lint_and_plans_agree_with_the_command(guarded):
    with phaselock.Engine(guarded.root / "src") as engine:
        assert dataclasses.asdict(engine.status()).items() <= guarded.json("status").items()
        assert dataclasses.asdict(engine.lint(guarded.root / "src/discount.py")) == guarded.json(
            "lint", "src/discount.py"
        )
        assert [finding.rule for finding in engine.lint(base="HEAD").findings] == ["NO-EVAL"]
        assert engine.index_rules() == 1
    text = plan_text({"a": [".git/config"], "b": ["../x"]}, body="")
    guarded.put(".phaselock/plans/bad.md", text)
    problems = [dataclasses.asdict(problem) for problem in phaselock.check_plan(text)]
    assert (problems, len(problems)) == (guarded.json("plan", "check", "bad")["problems"], 5)


def test_search_and_scores_agree_with_the_command(with_model, guarded, tmp_path):
    corpus = [json.loads(line) for line in (SAMPLE / "corpus.jsonl").read_text().splitlines()]
    queries = [json.loads(line) for line in (SAMPLE / "queries.jsonl").read_text().splitlines()]
    expected = guarded.json("eval", "run", SAMPLE, "--out", tmp_path / "run")
    guarded.put(".phaselock/rules/eval.md", "")
    guarded.put(".phaselock/rules/corpus.jsonl", (SAMPLE / "corpus.jsonl").read_text())
    guarded.ok("rules", "index")
    with phaselock.Index.open(guarded.root / ".phaselock/local/index.writ", model=True) as index:
        assert len(index) == len(corpus)
        hits = index.search_batch([query["text"] for query in queries], 10)
    assert [dataclasses.asdict(hit) for hit in hits[0][:5]] == guarded.json("rules", "search", queries[0]["text"])[
        "hits"
    ]
    for run in (tmp_path / "run", {query["_id"]: found for query, found in zip(queries, hits, strict=True)}):
        assert dataclasses.asdict(phaselock.score(SAMPLE / "qrels.tsv", run))["metrics"] == expected["metrics"]


def test_a_schedule_takes_one_step_at_a_time():
    with phaselock.Schedule(plan_text({"a": ["a.py"], "b": ["b.py"]})) as schedule:
        with pytest.raises(phaselock.RefusedError, match="in review"):
            schedule.approve()
        for step in (schedule.submit, schedule.reject, schedule.submit, schedule.approve):
            step()
        assert (schedule.current.id, [one.progress for one in schedule.slices]) == ("b", ["done", "open"])
    with pytest.raises(phaselock.InvalidError, match="closed"):
        schedule.submit()


def test_a_researcher_brings_their_own_vectors(tmp_path):
    phaselock.Index.build(RULES, vectors=numpy.asfortranarray([[1.0, 0, 0], [0, 1, 0]])).save(tmp_path / "index")
    index = phaselock.Index.open(tmp_path / "index")
    batch = index.search_batch(["", ""], 1, vectors=numpy.array([[0, 9, 1], [9, 0, 1]]))
    assert [[hit.id for hit in hits] for hits in batch] == [["LOG"], ["SQL"]]
    assert [hit.id for hit in index.search("", vector=[1, 0, 0], languages="rust")] == ["LOG"]
    assert phaselock.score({"q": {"SQL": 1}}, {"q": batch[0]}, "hit@1").metrics["hit@1"].mean == 0


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: phaselock.Index.build(RULES, vectors=numpy.ones((3, 4))), ValueError, "give 2 vectors"),
        (lambda: phaselock.Index.build(RULES, vectors=[[1], [float("nan")]]), ValueError, "NaN"),
        (lambda: phaselock.Index.build(RULES * 2, model=False), ValueError, "two rules have the id"),
        (lambda: phaselock.Index.build([{"titel": "x"}]), ValueError, "titel"),
        (
            lambda: phaselock.Index.build(RULES, vectors=numpy.eye(2)).search("", vector=[1, 2, 3]),
            ValueError,
            "needs 2",
        ),
        (lambda: phaselock.Index.open("missing.writ"), OSError, "missing.writ"),
        (lambda: phaselock.Engine("/").status(), phaselock.Error, "not in a guarded project"),
        (lambda: phaselock.check_plan("a\0b"), ValueError, "zero character"),
        (lambda: phaselock.Schedule("\ud800"), ValueError, "not UTF-8"),
        (lambda: phaselock.score({"q": {"a": 1}}, {}, ["best@3"]), ValueError, "no metric"),
    ],
)
def test_bad_input_raises_and_names_the_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_a_null_pointer_is_an_error_in_every_call():
    names = [name for name in dir(lib) if name.startswith("phaselock_")]
    for name in names:
        signature = ffi.typeof(getattr(lib, name))
        result = getattr(lib, name)(*[ffi.NULL if kind.kind == "pointer" else 1 for kind in signature.args])
        assert signature.result.kind != "enum" or result == lib.PHASELOCK_STATUS_INVALID, name
    assert len(names) > 20
    out = ffi.new("char **")
    assert (lib.phaselock_engine_status(ffi.NULL, out), out[0]) == (lib.PHASELOCK_STATUS_INVALID, ffi.NULL)


def test_the_gil_is_released_during_a_call(guarded, tmp_path):
    """The linter waits for a file that only another Python thread can make."""
    started, release = tmp_path / "started", tmp_path / "release"
    script = f"touch {started}; until [ -e {release} ]; do sleep 0.05; done"
    guarded.configure(
        f'[linters.waits]\ncommand = ["sh", "-c", "{script}"]\nfiles = ["*.md"]\npattern = "(?<message>x)"'
    )

    def answer():
        while not started.exists():
            time.sleep(0.01)
        release.touch()

    threading.Thread(target=answer, daemon=True).start()
    assert [run.outcome for run in phaselock.Engine(guarded.root).lint("README.md").runs] == ["clean"]


def test_the_package_has_the_commands_version_and_is_typed(project):
    assert project.ok("--version").split()[-1] == phaselock.__version__
    project.put("use.py", "import phaselock\ncode: str = phaselock.Engine().hook('claude', '').exit_code\n")
    assert 'has type "int"' in project.execute(sys.executable, "-m", "mypy", "--cache-dir=/dev/null", "use.py").stdout
