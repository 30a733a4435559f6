"""The cases that are fitted on, as requests with the calls that they should get."""

import json
import random
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from benchmarks import bfcl
from onhand import Message, ToolCall, ToolDefinition
from onhand.evaluation.cases import Case, read_cases
from onhand.models.base import Request

_HERE = Path(__file__).parent
_MORE_BFCL = {"live_multiple": 70, "live_parallel": 7, "live_parallel_multiple": 7, "live_irrelevance": 70}
_SMALL_TALK_EACH = 45


@dataclass
class Lesson:
    source: str
    """A BFCL category, `everyday` or `small talk`."""
    messages: list
    tools: list
    expected: list

    @property
    def request(self):
        return Request(self.messages, self.tools, temperature=0, max_tokens=500, max_call_tokens=300)


def lessons():
    for category, each in (dict.fromkeys(bfcl.CATEGORIES, 1000) | _MORE_BFCL).items():
        for fields in bfcl.as_eval_cases(category, set_aside=False, each=each):
            yield from _rounds(category, Case(**fields))
    small_talk, chance = (_HERE / "small-talk.txt").read_text("utf-8").splitlines(), random.Random(0)
    for tools, cases in groupby(read_cases(_HERE.parent / "requests-fitted.jsonl"), lambda it: it.tools):
        for case in cases:
            yield from _rounds("everyday", case)
        for line in chance.sample(small_talk, _SMALL_TALK_EACH):
            yield from _rounds("small talk", Case(user=line, tools=tools))


def _rounds(source, case):
    messages = [*map(Message.from_dict, case.history), Message("user", case.user)]
    for round in case.chain:
        yield Lesson(source, messages, list(map(ToolDefinition.from_dict, case.tools)), round.calls)
        for call, result in zip(round.calls, round.results, strict=False):
            [(name, accepted)] = call.items()
            made = ToolCall("1", name, {key: it[0] for key, it in accepted.items() if it[0] != ""})
            text = result if isinstance(result, str) else json.dumps(result)
            messages = [*messages, Message("assistant", "", (made,)), Message("tool", text, tool_call_id="1")]
