"""What the guards know as one reply is written."""

from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from onhand.errors import MissingCallError
from onhand.events import CallReady, Opening, ReplyEnd
from onhand.guards.context.exchanges import LONGEST_TEXT, Exchange, Step, exchanges_in, has_question_mark
from onhand.guards.context.plans import Plan, plan_for
from onhand.guards.effects import is_read_only
from onhand.guards.fitted.probes import intent_of, is_fitted
from onhand.messages import ToolCall, ToolDefinition
from onhand.models.base import Model, Request, Steerable
from onhand.reading import TimeMention, read_times, stated_now

_LONGEST_DRAFT = 96
"""In tokens. A draft is for a tool's name or a short value."""
_MOST_OPEN_EXCHANGES = 4
_MOST_RECALLED_EXCHANGES = 20


class Situation:
    def __init__(self, model: Model, request: Request) -> None:
        self._model = model
        self.request = request
        """As the caller made it."""
        self.tools = {tool.name: tool for tool in request.callable_tools}
        self.exchanges = exchanges_in(request.messages)[-_MOST_RECALLED_EXCHANGES:]
        self.turn = self.exchanges[-1]
        self.opening: Opening | None = None
        """Of the first attempt at this reply."""
        self.calls_written = 0
        """How many the model wrote when it first called in this reply."""
        self.accepted: list[ToolCall] = []
        """The calls of this reply that have passed."""
        self.withheld: list[ToolCall] = []
        self.looking_for: list[str] = []
        """The tools whose calls gave way to a look-up in this reply."""
        self.extra_steps = 0
        """How many times the model was run for drafts."""

    # The tools

    @cached_property
    def reads(self) -> list[ToolDefinition]:
        return [tool for tool in self.tools.values() if is_read_only(tool)]

    @cached_property
    def writes(self) -> list[ToolDefinition]:
        return [tool for tool in self.tools.values() if not is_read_only(tool)]

    def is_write(self, call: ToolCall) -> bool:
        return call.name in self.tools and not is_read_only(self.tools[call.name])

    # The request

    @cached_property
    def open_exchanges(self) -> list[Exchange]:
        """Those that make up the request: the last, and any before it that ended in a question back to the user."""
        count = 1
        for exchange in reversed(self.exchanges[-_MOST_OPEN_EXCHANGES:-1]):
            if self.has_acted(exchange) or not has_question_mark(exchange.answer):
                break
            count += 1
        return self.exchanges[-count:]

    @property
    def closed_exchanges(self) -> list[Exchange]:
        return self.exchanges[: -len(self.open_exchanges)]

    @property
    def replies_to_question(self) -> bool:
        return len(self.open_exchanges) > 1

    @cached_property
    def asked(self) -> str:
        """What the user typed for this request."""
        return "\n".join(exchange.typed for exchange in self.open_exchanges)

    @cached_property
    def times_asked(self) -> list[TimeMention]:
        return self.times_in(self.asked)

    @cached_property
    def asked_without_times(self) -> str:
        return self.without_times(self.asked)

    @property
    def intent(self) -> dict[str, float] | None:
        """The chance that the request wants no tool, or each effect. None for weights that have no probe."""
        return self.plan.intent

    @property
    def wants_write(self) -> float:
        """The chance that the user asked for something to be changed, or 0 where that cannot be told."""
        return 1 - self.intent["none"] - self.intent["read"] if self.intent else 0

    def note_opening(self, opening: Opening) -> None:
        if self.opening:
            return
        self.opening = opening
        is_free = self.request.tool_choice == "auto" and not self.turn.steps
        if is_free and self.has_probe("intent"):
            self.plan.intent = intent_of(opening.logits)

    # The rest of the conversation

    @cached_property
    def system(self) -> str:
        texts = [message.content for message in self.request.messages if message.role == "system"]
        return "\n".join(texts)[-LONGEST_TEXT:]

    @cached_property
    def at_hand(self) -> str:
        """What the request may refer to without saying it: its own results, and the exchange before it."""
        exchanges = [*self.closed_exchanges[-1:], *self.open_exchanges]
        return "\n".join(exchange.text for exchange in reversed(exchanges))

    @cached_property
    def known_before(self) -> str:
        """All that the conversation holds but for the words of this request."""
        parts = [exchange.text for exchange in self.closed_exchanges]
        for exchange in self.open_exchanges:
            parts += [step.result[-LONGEST_TEXT:] for step in exchange.steps if not step.failed]
        return "\n".join(parts)

    @cached_property
    def everything(self) -> str:
        return "\n".join([self.system, *(exchange.text for exchange in self.exchanges)])

    # What has been done

    def has_acted(self, exchange: Exchange) -> bool:
        return any(self.is_write(step.call) and not step.failed for step in exchange.steps)

    @property
    def has_tried_to_write(self) -> bool:
        return any(self.is_write(step.call) for step in self.turn.steps)

    @cached_property
    def failure(self) -> Step | None:
        """The failure of this turn that has not been mended. A write is mended only by a write."""
        failure = None
        for step in self.turn.steps:
            is_as_weighty = failure is None or self.is_write(step.call) or not self.is_write(failure.call)
            if not step.failed and is_as_weighty:
                failure = None
            elif step.failed and (failure is None or (self.is_write(step.call) and not self.is_write(failure.call))):
                failure = step
        return failure

    @cached_property
    def plan(self) -> Plan:
        return plan_for(self.request.audience, self.request.messages, is_new=not self.turn.steps)

    # Time

    @cached_property
    def now(self) -> datetime:
        return self.request.now or stated_now(self.system) or datetime.now()

    def times_in(self, text: str) -> list[TimeMention]:
        return read_times(text, self.now)

    def without_times(self, text: str) -> str:
        parts, start = [], 0
        for mention in self.times_in(text):
            parts.append(text[start : mention.start])
            start = mention.end
        return " ".join([*parts, text[start:]])

    # The model

    def has_probe(self, name: str) -> bool:
        return isinstance(self._model, Steerable) and is_fitted(name, self._model.fingerprint)

    def draft(self, request: Request) -> ToolCall | None:
        """The call that the model would write for a request, if any. Nobody sees it."""
        brief = replace(request, max_call_tokens=_LONGEST_DRAFT, max_tokens=1, parallel_tool_calls=False)
        call = None
        with suppress(MissingCallError), closing(self._model.reply(brief)) as events:
            for event in events:
                if isinstance(event, CallReady):
                    call = event.call
                elif isinstance(event, ReplyEnd):
                    self.extra_steps += event.usage.steps
        return call

    def name_likelihoods(self, request: Request, names: list[str]) -> list[float]:
        assert isinstance(self._model, Steerable)
        return self._model.name_likelihoods(request, names)

    def likeliest_name(self, request: Request, tools: list[ToolDefinition]) -> float:
        """The log-probability of whichever of these tools the model came nearest to calling."""
        return max(self.name_likelihoods(request, [tool.name for tool in tools[:8]]))
