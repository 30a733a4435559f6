"""How well each tool suits a request, going by its schema and the conversation."""

import math
import re
from collections import Counter
from functools import cached_property

from onhand.guards.context.moments import bare_hours
from onhand.guards.context.parameters import Parameter, parameters_of
from onhand.guards.context.records import roots_of
from onhand.guards.context.situation import Situation
from onhand.guards.effects import effect_of
from onhand.guards.fitted.probes import numbers
from onhand.messages import ToolDefinition
from onhand.reading import read_durations, read_numbers
from onhand.retrieval.words import prose_in, words_in

_CODE = re.compile(r"\b[A-Z]{1,5}-?\d\d+|#\d+")
_ADDRESS = re.compile(r"\S+@\S+|https?://")
_LONGEST_READ = 2000
_LEAST_NAME = -10
_LEAST_INTENT = 1e-3


def _roots(text: str) -> set[str]:
    """Also of the words within a name such as `getWeather`."""
    return roots_of(" ".join(words_in(text)))


class Suitability:
    def __init__(self, situation: Situation, intent: dict[str, float]) -> None:
        self._intent = intent
        self._situation = situation
        self._parameters = {name: list(parameters_of(tool).values()) for name, tool in situation.tools.items()}

    def score(self, tool: ToolDefinition, name_likelihood: float) -> float:
        """In log-odds, given the model's own log-probability of the tool's name."""
        weights: dict[str, float] = numbers("choice")["weights"]
        return sum(weights[cue] * strength for cue, strength in self.cues(tool, name_likelihood).items())

    def cues(self, tool: ToolDefinition, name_likelihood: float) -> dict[str, float]:
        own = {"name": max(name_likelihood, _LEAST_NAME)}
        return own | self._word_cues(tool) | self._value_cues(tool) | self._intent_cues(tool)

    def _word_cues(self, tool: ToolDefinition) -> dict[str, float]:
        situation = self._situation
        typed = situation.turn.typed[-_LONGEST_READ:]
        return {
            "request has its words": self._overlap(typed, f"{tool.name} {tool.description}"),
            "request has its parameters": self._overlap(typed, " ".join(prose_in(tool.schema))),
        }

    def _overlap(self, text: str, about_tool: str) -> float:
        """A word that fits many tools says little."""
        shared = _roots(text) & _roots(about_tool)
        return min(sum(1 / self._spread[root] for root in shared), 2)

    @cached_property
    def _spread(self) -> Counter[str]:
        spread: Counter[str] = Counter()
        for tool in self._situation.tools.values():
            spread.update(_roots(" ".join([tool.name, tool.description, *prose_in(tool.schema)])))
        return spread

    def _value_cues(self, tool: ToolDefinition) -> dict[str, float]:
        cues = {}
        for kind, is_given in self._kinds_given.items():
            takers = [parameter for parameter in self._parameters[tool.name] if _kind_of(parameter) == kind]
            cues[f"takes the {kind} that was given"] = float(is_given and bool(takers))
            cues[f"needs a {kind} that was not"] = float(not is_given and any(taker.required for taker in takers))
        return cues

    @cached_property
    def _kinds_given(self) -> dict[str, bool]:
        situation = self._situation
        rest = situation.asked_without_times
        last_result = "".join(step.result[:200] for exchange in situation.exchanges[-2:-1] for step in exchange.steps)
        return {
            "time": bool(situation.times_asked or (bare_hours(situation) and situation.times_in(last_result))),
            "number": bool(read_numbers(rest)),
            "duration": bool(read_durations(situation.asked)),
            "sum": len(read_numbers(rest)) > 1 or bool(read_numbers(rest) and read_numbers(last_result)),
            "code": bool(_CODE.search(rest)),
            "link": bool(_ADDRESS.search(rest)),
        }

    def _intent_cues(self, tool: ToolDefinition) -> dict[str, float]:
        intent, effect = self._intent, effect_of(tool)
        side = intent["read"] if effect == "read" else 1 - intent["read"] - intent["none"]
        return {
            "its effect is wanted": math.log(max(intent[effect], _LEAST_INTENT)),
            "reading or writing is wanted": math.log(max(side, _LEAST_INTENT)),
            "reads": float(effect == "read"),
        }


def _kind_of(parameter: Parameter) -> str:
    if parameter.takes_time:
        return "time"
    if parameter.takes_id:
        return "code"
    if parameter.unit_seconds:
        return "duration"
    if parameter.takes_sum:
        return "sum"
    if parameter.takes_number:
        return "number"
    return "link" if {"email", "url", "link"} & set(parameter.words) else ""
