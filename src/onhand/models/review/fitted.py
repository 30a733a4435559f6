"""The fitted numbers, which `python -m benchmarks.fitting` writes, and the weights that they hold for."""

import json
from pathlib import Path
from typing import Any

from onhand.engine.fingerprint import fingerprint

FILE = Path(__file__).with_suffix(".json")
WEIGHTS: dict[str, Any] = json.loads(FILE.read_bytes())


def is_fitted(model: Path) -> bool:
    return bool(fingerprint(model) == WEIGHTS["fingerprint"])
