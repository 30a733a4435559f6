"""Fit the guards' numbers to the default model, and write them into the package. A stage takes 10 to 30 minutes.

python -m benchmarks.fitting [intent] [wanted] [--keep FOLDER]
"""

import argparse
import json
import pickle
from pathlib import Path

from tqdm import tqdm

from benchmarks.fitting import intent, wanted
from onhand import LocalModel
from onhand.guards.fitted.probes import FOLDER

STAGES = {"intent": intent, "wanted": wanted}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("stages", nargs="*", default=list(STAGES))
    parser.add_argument("--keep", type=Path, help="a folder for what the model gave, to fit again without it")
    options = parser.parse_args()
    model = LocalModel(snapshots=False)
    for name in options.stages:
        stage = STAGES[name]
        cases = list(stage.cases())
        kept = options.keep and options.keep / f"{name}.pickle"
        if kept and kept.exists():
            records = pickle.loads(kept.read_bytes())
        else:
            records = [stage.record(model, case, number) for number, case in enumerate(tqdm(cases, name))]
            if kept:
                kept.write_bytes(pickle.dumps(records))
        for file, numbers in stage.fit(cases, records).items():
            parts = {"fingerprint": model.fingerprint} | numbers
            lines = [f"{json.dumps(part)}: {json.dumps(values)}" for part, values in parts.items()]
            (FOLDER / f"{file}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


main()
