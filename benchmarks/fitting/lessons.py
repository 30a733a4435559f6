"""The cases that are fitted on, as requests with the calls that they should get."""

import random
import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from benchmarks import bfcl
from onhand import Message, ToolCall, ToolDefinition, ToolParameter
from onhand.evaluation.cases import Case, read_cases
from onhand.models.base import Request
from onhand.retrieval.words import stems_in
from onhand.values import as_text

_HERE = Path(__file__).parent
_MORE_BFCL = {"live_multiple": 70, "live_parallel": 7, "live_parallel_multiple": 7, "live_irrelevance": 70}
_SMALL_TALK_EACH, _MISPLACED_EACH, _IN_CONVERSATION_EACH = 45, 30, 14
_ALL_PURPOSE = ("web_search", "run_shell", "run_query", "save_note")
_SYSTEMS = [
    "",
    "You are a helpful assistant.",
    "You are Juno, a friendly voice assistant. Keep your answers to a sentence or two.",
    "Use the tools when they help. Never make up results. Today is 12 May 2025, and the user is called Alex.",
    "You work for Harbour & Co. Be polite and brief, answer in the user's language, and ask when something is unclear.",
]


@dataclass
class Lesson:
    source: str
    """A BFCL category, or a kind of everyday request. In `tool only` the arguments are not labelled."""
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
    everyday = [it for case in read_cases(_HERE.parent / "requests-fitted.jsonl") for it in _rounds("everyday", case)]
    small_talk, chance = (_HERE / "small-talk.txt").read_text("utf-8").splitlines(), random.Random(0)
    for tools, group in groupby(everyday, lambda it: it.tools):
        yield from group
        for line in chance.sample(small_talk, _SMALL_TALK_EACH):
            yield Lesson("small talk", [Message("user", line)], tools, [])
    yield from (unlabelled := list(_tool_only()))
    opening = [it for it in (*everyday, *unlabelled) if len(it.messages) == 1]
    for tools, group in groupby(opening, lambda it: it.tools):
        yield from _misplaced(tools, opening, chance)
        yield from _in_conversation(list(group), small_talk, chance)


def _tool_only():
    for toolbox in (_HERE / "toolboxes.txt").read_text("utf-8").split("\n\n"):
        tools = [_tool(*it) for it in re.findall(r"^tool (\w+)\((.*)\) (.*)", toolbox, re.MULTILINE)]
        for name, lines in re.findall(r"^(\w+): (.*)", toolbox, re.MULTILINE):
            for line in lines.split(" | "):
                yield Lesson("tool only", [Message("user", line)], tools, [] if name == "none" else [{name: {}}])


def _misplaced(tools, others, chance):
    """Requests that were meant for other tools."""
    if not any(tool.name in _ALL_PURPOSE for tool in tools):
        own = stems_in(" ".join(f"{tool.name} {tool.description}" for tool in tools)) - {"get", "set"}
        for other in chance.sample([it for it in others if it.expected], _MISPLACED_EACH):
            names = " ".join(name for call in other.expected for name in call)
            if not own & stems_in(names) and "calculator" not in names:
                yield Lesson("misplaced", other.messages, tools, [])


def _in_conversation(group, small_talk, chance):
    """The same requests under a system text, or after earlier turns."""
    tools = group[0].tools
    talk = [Lesson("", [Message("user", it)], tools, []) for it in chance.sample(small_talk, 4)]
    earlier = [it for it in group if it.source == "everyday" and it.expected]
    for _ in range(2):
        before = [Message("system", it) for it in [chance.choice(_SYSTEMS)] if it]
        if chance.random() < 0.6:
            before += [Message("user", "Hi, are you there?"), Message("assistant", "Yes. How can I help you today?")]
        for turn in chance.sample(earlier, min(len(earlier), chance.randrange(1, 4))):
            answer = Message("assistant", chance.choice(["Done.", "That went through. Is there anything else?"]))
            before += [*turn.messages, *_made(turn.expected[0], {"ok": True}), answer]
        fresh = [it for it in (*group, *talk) if it.messages[0] not in before]
        for it in chance.sample(fresh, min(len(fresh), _IN_CONVERSATION_EACH)):
            yield Lesson("in conversation", [*before, *it.messages], tools, it.expected)


def _tool(name, parameters, description):
    listed = re.findall(r"(\w+)(?::(\w+))?(\?)?", parameters)
    return ToolDefinition(
        name, description, [ToolParameter(key, it or "string", "", not may) for key, it, may in listed]
    )


def _rounds(source, case):
    messages = [*map(Message.from_dict, case.history), Message("user", case.user)]
    for round in case.chain:
        yield Lesson(source, messages, list(map(ToolDefinition.from_dict, case.tools)), round.calls)
        for call, result in zip(round.calls, round.results, strict=False):
            messages = [*messages, *_made(call, result)]


def _made(call, result):
    [(name, accepted)] = call.items()
    made = ToolCall("1", name, {key: it[0] for key, it in accepted.items() if it[0] != ""})
    return [Message("assistant", "", (made,)), Message("tool", as_text(result), tool_call_id="1")]
