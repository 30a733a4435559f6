"""The numbers that `python -m benchmarks.fitting` fits to the default model, and the probes that use them.

A probe reads the logits of a reply's first token. Whether "Yes", "Sure" or "Sorry" come close behind a call says much
about what the user wants, even where the model then does something else.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from onhand.models.odds import Logits

FOLDER = Path(__file__).parent
INTENTS = ("none", "read", "add", "change", "remove")
_STRONGEST_MOOD = 10


@cache
def numbers(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads((FOLDER / f"{name}.json").read_bytes())
    return loaded


def is_fitted(name: str, fingerprint: str) -> bool:
    return bool(numbers(name)["fingerprint"] == fingerprint)


def mood_of(logits: Logits) -> float:
    """Log-odds that the first message of a conversation wants a call."""
    tokens, weights, offset = _mood_probe()
    mood = (_centred(logits[tokens]) * weights).sum() + offset
    return float(np.clip(mood, -_STRONGEST_MOOD, _STRONGEST_MOOD))


def intent_of(logits: Logits) -> dict[str, float]:
    """The chance that a message wants no tool, or a tool with each effect."""
    tokens, weights, offsets = _intent_probe()
    scores = (_centred(logits[tokens]) * weights).sum(axis=1) + offsets
    raised = np.exp(scores - scores.max())
    return dict(zip(INTENTS, map(float, raised / raised.sum()), strict=True))


def _centred(logits: Logits) -> Logits:
    centred: Logits = logits - logits.mean()
    return centred


@cache
def _mood_probe() -> tuple[list[int], Logits, float]:
    probe = dict(numbers("wanted")["mood"])
    offset = probe.pop("offset")
    return list(map(int, probe)), np.array(list(probe.values()), np.float32), offset


@cache
def _intent_probe() -> tuple[list[int], Logits, Logits]:
    probe = numbers("intent")
    return probe["tokens"], np.array(probe["weights"], np.float32), np.array(probe["offsets"], np.float32)
