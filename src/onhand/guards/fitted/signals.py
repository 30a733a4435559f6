"""What there is to go on about a call: how sure the model was as it wrote it, and how well it fits the request."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from onhand.events import CallOdds
from onhand.guards.fitted.evidence import Evidence
from onhand.guards.fitted.probes import numbers
from onhand.messages import ToolCall, ToolDefinition
from onhand.models.odds import SURE, logistic
from onhand.retrieval.words import stems_in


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


def signals_of(
    call: ToolCall, tool: ToolDefinition, odds: CallOdds, margin: float, evidence: Evidence, mood: float
) -> Signals:
    shares = [evidence.share(value) for value in _open_values(call, tool).values()]
    chances = [chance for argument in odds.arguments.values() for chance in argument]
    return Signals(
        opening=min(margin, SURE),
        name=max(sum(odds.name), -2),
        weakest=max(min(chances, default=0), -2.5),
        ungrounded=1 - min((share for share in shares if share is not None), default=1),
        named=_named(tool, evidence),
        length=_length(evidence),
        mood=mood,
    )


def at_best(tools: Iterable[ToolDefinition], margin: float, evidence: Evidence, mood: float) -> Signals:
    """The signals of the best call that could still be written."""
    named = max(_named(tool, evidence) for tool in tools)
    return Signals(min(margin, SURE), 0, 0, 0, named, _length(evidence), mood)


def chance_of(outcome: str, signals: Signals) -> float:
    """That a call is `wanted`, or that it is `right`."""
    weights = numbers("wanted")[outcome]
    return logistic(weights["offset"] + sum(weights[name] * value for name, value in signals._asdict().items()))


def _open_values(call: ToolCall, tool: ToolDefinition) -> dict[str, Any]:
    """The required values that the model was free to make up, unlike those picked from a list."""
    properties, required = tool.schema.get("properties", {}), tool.schema.get("required", ())
    listed = {key for key, schema in properties.items() if isinstance(schema, dict) and "enum" in schema}
    return {key: value for key, value in call.arguments.items() if key in required and key not in listed}


def _is_part(part: str, word: str) -> bool:
    """Names run words together, as `datetime` does. Its stem has lost the last letter."""
    return part == word or (len(part) >= 4 and part in f"{word}e")


def _named(tool: ToolDefinition, evidence: Evidence) -> float:
    name = stems_in(tool.name) - {"get"}
    return sum(any(_is_part(part, word) for part in evidence.topic) for word in name) / max(len(name), 1)


def _length(evidence: Evidence) -> float:
    return math.log(min(1 + len(evidence.request) / 5, 40))
