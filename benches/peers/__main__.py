"""Times Phaselock beside its peers, in one run. Start it through `scripts/bench`."""

import argparse
import tempfile
from pathlib import Path

import desk
import gate
import magento
import retrieval
import scoring
import tenfold

PARTS = {
    "gate": gate.decisions,
    "tree": gate.comparisons,
    "lint": gate.linting,
    "desk": desk.page_and_watcher,
    "magento": magento.shop,
    "tenfold": tenfold.every_command,
    "score": scoring.million_lines,
    "retrieval": retrieval.beside_the_stack,
    "idle": retrieval.idle_prompts,
    "scale": retrieval.at_scale,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder with corpus.jsonl and queries.jsonl, in BEIR's layout")
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it for profiling")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    for name in options.only:
        print(f"\n## {name}", flush=True)
        PARTS[name]((options.keep or Path(scratch)).resolve() / name, options.data.resolve())
