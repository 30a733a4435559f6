"""Train the default model on the dialogues in `data/`, and install the result as a tuned model.

python -m teaching [--name NAME] [--work FOLDER] [--share FRACTION]

Run it again with the same work folder to go on after an interruption.
"""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

from onhand import LocalModel
from onhand.tuning.answering import answered
from onhand.tuning.packs import Pack, packs_of
from onhand.tuning.trainer import train
from onhand.weights import DEFAULT_MODEL, locate
from onhand.weights.adapters import adaptable, merge
from onhand.weights.library import add_tuned, check_tuned_name
from teaching.dialogues import FOLDER, read_lessons

PACK_TOKENS = 900
LEARNING_RATE = 5e-4
"""At twice this, the model forgets how to copy digits and rare words."""
PLAIN_ANSWER_TOKENS = 64
ANSWERS_AT_ONCE = 8


def make_packs():
    model = LocalModel(DEFAULT_MODEL, backend="onnx", snapshots=False)

    def completed(lesson):
        if lesson.messages[-1].role != "user":
            return lesson
        return answered(model, lesson, PLAIN_ANSWER_TOKENS, with_tools=False)

    lessons = [lesson for file in sorted(FOLDER.glob("*/*.txt")) for lesson in read_lessons(file)]
    with ThreadPoolExecutor(ANSWERS_AT_ONCE) as pool:
        return packs_of(model, list(pool.map(completed, lessons)), PACK_TOKENS, Random(0))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "onhand-teaching"))
    parser.add_argument("--name", default="taught")
    parser.add_argument("--share", type=float, default=1, help="train on only this share of the data, for a trial")
    options = parser.parse_args()
    check_tuned_name(options.name, may_replace=True)
    options.work.mkdir(parents=True, exist_ok=True)
    packs_file, checkpoint = options.work / "packs.json", options.work / "checkpoint.pt"
    if not packs_file.exists():
        packs_file.write_text(json.dumps(list(map(vars, make_packs()))))
    packs = [Pack(**fields) for fields in json.loads(packs_file.read_bytes())]
    base = locate(DEFAULT_MODEL)
    adapter = train(adaptable(base), packs[: round(len(packs) * options.share)], checkpoint, LEARNING_RATE)
    add_tuned(options.name, partial(merge, base, adapter))
    packs_file.unlink()
    checkpoint.unlink()


if __name__ == "__main__":
    main()
