"""Review of each call before anyone sees it: whether to make it, and how sure to be of it.

A call passes as the model wrote it, or is withheld and reported. For weights that were not fitted, every call passes.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from onhand.engine.llama import Logits
from onhand.events import ArgumentsDelta, CallReady, CallStarted, ParseEvent, ReplyEvent
from onhand.messages import Intervention, ToolCall
from onhand.models.base import Request
from onhand.models.history import latest_results
from onhand.models.review.grounding import Evidence
from onhand.models.review.signals import Trace, at_best, chance_of, lead_of, log_chance, logistic, mood_of, signals_of

LEAST_WANTED = 0.3
FURTHEST_OPENER = 2.5
"""A call is tried if its opener is no further than this behind the likeliest token."""
_WORTH_TRYING = 0.5
_NEARLY_WANTED = 0.1
"""Past this, the prose that takes a call's place begins by saying so. Left alone, it might claim to have acted."""
_LONGEST_HELD = 96
"""In tokens. A call that gets this long and may yet be wanted is let through, so that its arguments stream."""


class Judge:
    """Follows one reply, token by token. `decline` is the tool, if any, by which a model asks to answer in prose."""

    def __init__(self, request: Request, fitted: bool, decline: str = "") -> None:
        self._request, self._fitted, self._decline = request, fitted, decline
        self._tools = {tool.name: tool for tool in request.callable_tools}
        self._may_withhold = fitted and request.tool_choice == "auto"
        self._answers_user = request.messages[-1].role == "user"
        self._trace, self._length = Trace(), 0
        self._last_choice: tuple[Logits, int] | None = None
        self._held: list[ParseEvent] | None = None
        self._spoke = False
        self._mood = 0.0
        self._best_chance = 1.0
        self.called = False
        self.withheld = False
        """Whether a call was withheld, which ends the reply."""
        self.declined = False
        self.lead = ""
        """Words to begin the prose with that takes a withheld call's place."""

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self._request.messages)

    def towards_opening(self, logits: Logits, opener: int) -> dict[int, float]:
        """Given the first logits of a reply, a bias towards a call that seems to be wanted."""
        if not (self._may_withhold and self._answers_user and self._tools):
            return {}
        self._mood = mood_of(logits)
        best_signals = at_best(self._tools.values(), lead_of(logits, opener), self._evidence, self._mood)
        self._best_chance = chance_of("wanted", best_signals)
        return {opener: FURTHEST_OPENER} if self._best_chance >= _WORTH_TRYING else {}

    def observe(self, token: int, piece: bytes, logits: Logits | None, was_in_call: bool, in_call: bool) -> None:
        if was_in_call:
            self._trace.add(piece, None if logits is None else log_chance(logits, token))
            self._length += 1
        elif self._tools:
            if logits is not None:
                self._last_choice = (logits.copy(), token)
            if in_call:
                self._trace = Trace(lead_of(*self._last_choice), piece) if self._last_choice else Trace(text=piece)
                self._length = 0

    def pass_on(self, events: Iterable[ParseEvent], last: bool = False) -> Iterator[ReplyEvent]:
        for event in events:
            if self.withheld:
                return
            if isinstance(event, CallStarted):
                if event.name == self._decline:
                    self.withheld = self.declined = True
                    return
                self._held = [] if self._may_withhold and not self.called else None
            if isinstance(event, CallReady):
                yield from self._review(event.call)
            elif self._held is not None:
                self._held.append(event)
            else:
                self._spoke |= not isinstance(event, CallStarted | ArgumentsDelta)
                yield event
        is_long = self._length > _LONGEST_HELD and self._best_chance >= LEAST_WANTED
        if self._held and (last or is_long):
            held, self._held = self._held, None
            yield from held

    def _review(self, call: ToolCall) -> Iterator[ReplyEvent]:
        held, self._held = self._held, None
        wanted = 1.0
        if self._fitted and call.name in self._tools:
            signals = signals_of(call, self._tools[call.name], self._trace, self._evidence, self._mood)
            confidence = chance_of("right", signals)
            wanted = chance_of("wanted", signals)
        else:
            confidence = math.exp(sum(self._trace.chances)) * logistic(self._trace.opening)
        call = replace(call, confidence=round(confidence, 3))
        if held and (objection := self._objection(call, wanted)):
            self.withheld = True
            yield objection
            return
        self.called = True
        yield from held or ()
        yield CallReady(call)

    def _objection(self, call: ToolCall, wanted: float) -> Intervention | None:
        if not self._answers_user:
            if self._was_just_answered(call):
                return Intervention("repeats", "The same call has just been answered.", call)
            return None
        if self._spoke or wanted >= LEAST_WANTED:
            return None
        if wanted >= _NEARLY_WANTED:
            self.lead = "I haven't run any tool for this, but"
        return Intervention("wanted", f"The chance that a call is wanted here is only {wanted:.0%}.", call)

    def _was_just_answered(self, call: ToolCall) -> bool:
        messages = self._request.messages
        results = latest_results(messages)
        if not 0 < len(results) < len(messages):
            return False
        if any(result.content.lstrip('{" ').lower().startswith("error") for result in results):
            return False
        return any(call.repeats(earlier) for earlier in messages[-len(results) - 1].tool_calls)
