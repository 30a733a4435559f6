"""Fit the review's numbers to the default model, and write them into the package. It takes some 20 minutes.

python -m benchmarks.fitting [--keep FILE]
"""

import argparse
import json
import pickle
from pathlib import Path

from tqdm import tqdm

from benchmarks.fitting import judging
from benchmarks.fitting.lessons import lessons
from onhand import LocalModel
from onhand.engine.fingerprint import fingerprint
from onhand.models.review import fitted


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--keep", type=Path, help="a file for what the model wrote, to fit again without it")
    kept = parser.parse_args().keep
    model, cases = LocalModel(snapshots=False), list(lessons())
    if kept and kept.exists():
        records = pickle.loads(kept.read_bytes())
    else:
        records = [judging.record(model, case) for case in tqdm(cases)]
        if kept:
            kept.write_bytes(pickle.dumps(records))
    weights = judging.fit(cases, records) | {"fingerprint": fingerprint(model.path)}
    parts = (f"{json.dumps(part)}: {json.dumps(values)}" for part, values in sorted(weights.items()))
    fitted.FILE.write_text("{\n" + ",\n".join(parts) + "\n}\n")


main()
