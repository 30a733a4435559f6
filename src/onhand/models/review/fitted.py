"""The fitted numbers, which `python -m benchmarks.fitting` writes, and the model that they hold for."""

import json
import re
from pathlib import Path

FILE = Path(__file__).with_suffix(".json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(FILE.read_bytes())


def is_fitted(model_name: str) -> bool:
    return re.sub(r"[\W_]", "", model_name.rpartition("/")[2].lower()) == "granite40350m"
