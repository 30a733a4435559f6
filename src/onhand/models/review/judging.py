"""Review of each call before anyone sees it: whether to make it, what to correct in it, and how sure to be of it.

For a model that was not fitted, calls pass as they were written.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from onhand.engine.llama import Logits
from onhand.events import ArgumentsDelta, CallReady, CallStarted, ParseEvent
from onhand.messages import Schema, ToolCall, ToolDefinition
from onhand.models.base import Request
from onhand.models.history import latest_results
from onhand.models.review.cues import Reply
from onhand.models.review.grounding import Evidence
from onhand.models.review.signals import (
    Signals,
    Trace,
    at_best,
    chance_of,
    lead_of,
    log_chance,
    logistic,
    mood_of,
    open_values,
    signals_of,
)
from onhand.models.words import stems_in, words_in

LEAST_WANTED = 0.3
FURTHEST_OPENER = 2.5
"""A call is tried if its opener is no further than this behind the likeliest token."""
_WORTH_TRYING = 0.5
_NEARLY_WANTED = 0.1
"""Past this, the prose that takes a call's place begins by saying so. Left alone, it might claim to have acted."""
_DOUBTFUL = -0.38
"""A value that is not in the conversation, and has a lower log-probability than this, was made up."""
_LONGEST_HELD = 96
"""In tokens. A call that gets this long is let through, so that its arguments stream."""

_LONGEST_REREAD = 2000

_ABOUT_THE_ASSISTANT = re.compile(r"\b(you|your|tools?|help)\b", re.IGNORECASE)
_ONCE_MORE = re.compile(r"\b(again|twice|thrice|times|until|another|more|repeat|each|two|three|[2-9])\b", re.IGNORECASE)
_FORBIDDING = re.compile(
    r"\W*(?:please |just )?(?:don['’]?t|do not|never|no need to) (\w+)\b[^,.;:!?]*[.!\s]*", re.IGNORECASE
)
_PLAIN_KEYWORDS = {"type", "properties", "required", "additionalProperties", "description", "title", "default", "$defs"}


