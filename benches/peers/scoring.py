"""`eval score` beside pytrec_eval, on a run of a million lines."""

import random
import subprocess
from pathlib import Path

import pytrec_eval
from rig import PHASELOCK, clocked, row


def million_lines(folder: Path, _: Path) -> None:
    folder.mkdir(parents=True)
    qrels, run, rng = folder / "qrels", folder / "run", random.Random(0)

    def ours() -> None:
        subprocess.run([PHASELOCK, "eval", "score", "--qrels", qrels, "--run", run], capture_output=True, check=True)

    def peer() -> None:
        with qrels.open() as labels, run.open() as results:
            measures = {"ndcg_cut.10", "recip_rank", "recall.10", "success.5", "map"}
            pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(labels), measures).evaluate(
                pytrec_eval.parse_run(results)
            )

    for queries, depth in ((1_000, 1_000), (10_000, 100)):
        rules = range(2 * depth)
        qrels.write_text(
            "".join(f"q{q} 0 r{r} {rng.randrange(3)}\n" for q in range(queries) for r in rng.sample(rules, 20))
        )
        run.write_text(
            "".join(
                f"q{q} Q0 r{r} 0 {rng.random():.5f} run\n" for q in range(queries) for r in rng.sample(rules, depth)
            )
        )
        times = [(clocked(peer), clocked(ours)) for _ in range(5)]
        row(f"{queries} queries: pytrec_eval", [pair[0] for pair in times])
        row(f"{queries} queries: eval score, with intervals", [pair[1] for pair in times], [pair[0] for pair in times])
