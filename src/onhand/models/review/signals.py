"""What there is to go on about a call: how sure the model was as it wrote it, and how well it fits the request."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from onhand.engine.llama import Logits
from onhand.messages import ToolCall, ToolDefinition
from onhand.models.review.grounding import Evidence
from onhand.models.words import prose_in, stems_in

SURE = 9.0
"""A lead, in log-odds, past which more says nothing."""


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
    covered: float
    """The share of the request's words that the tool or the arguments have."""
    length: float


def open_values(call: ToolCall, tool: ToolDefinition) -> dict[str, Any]:
    """The required values that the model was free to make up, unlike those picked from a list."""
    properties, required = tool.schema.get("properties", {}), tool.schema.get("required", ())
    listed = {key for key, schema in properties.items() if isinstance(schema, dict) and "enum" in schema}
    return {key: value for key, value in call.arguments.items() if key in required and key not in listed}


def _is_part(part: str, word: str) -> bool:
    """Names run words together, as `datetime` does. Its stem has lost the last letter."""
    return part == word or (len(part) >= 4 and part in f"{word}e")


def signals_of(call: ToolCall, tool: ToolDefinition, trace: Trace, evidence: Evidence) -> Signals:
    parts, schema, topic = trace.parts(call, braces=False), tool.schema, evidence.topic
    shares = map(evidence.share, open_values(call, tool).values())
    name = stems_in(tool.name) - {"get"}
    known = name | stems_in(" ".join([tool.description, *prose_in(schema), str(list(call.arguments.values()))]))
    return Signals(
        opening=min(trace.opening, SURE),
        name=max(sum(parts.pop(None)), -2),
        weakest=max(min((it for chances in parts.values() for it in chances), default=0), -2.5),
        ungrounded=1 - min((it for it in shares if it is not None), default=1),
        named=sum(any(_is_part(it, word) for it in topic) for word in name) / max(len(name), 1),
        covered=len(known & topic) / max(len(topic), 1),
        length=math.log(min(1 + len(evidence.request) / 5, 40)),
    )
