"""Fit the review's numbers to the default model, and write them into the package. Each stage takes some 20 minutes.

python -m benchmarks.fitting [steering] [judging] [--keep FOLDER]
"""

import argparse
import json
import pickle
from pathlib import Path

from tqdm import tqdm

from benchmarks.fitting import judging, steering
from benchmarks.fitting.lessons import lessons
from onhand import LocalModel
from onhand.models.review import fitted

STAGES = {"steering": steering, "judging": judging}  # the second judges calls as the first steers them


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("stages", nargs="*", default=list(STAGES))
    parser.add_argument("--keep", type=Path, help="a folder for what the model wrote, to fit again without it")
    options = parser.parse_args()
    model, cases = LocalModel(snapshots=False), list(lessons())
    for name in options.stages:
        kept = options.keep and options.keep / f"{name}.pickle"
        if kept and kept.exists():
            records = pickle.loads(kept.read_bytes())
        else:
            records = [STAGES[name].record(model, it) for it in tqdm(cases, name)]
            if kept:
                kept.write_bytes(pickle.dumps(records))
        fitted.WEIGHTS.update(STAGES[name].fit(cases, records))
        parts = (f"{json.dumps(part)}: {json.dumps(weights)}" for part, weights in sorted(fitted.WEIGHTS.items()))
        fitted.FILE.write_text("{\n" + ",\n".join(parts) + "\n}\n")


main()
