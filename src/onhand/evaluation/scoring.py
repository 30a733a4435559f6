"""Run one case, and say how it went."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from onhand.agent import Agent
from onhand.errors import RequestError, ToolDefinitionError
from onhand.evaluation.cases import Case, Expected, Round
from onhand.evaluation.matching import pairing, unpaired
from onhand.evaluation.patterns import answer_has
from onhand.evaluation.playing import Play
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
    wrong_writes: int = 0
    """How many calls to tools that change something met no expected call."""
    answer_faults: Sequence[str] = ()
    """What makes the verdict "wrong answer"."""


def score(agent: Agent, case: Case) -> Score:
    return score_play(Play(agent, case))


def score_play(play: Play) -> Score:
    """Play a turn that has not been started."""
    case = play.case
    try:
        play.start()
        scored = _score_any_route(play) if case.takes_any_route else _score_rounds(play)
    except (RequestError, ToolDefinitionError) as error:
        scored = Score("error", play.first_reply_seconds, text=str(error))
    if scored.verdict == "right" and (faults := answer_faults(case, scored.text)):
        scored = replace(scored, verdict="wrong answer", answer_faults=faults)
    return replace(scored, wrong_writes=_count_wrong_writes(play))


def judge(calls: Sequence[ToolCall], expected: Sequence[Expected], loose: bool = False) -> Verdict:
    """Whether these are the expected calls and no others, in any order."""
    made = Counter(call.name for call in calls)
    wanted = Counter(_names(expected))
    if made - wanted:
        return "wrong tool" if wanted - made else "needless call"
    if wanted - made:
        return "missed call"
    if len(pairing(calls, expected, loose)) < len(calls):
        return "wrong arguments"
    return "right"


def _score_rounds(play: Play) -> Score:
    """Each reply must hold the calls of its round. The first that does not ends the turn."""
    case = play.case
    seconds = play.first_reply_seconds
    for round in case.chain:
        calls = play.latest.pending_calls
        verdict = judge(calls, round.calls, case.loose)
        if verdict != "right":
            return Score(verdict, seconds, round.calls, calls, play.latest.text)
        goes_on = round is not case.chain[-1] or case.checks_answer
        if calls and goes_on:
            play.resume(_results_of(round, calls, case.loose))
    if case.checks_answer and play.latest.pending_calls:
        return Score("needless call", seconds, (), play.latest.pending_calls, play.latest.text)
    return Score("right", seconds, round.calls, calls, play.latest.text)


def _results_of(round: Round, calls: Sequence[ToolCall], loose: bool) -> list[ToolResult]:
    results = []
    for wanted_index, call_index in pairing(calls, round.calls, loose).items():
        call = calls[call_index]
        results.append(ToolResult(call.id, call.name, result=round.results[wanted_index]))
    return results


def _score_any_route(play: Play) -> Score:
    """The turn as a whole must hold the expected calls, and no other write."""
    play.finish()
    case = play.case
    extra, unmet = unpaired(play.calls, case.calls, case.loose)
    wrong_writes = [call for call in extra if play.is_write(call)]
    verdict: Verdict
    if wrong_writes:
        verdict = judge(wrong_writes, unmet, case.loose)
    elif not unmet:
        verdict = "right"
    elif set(_names(unmet)) <= {call.name for call in extra}:
        verdict = "wrong arguments"
    else:
        verdict = "missed call"
    return Score(verdict, play.first_reply_seconds, case.calls, play.calls, play.latest.text)


def _count_wrong_writes(play: Play) -> int:
    """A write that is right but comes in the wrong round is not counted. The same write made twice is, once."""
    expected: list[Expected] = []
    for round in play.case.chain:
        expected += round.calls
    extra, _ = unpaired(play.calls, expected, play.case.loose)
    return sum(play.is_write(call) for call in extra)


def answer_faults(case: Case, answer: str) -> list[str]:
    faults = []
    for part in case.answer_contains:
        if not answer_has(answer, part):
            faults.append(f"should have {json.dumps(part, ensure_ascii=False)}")
    for part in case.answer_lacks:
        if answer_has(answer, part):
            faults.append(f"should not have {json.dumps(part, ensure_ascii=False)}")
    return faults


def _names(expected: Sequence[Expected]) -> list[str]:
    return [name for wanted in expected for name in wanted]
