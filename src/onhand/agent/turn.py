"""The loop, written once: reply, run the calls, reply again."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace

from onhand.agent.options import Policy
from onhand.agent.presuming import presumed_tool
from onhand.errors import OnhandError, RequestError
from onhand.events import (
    ArgumentsDelta,
    CallOdds,
    CallReady,
    CallStarted,
    Done,
    Event,
    Notice,
    Opening,
    ReasoningDelta,
    ReplyEnd,
    ReplyStart,
    Restart,
    ResultReady,
    TextDelta,
)
from onhand.messages import FinishReason, Intervention, Message, ToolCall, ToolCallingResult, ToolResult, Usage
from onhand.models.base import Model, Request, Steerable, endpoint_of
from onhand.models.history import latest_results
from onhand.tools.results import for_model
from onhand.tools.runner import Approver, Runner, failed
from onhand.tools.tool import Tool
from onhand.values import as_text

Events = Generator[Event, None, None]

_log = logging.getLogger("onhand")


@dataclass
class Turn:
    """Everything from a user's message to the answer."""

    model: Model
    request: Request
    """The model's options, with the system text as its messages."""
    policy: Policy
    tools: Mapping[str, Tool]
    first_choice: str | Tool
    approve: Approver | None
    messages: list[Message]

    calls: list[ToolCall] = field(default_factory=list)
    results: dict[str, ToolResult] = field(default_factory=dict)
    timed_out: list[ToolCall] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    interventions: list[Intervention] = field(default_factory=list)
    cut_off: bool = False
    """Whether the latest reply ran into a limit on its length."""
    usage: Usage = field(default_factory=Usage)
    rounds: int = 0
    shortlist: list[str] | None = None

    def runner(self, loop: asyncio.AbstractEventLoop | None, cancel: threading.Event) -> Runner:
        return Runner(
            self.tools,
            self.approve,
            context=self.policy.context,
            on_tool_error=self.policy.on_tool_error,
            loop=loop,
            cancel=cancel,
            timed_out=self.timed_out,
            conversation=(*self.request.messages, *self.messages),
            results_leave=bool(endpoint_of(self.model)),
        )

    def run(self, loop: asyncio.AbstractEventLoop | None, cancel: threading.Event) -> Events:
        is_helped = self.request.guards is not False and isinstance(self.model, Steerable) and self.model.review
        if is_helped and self.first_choice == "auto" and not self.rounds:
            self.first_choice = presumed_tool(self.tools.values(), self.messages[-1]) or "auto"
        while True:
            if self.messages[-1].tool_calls and (answer := self._close_round()) is not None:
                yield TextDelta(answer)
                yield self._done(answer, "stop")
                return
            if cancel.is_set():
                yield self._done("", "cancelled")
                return
            limit = self._limit_reached()
            request = replace(self.next_request(), cancel=cancel)
            try:
                end = yield from self._reply(request)
            except OnhandError as error:
                error.partial = self._done("", "cancelled").result if self.calls else None
                raise
            reply = self.messages[-1]
            if not reply.tool_calls:
                reason = "tool_limit" if limit and end.finish_reason == "stop" else end.finish_reason
                yield self._done(reply.content, reason)
                return

            room = 0 if limit else self.policy.max_tool_calls - len(self.calls)
            self.calls += reply.tool_calls
            self.rounds += 1
            runnable = []
            for call in reply.tool_calls[:room]:
                if refusal := request.refusal_of(call):
                    yield self._record(failed(call, f"Not run. {refusal}"))
                else:
                    runnable.append(call)
            pausing = runnable and not self.policy.auto_execute and not cancel.is_set()
            if not pausing:
                with closing(self.runner(loop, cancel).run(runnable)) as results:
                    yield from map(self._record, results)
            for call in reply.tool_calls[room:]:
                yield self._record(failed(call, f"Not run: the limit of {self._limit_reached()} was reached."))
            if pausing:
                yield self._done(reply.content, "tool_calls")
                return
            if limit:  # a model that cannot be held to `none` called all the same
                self._close_round()
                yield self._done(reply.content, "tool_limit")
                return

    def resumed(self, results: Iterable[ToolResult]) -> Turn:
        """A copy of this paused turn with results for its pending calls, which leaves it free to resume again."""
        turn = replace(
            self,
            messages=self.messages.copy(),
            calls=self.calls.copy(),
            results=self.results.copy(),
            timed_out=self.timed_out.copy(),
            notices=self.notices.copy(),
            interventions=self.interventions.copy(),
        )
        known = {call.id: call for call in self.calls}
        for result in results:
            if result.call_id not in known:
                raise RequestError(f"The result for {result.name} has a call_id that no call of this turn has.")
            turn.results.setdefault(result.call_id, result)
        for call in known.values():
            turn.results.setdefault(call.id, failed(call, "Not run: the application skipped this call."))
        return turn

    def _limit_reached(self) -> str:
        if self.tools and len(self.calls) >= self.policy.max_tool_calls:
            return f"{self.policy.max_tool_calls} tool calls"
        if self.tools and self.rounds >= self.policy.max_rounds:
            return f"{self.policy.max_rounds} tool rounds"
        return ""

    def next_request(self) -> Request:
        definitions = {name: tool.definition for name, tool in self.tools.items()}
        # A required call is required once: after it the model must be free to answer.
        choice = self.first_choice
        if self._limit_reached():
            choice = "none"
        elif self.rounds and choice != "none":
            choice = "auto"
        return replace(
            self.request,
            messages=[*self.request.messages, *self.messages],
            tools=list(definitions.values()),
            tool_choice=definitions[choice.name] if isinstance(choice, Tool) else choice,
            may_snapshot=all(message.role != "system" for message in self.messages),
            lead=self._lead(),
        )

    def _reply(self, request: Request) -> Generator[Event, None, ReplyEnd]:
        from onhand.guards import guarded_reply  # not at the top, since it loads NumPy

        text: list[str] = []
        reasoning: list[str] = []
        calls: list[ToolCall] = []
        unfinished: dict[str, str] = {}
        with closing(guarded_reply(self.model, request)) as events:
            for event in events:
                match event:
                    case ReplyEnd():
                        end = event
                        continue
                    case ReplyStart() | ArgumentsDelta() | Opening() | CallOdds():
                        continue
                    case Restart():
                        text, reasoning, calls = [], [], []
                    case Notice():
                        yield from self._notify(event.text)
                        continue
                    case Intervention():
                        self.interventions.append(event)
                    case TextDelta():
                        text.append(event.text)
                    case ReasoningDelta():
                        reasoning.append(event.text)
                    case CallStarted():
                        unfinished[event.id] = event.name
                    case CallReady():
                        unfinished.pop(event.call.id, None)
                        calls.append(event.call)
                yield event
        for name in unfinished.values() if end.finish_reason != "cancelled" else ():
            yield from self._notify(f"A call to {name} was cut off, so it was not run.")
        self.cut_off = end.finish_reason == "length"
        if self.cut_off and calls and not unfinished:
            yield from self._notify("The reply was cut off after its last whole call, so more may have been meant.")
        if self.cut_off and request.answer_schema is not None and text:
            yield from self._notify("The typed answer was cut off, so there is none.")
        self.usage += end.usage
        self.shortlist = end.shortlist
        reply = Message("assistant", "".join(text), tuple(calls), reasoning="".join(reasoning), echo=end.echo)
        self.messages.append(reply)
        return end

    def _lead(self) -> str:
        """Begin the reply by saying what was not run. A small model would claim that it was, or invent a reason."""
        answered = latest_results(self.messages)
        first = len(self.calls) - len(answered)
        latest = self.calls[first:]
        reasons = {
            "it was not approved": [call for call in latest if self.results[call.id].denied],
            "of the limit on tool calls": self.calls[max(first, self.policy.max_tool_calls) :],
        }
        sentences = [
            f"I did not run {' or '.join(map(_in_brief, calls[:3]))}, because {reason}."
            for reason, calls in reasons.items()
            if calls
        ]
        if self.cut_off:
            sentences.append("I could not finish, because my reply was cut off.")
        if sentences and any(self.results[call.id].success for call in latest):
            sentences.append("The rest worked:")
        return " ".join(sentences)

    def _notify(self, text: str) -> Events:
        if text not in self.notices:
            self.notices.append(text)
            _log.warning("%s", text)
            yield Notice(text)

    def _record(self, result: ToolResult) -> ResultReady:
        self.results[result.call_id] = result
        return ResultReady(result)

    def _close_round(self) -> str | None:
        """Put the calls as they were run, and their results, in the history. Returns the answer if they are it."""
        reply = self.messages[-1]
        results = [self.results[call.id] for call in reply.tool_calls]
        calls = tuple(result.call or call for call, result in zip(reply.tool_calls, results, strict=True))
        self.calls[-len(calls) :] = calls
        self.messages[-1] = replace(reply, tool_calls=calls)
        for result in results:
            content = for_model(result, lambda text: self.model.clip(text, self.policy.max_result_tokens))
            self.messages.append(Message("tool", content, tool_call_id=result.call_id))
        if not all(it.success and it.name in self.tools and self.tools[it.name].options.direct for it in results):
            return None
        answer = "\n".join(as_text(result.result) for result in results)
        self.messages.append(Message("assistant", "\n".join(it.content for it in self.messages[-len(calls) :])))
        return answer

    def _done(self, text: str, reason: FinishReason) -> Done:
        results = [self.results[call.id] for call in self.calls if call.id in self.results]
        calls, messages, notices = self.calls.copy(), self.messages.copy(), self.notices.copy()
        result = ToolCallingResult(text, calls, results, messages, reason, self.usage, notices, self.shortlist)
        result.interventions = self.interventions.copy()
        result._paused = self if reason == "tool_calls" else None
        if self.policy.answer_type is not None and text and reason in ("stop", "tool_limit"):
            from onhand.agent.answers import read_answer

            try:
                result.answer = read_answer(self.policy.answer_type, text)
            except OnhandError as error:
                error.partial = result
                raise
        return Done(result)


def _in_brief(call: ToolCall) -> str:
    values = ", ".join(map(as_text, call.arguments.values()))
    return f"{call.name} ({values})" if 0 < len(values) <= 40 else call.name