class Judge:
    """Follows one reply, token by token. `decline` is the tool, if any, by which a model asks to answer in prose."""

    def __init__(self, request: Request, fitted: bool, decline: str = "") -> None:
        self._request, self.fitted, self._decline = request, fitted, decline
        self._tools = {tool.name: tool for tool in request.callable_tools}
        self._may_withhold = fitted and request.tool_choice == "auto"
        self._answers_user = request.messages[-1].role == "user"
        self._trace, self._length = Trace(), 0
        self._last_choice: tuple[Logits, int] | None = None
        self._tool: ToolDefinition | None = None
        self._held: list[ParseEvent] | None = None
        self._accepted: list[ToolCall] = []
        self._spoke = False
        self._mood = 0.0
        self._hope: Signals | None = None
        self.withheld = False
        """Whether a call was withheld, which ends the reply."""
        self.lead = ""
        """Words to begin the prose with that takes a withheld call's place."""
        self.lead_is_all = True
        self.off_topic = False
        """Whether that prose is better written without the tools, whose results the model would make up."""

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self._request.messages)

    @cached_property
    def reply(self) -> Reply:
        return Reply(self._request.messages, self._request.callable_tools, self._evidence)

    @property
    def called(self) -> bool:
        return bool(self._accepted)

    def towards_opening(self, logits: Logits, opener: int) -> dict[int, float]:
        """Given the first logits of a reply, a bias towards a call that seems to be wanted."""
        if not (self._may_withhold and self._answers_user and self._tools):
            return {}
        self._mood, lead = mood_of(logits), lead_of(logits, opener)
        self._hope = at_best(self._tools.values(), lead, self._evidence, self._mood)
        return {opener: FURTHEST_OPENER} if chance_of("wanted", self._hope) >= _WORTH_TRYING else {}

    def observe(self, token: int, piece: bytes, logits: Logits | None, was_in_call: bool, in_call: bool) -> None:
        if was_in_call:
            self._trace.add(piece, None if logits is None else log_chance(logits, token))
            self._length += 1
        elif self._tools:
            self._last_choice = self._last_choice if logits is None else (logits.copy(), token)
            if in_call:
                self._trace = Trace(lead_of(*self._last_choice), piece) if self._last_choice else Trace(text=piece)
                self._length, self._tool = 0, None
                if self._hope and self._is_forbidden:
                    self.withheld, self.lead = True, "All right, I won't."
                elif self._hope and chance_of("wanted", self._hope) < LEAST_WANTED:
                    self._withhold(self._hope)
            self._hope = None
        if self.fitted and self._tools:
            self.reply.add(piece, in_call and not was_in_call)

    def pass_on(self, events: Iterable[ParseEvent], last: bool = False) -> Iterator[ParseEvent]:
        for event in takewhile(lambda _: not self.withheld, events):
            if isinstance(event, CallStarted):
                if event.name == self._decline:
                    self.withheld = self.off_topic = True
                    return
                self._tool, self._held = self._tools.get(event.name), [] if self.fitted else None
            if isinstance(event, CallReady):
                yield from self._review(event.call)
            elif self._held is not None:
                self._held.append(event)
            else:
                self._spoke |= not isinstance(event, CallStarted | ArgumentsDelta)
                yield event
        if self._held and (last or self._length > _LONGEST_HELD):
            held, self._held = self._held, None
            yield from held

    def _review(self, written: ToolCall) -> Iterator[ParseEvent]:
        held, self._held, call = self._held, None, written
        if not self.fitted or self._tool is None:
            confidence = math.exp(sum(self._trace.chances)) * logistic(self._trace.opening)
        else:
            signals = signals_of(written, self._tool, self._trace, self._evidence, self._mood)
            confidence = chance_of("right", signals)
            if held:
                call = self._corrected(written, self._tool)
                self.withheld = self._may_withhold and self._is_unwanted(call, self._tool, signals)
                if self.withheld:
                    return
        self._accepted.append(call)
        if call.arguments == written.arguments:
            yield from held or ()
        else:
            yield CallStarted(call.id, call.name)
            yield ArgumentsDelta(call.id, json.dumps(call.arguments, ensure_ascii=False))
        yield CallReady(replace(call, confidence=round(confidence, 3)))

    def _corrected(self, call: ToolCall, tool: ToolDefinition) -> ToolCall:
        """Without the optional arguments that were made up, and with what was lost in copying restored."""
        if not tool.schema.keys() <= _PLAIN_KEYWORDS:  # a change might break the schema
            return call
        parts, properties, evidence, arguments = self._trace.parts(call), _properties(tool), self._evidence, {}
        for key, value in call.arguments.items():
            if key not in tool.schema.get("required", ()) and sum(parts[key]) < _DOUBTFUL:
                share = evidence.share(value)
                if share == 0 or (share is None and not stems_in(key) & evidence.topic):
                    continue
            free_text = isinstance(value, str) and properties.get(key, {}).keys() <= _PLAIN_KEYWORDS
            arguments[key] = evidence.as_written(value) if free_text else value
        return replace(call, arguments=arguments)

    def _is_unwanted(self, call: ToolCall, tool: ToolDefinition, signals: Signals) -> bool:
        evidence, messages = self._evidence, self._request.messages
        if self._repeats(call, self._accepted):
            return True
        parts, values = self._trace.parts(call), open_values(call, tool)
        guessed = [key for key in values if evidence.share(values[key]) == 0 and sum(parts[key]) < _DOUBTFUL]
        if self._accepted:  # its value may be in an earlier call's result, so it can wait for the next round
            return bool(guessed)
        if not self._answers_user:
            results = latest_results(messages)
            failed = any(message.content.lstrip('{" ').lower().startswith("error") for message in results)
            asked = messages[-len(results) - 1].tool_calls if 0 < len(results) < len(messages) else ()
            return not failed and self._repeats(call, asked)
        if self._spoke:
            return False
        if chance_of("wanted", signals) >= LEAST_WANTED:
            return False
        if guessed and signals.named >= 0.5:
            self.lead = f"I have not done that yet. What {' '.join(words_in(guessed[0])) or 'value'} should I use?"
        self._withhold(signals)
        return True

    @property
    def _is_forbidden(self) -> bool:
        ban = _FORBIDDING.fullmatch(self._evidence.request)
        said = " ".join(f"{it.name} {it.description}" for it in self._tools.values()) if ban else ""
        return bool(ban and stems_in(ban[1]) & stems_in(said))

    def _withhold(self, signals: Signals) -> None:
        brief = sum(len(message.content) for message in self._request.messages) < _LONGEST_REREAD
        self.off_topic = brief and not signals.named and not _ABOUT_THE_ASSISTANT.search(self._evidence.request)
        self.withheld = True
        if not self.lead and chance_of("wanted", signals) >= _NEARLY_WANTED:
            self.lead, self.lead_is_all = "I haven't run any tool for this, but", False

    def _repeats(self, call: ToolCall, earlier: Sequence[ToolCall]) -> bool:
        same = any((it.name, it.arguments) == (call.name, call.arguments) for it in earlier)
        return same and not _ONCE_MORE.search(self._evidence.request)


def _properties(tool: ToolDefinition) -> dict[str, Schema]:
    return {key: it for key, it in tool.schema.get("properties", {}).items() if isinstance(it, dict)}
