"""How far a reply has got, and whether it must be ended."""

from dataclasses import dataclass, field

from onhand.events import CallReady, ParseEvent, TextDelta
from onhand.formats.parser import Parser
from onhand.messages import ToolCall
from onhand.models.base import Request
from onhand.models.repetition import LoopDetector

MOST_CALLS = 128
"""In one reply. Each call has a budget of its own, so without this they could go on until the context is full."""


@dataclass
class Progress:
    """Prose, reasoning and each call are counted apart, in tokens, since each has its own budget."""

    request: Request
    parser: Parser
    total: int = 0
    spoken: int = 0
    thought: int = 0
    in_this_call: int = 0
    calls: list[ToolCall] = field(default_factory=list)
    begun: bool = False
    """Whether there is any prose yet."""
    _loops: LoopDetector = field(default_factory=LoopDetector)

    def advance(self, text: str) -> list[ParseEvent]:
        """Take the text of one token, and return the events that it completes."""
        was_reasoning = self.parser.in_reasoning
        events = self.parser.feed(text)
        self._loops.add(text)
        if was_reasoning and not self.parser.in_reasoning:
            self._loops = LoopDetector()
        for event in events:
            if isinstance(event, TextDelta):
                self.begun = True
            elif isinstance(event, CallReady):
                self._add_call(event.call)
        self.total += 1
        if was_reasoning or self.parser.in_reasoning:
            self.thought += 1
        elif not self.calling:
            self.spoken += 1
        self.in_this_call = self.in_this_call + 1 if self.parser.in_call else 0
        return events

    def _add_call(self, call: ToolCall) -> None:
        # The same long message to four people is no loop.
        if not any(call.repeats(earlier) for earlier in self.calls):
            self._loops = LoopDetector()
        self.calls.append(call)

    @property
    def calling(self) -> bool:
        must_call_next = self.request.call_required and not self.parser.in_reasoning
        return self.parser.in_call or bool(self.calls) or must_call_next

    @property
    def thought_enough(self) -> bool:
        """Reasoning that goes in circles is closed like reasoning that is too long, so that an answer can follow."""
        if not self.parser.in_reasoning:
            return False
        return self._loops.is_looping or _spent(self.thought, self.request.max_reasoning_tokens)

    @property
    def runaway(self) -> str:
        """Why a reply that shows no sign of ending is ended here, or nothing."""
        if self._loops.is_looping and not self.parser.in_reasoning:
            return "The reply was ended because the model kept repeating itself."
        if len(self.calls) >= MOST_CALLS and self.parser.in_call:
            return f"The reply was ended after {MOST_CALLS} calls."
        return ""

    @property
    def out_of_tokens(self) -> bool:
        request = self.request
        if _spent(self.total, request.max_total_tokens):
            return True
        if self.calling:
            return _spent(self.in_this_call, request.max_call_tokens)
        if request.answer_schema is not None:
            return _spent(self.spoken, request.max_call_tokens)
        return _spent(self.spoken, request.max_tokens)


def _spent(count: int, budget: int | None) -> bool:
    return budget is not None and count >= budget
