"""Run one case, and say how it went."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from onhand.agent import Agent
from onhand.evaluation.cases import Case, Expected
from onhand.messages import ToolCall, ToolResult

Verdict = Literal["right", "wrong tool", "wrong arguments", "needless call", "missed call", "wrong answer", "error"]


@dataclass(frozen=True)
class Score:
    verdict: Verdict
    seconds: float
    """To the end of the first reply."""
    expected: Sequence[Expected] = ()
    calls: Sequence[ToolCall] = ()
    text: str = ""


def score(agent: Agent, case: Case) -> Score:
    agent.system = case.system
    started, limits = time.perf_counter(), {"max_tool_calls": 100, "max_rounds": len(case.chain) + 2}
    options: dict[str, Any] = {"tools": case.tools, "history": case.history, "max_tokens": 512, **limits}
    result = agent.generate_with_tools(case.user, temperature=0, auto_execute=False, **options)
    seconds = time.perf_counter() - started
    for round in case.chain:
        calls = result.pending_calls
        if (verdict := judge(calls, round.calls, case.loose)) != "right":
            return Score(verdict, seconds, round.calls, calls, result.text)
        if calls and (round is not case.chain[-1] or case.answer_contains):
            pairs = _pairing(calls, round.calls, case.loose).items()
            results = [ToolResult(calls[made].id, calls[made].name, result=round.results[want]) for want, made in pairs]
            result = agent.resume(result, results)
    if case.answer_contains and result.pending_calls:
        return Score("needless call", seconds, (), result.pending_calls, result.text)
    has_all = all(part.casefold() in result.text.casefold() for part in case.answer_contains)
    return Score("right" if has_all else "wrong answer", seconds, round.calls, calls, result.text)


def judge(calls: Sequence[ToolCall], expected: Sequence[Expected], loose: bool = False) -> Verdict:
    made, wanted = Counter(call.name for call in calls), Counter(name for it in expected for name in it)
    if made - wanted:
        return "wrong tool" if wanted - made else "needless call"
    if wanted - made:
        return "missed call"
    return "right" if len(_pairing(calls, expected, loose)) == len(calls) else "wrong arguments"


def _pairing(calls: Sequence[ToolCall], expected: Sequence[Expected], loose: bool) -> dict[int, int]:
    """For as many expected calls as can be, the index of a call of its own that meets it."""
    taken: dict[int, int] = {}

    def place(made: int, tried: set[int]) -> bool:
        call = calls[made]
        for want, it in enumerate(expected):
            if want not in tried and call.name in it and _meets(call.arguments, it[call.name], loose):
                tried.add(want)
                if want not in taken or place(taken[want], tried):
                    taken[want] = made
                    return True
        return False

    for made in range(len(calls)):
        place(made, set())
    return taken


def _meets(arguments: Any, accepted: dict[str, list[Any]], loose: bool) -> bool:
    return (
        isinstance(arguments, dict)
        and arguments.keys() <= accepted.keys()
        and all(any(same(arguments.get(key, ""), it, loose) for it in options) for key, options in accepted.items())
    )


def same(value: Any, wanted: Any, loose: bool) -> bool:
    if isinstance(wanted, dict):
        lists_options = all(isinstance(it, list) for it in wanted.values())
        literally = {key: [it] for key, it in wanted.items()}
        return _meets(value, literally, loose) or (lists_options and _meets(value, wanted, loose))
    if isinstance(wanted, list):
        return (
            isinstance(value, list)
            and len(value) == len(wanted)
            and all(map(same, value, wanted, [loose] * len(value)))
        )
    if loose and isinstance(wanted, str) and isinstance(value, str):
        return _plain(value) == _plain(wanted)
    return bool(value == wanted) and isinstance(value, bool) == isinstance(wanted, bool)


def _plain(text: str) -> str:
    return re.sub(r"[ ,./_*^-]", "", text).lower().replace("'", '"')
