"""What there is to go on about a call: how sure the model was as it wrote it, and how well it fits the request."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from onhand.engine.llama import Logits
from onhand.messages import ToolCall, ToolDefinition
from onhand.models.review.fitted import WEIGHTS
from onhand.models.review.grounding import Evidence
from onhand.models.words import stems_in

SURE = 9.0
"""A lead, in log-odds, past which more says nothing."""
_STRONGEST_MOOD = 10


def log_chance(logits: Logits, token: int) -> float:
    best = logits.max()
    return float(logits[token] - best - np.log(np.exp(logits[logits > best - 12] - best).sum()))


def lead_of(logits: Logits, token: int) -> float:
    """How far a token is ahead of the likeliest other."""
    return float(logits[token] - np.delete(logits, token).max())


@dataclass
class Trace:
    """One call's text, with the log-probability of each token that the model chose."""

    opening: float = SURE
    """How far the call's opener led the likeliest other token."""
    text: bytes = b""
    starts: list[int] = field(default_factory=list)
    chances: list[float] = field(default_factory=list)

    def add(self, piece: bytes, chance: float | None) -> None:
        if chance is not None:
            self.starts.append(len(self.text))
            self.chances.append(chance)
        self.text += piece

    def parts(self, call: ToolCall, braces: bool = True) -> dict[str | None, list[float]]:
        """The chances of each argument's tokens, with the name's under None.

        Doubt at an opening brace is about whether to give arguments at all, and says nothing against the call.
        """
        places = [self.text.find(call.name.encode()) + len(call.name)]
        for key in call.arguments:
            places.append(max(self.text.find(f'"{key}":'.encode(errors="replace"), places[-1]), places[-1]))
        parts: dict[str | None, list[float]] = {key: [] for key in (None, *call.arguments)}
        keys = list(parts)
        for start, chance in zip(self.starts, self.chances, strict=True):
            if braces or not self.text.startswith(b" {", start):
                # The comma before a key is the choice to write that argument.
                parts[keys[bisect_right(places, start + 3, lo=1) - 1]].append(chance)
        return parts


class Signals(NamedTuple):
    opening: float
    name: float
    weakest: float
    """The least likely token of the arguments."""
    ungrounded: float
    """How much of the least grounded required value is not in the conversation."""
    named: float
    """The share of the words in the tool's name that the request has."""
    length: float
    mood: float
    """What the logits at the start of the reply say, by `mood_of`."""


def open_values(call: ToolCall, tool: ToolDefinition) -> dict[str, Any]:
    """The required values that the model was free to make up, unlike those picked from a list."""
    properties, required = tool.schema.get("properties", {}), tool.schema.get("required", ())
    listed = {key for key, schema in properties.items() if isinstance(schema, dict) and "enum" in schema}
    return {key: value for key, value in call.arguments.items() if key in required and key not in listed}


def _is_part(part: str, word: str) -> bool:
    """Names run words together, as `datetime` does. Its stem has lost the last letter."""
    return part == word or (len(part) >= 4 and part in f"{word}e")


def _named(tool: ToolDefinition, evidence: Evidence) -> float:
    name = stems_in(tool.name) - {"get"}
    return sum(any(_is_part(it, word) for it in evidence.topic) for word in name) / max(len(name), 1)


def _length(evidence: Evidence) -> float:
    return math.log(min(1 + len(evidence.request) / 5, 40))


def mood_of(logits: Logits) -> float:
    """Log-odds that a call is wanted, from how the model would begin its reply.

    The opener's own logit says little. Whether "Hello", "Sorry" or "Sure" come close behind it says much more.
    """
    tokens, weights, offset = _probe()
    chosen = logits[tokens]
    return float(np.clip(((chosen - chosen.mean()) * weights).sum() + offset, -_STRONGEST_MOOD, _STRONGEST_MOOD))


@cache
def _probe() -> tuple[list[int], Logits, float]:
    probe = dict(WEIGHTS["mood"])
    offset = probe.pop("offset")
    return list(map(int, probe)), np.array(list(probe.values()), np.float32), offset


def signals_of(call: ToolCall, tool: ToolDefinition, trace: Trace, evidence: Evidence, mood: float) -> Signals:
    parts, shares = trace.parts(call, braces=False), map(evidence.share, open_values(call, tool).values())
    return Signals(
        opening=min(trace.opening, SURE),
        name=max(sum(parts.pop(None)), -2),
        weakest=max(min((it for chances in parts.values() for it in chances), default=0), -2.5),
        ungrounded=1 - min((it for it in shares if it is not None), default=1),
        named=_named(tool, evidence),
        length=_length(evidence),
        mood=mood,
    )


def at_best(tools: Iterable[ToolDefinition], opening: float, evidence: Evidence, mood: float) -> Signals:
    """The signals of the best call that could still be written."""
    named = max(_named(tool, evidence) for tool in tools)
    return Signals(min(opening, SURE), 0, 0, 0, named, _length(evidence), mood)


def chance_of(outcome: str, signals: Signals) -> float:
    """That a call is `wanted`, or that it is `right`."""
    weights = WEIGHTS[outcome]
    return logistic(weights["offset"] + sum(weights[name] * it for name, it in signals._asdict().items()))


def logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-max(odds, -50)))
