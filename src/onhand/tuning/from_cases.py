"""Make lessons of `onhand eval`'s cases."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from onhand.agent import Agent
from onhand.agent.options import read_history
from onhand.errors import RequestError, ToolDefinitionError, TuningError
from onhand.evaluation.cases import Case, Expected
from onhand.evaluation.playing import Play
from onhand.evaluation.scoring import answer_faults, score_play
from onhand.guards.context.records import mentions
from onhand.guards.effects import is_read_only
from onhand.messages import Message, ToolCall, ToolDefinition, ToolResult
from onhand.tools.results import for_model
from onhand.tools.validation import check_definition
from onhand.tuning.answering import answered
from onhand.tuning.expected import call_for
from onhand.tuning.lessons import Lesson

_ANSWER_TOKENS = 48
_CHECKED_ANSWER_TOKENS = 160


def check_cases(cases: Sequence[Case], registered: Sequence[ToolDefinition]) -> None:
    """Refuse a case that would teach a call which the tools do not take."""
    for number, case in enumerate(cases, 1):
        try:
            _check_case(case, registered)
        except (ValueError, RequestError, ToolDefinitionError) as error:
            raise TuningError(f"Case {number if case.id is None else case.id} cannot be taught: {error}") from error


def _check_case(case: Case, registered: Sequence[ToolDefinition]) -> None:
    read_history(case.history)
    tools = case.offered(registered)
    if case.tools is not None:
        for tool in tools.values():
            check_definition(tool)
    for round in case.chain:
        for expected in round.calls:
            [(name, accepted)] = expected.items()
            if name not in tools:
                raise ValueError(f"there is no tool named {name}. The tools are {', '.join(tools)}.")
            schema = tools[name].schema
            is_closed = "properties" in schema and not schema.get("additionalProperties")
            if is_closed and (unknown := accepted.keys() - schema["properties"].keys()):
                raise ValueError(f"{name} has no parameter named {min(unknown)}.")
            call_for(tools[name], accepted, case.user)


def lesson_of(agent: Agent, case: Case) -> Lesson | None:
    """None if the case leaves too much open, and the model cannot fill that in rightly."""
    if case.takes_any_route:  # it may not list the look-ups, so the model's own route is the better if it is right
        return _as_played(agent, case) or _Script(agent, case).lesson()
    return _Script(agent, case).lesson() or _as_played(agent, case)


def _opening(agent: Agent, case: Case) -> Lesson:
    """The case up to the user's message. Its history is not taught, since nothing says that it is right."""
    system = [Message("system", case.system)] if case.system else []
    messages = (*system, *read_history(case.history), Message("user", case.user))
    tools = tuple(case.offered(agent.tools).values())
    return Lesson(tools, messages, case.now or datetime.now(), frozenset(range(len(messages))))


def _as_played(agent: Agent, case: Case) -> Lesson | None:
    play = Play(agent, case)
    if score_play(play).verdict != "right":
        return None
    opening = _opening(agent, case)
    turn = play.latest.messages[len(case.history) + 1 :]
    if case.answer and not turn[-1].tool_calls:
        turn[-1] = Message("assistant", case.answer)
    return replace(opening, messages=(*opening.messages, *turn), is_cut_off=play.latest.finish_reason == "length")


class _Script:
    """The turn as the case spells it out."""

    def __init__(self, agent: Agent, case: Case) -> None:
        self._agent = agent
        self._case = case
        self._play = Play(agent, case)
        self._tools = case.offered(agent.tools)
        self._opening = _opening(agent, case)
        self._messages = list(self._opening.messages)

    def lesson(self) -> Lesson | None:
        for round in self._case.chain:
            calls = self._calls(round.calls)
            if calls is None:
                return None
            if self._case.takes_any_route:
                self._add_route(calls)
            elif calls:
                self._add_round(calls, round.results)
        lesson = replace(self._opening, messages=tuple(self._messages))
        is_waiting_for_results = bool(self._messages[-1].tool_calls)
        return lesson if is_waiting_for_results else self._with_answer(lesson)

    def _calls(self, expected: Sequence[Expected]) -> list[ToolCall] | None:
        calls = []
        for wanted in expected:
            [(name, accepted)] = wanted.items()
            call = call_for(self._tools[name], accepted, self._case.user)
            if call is None:
                return None
            calls.append(call)
        return calls

    def _add_round(self, calls: list[ToolCall], results: Sequence[object]) -> None:
        self._messages.append(Message("assistant", "", tuple(calls)))
        if len(results) == len(calls):
            for call, result in zip(calls, results, strict=True):
                self._add_result(ToolResult(call.id, call.name, result=result))

    def _add_route(self, calls: list[ToolCall]) -> None:
        for call in calls:
            for value in call.arguments.values():
                self._look_up(value)
            self._add_canned(call)
        for part in self._case.answer_contains:
            self._look_up(part)

    def _look_up(self, value: object) -> None:
        """Where a value is found only in a canned result, the model must be taught to read that, and not to guess."""
        if mentions("\n".join(message.content for message in self._messages), value):
            return
        for name, entries in (self._case.returns or {}).items():
            if name not in self._tools or not is_read_only(self._tools[name]):
                continue
            for canned in entries:
                with suppress(ValueError):  # its `when` may not give all that the tool requires
                    call = call_for(self._tools[name], canned.when, self._case.user)
                    if call and mentions(for_model(self._play.canned_result(call), str), value):
                        self._add_canned(call)
                        return

    def _add_canned(self, call: ToolCall) -> None:
        self._messages.append(Message("assistant", "", (call,)))
        self._add_result(self._play.canned_result(call))

    def _add_result(self, result: ToolResult) -> None:
        self._messages.append(Message("tool", for_model(result, str), tool_call_id=result.call_id))

    def _with_answer(self, lesson: Lesson) -> Lesson | None:
        case = self._case
        if case.answer:
            return replace(lesson, messages=(*lesson.messages, Message("assistant", case.answer)))
        whole = answered(self._agent.model, lesson, _CHECKED_ANSWER_TOKENS if case.checks_answer else _ANSWER_TOKENS)
        if not answer_faults(case, whole.messages[-1].content):
            return whole
        has_calls = len(lesson.messages) > len(self._opening.messages)
        return lesson if has_calls else None
