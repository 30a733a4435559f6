"""What the agent and the server ask of any model."""

import math
import queue
import threading
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol, runtime_checkable

from onhand.errors import ContextOverflowError, RequestError
from onhand.events import ReplyEnd, ReplyEvent
from onhand.messages import Message, Schema, ToolCall, ToolDefinition, Usage
from onhand.workers import CANCEL_POLL_SECONDS

DEFAULT_TEMPERATURE = 0.7
_CHARACTERS_IN_A_TOKEN = 4


@dataclass(frozen=True)
class Request:
    """Asks for one reply."""

    messages: Sequence[Message]
    tools: Sequence[ToolDefinition] = ()
    tool_choice: str | ToolDefinition = "auto"
    """`auto`, `none`, `required`, or the tool that must be called."""
    allowed_tools: Collection[str] | None = None
    """The names that may be called, if not all. The rest stay in the prompt, and so in the cache."""
    parallel_tool_calls: bool = True
    shortlist: bool = True
    """Whether, of a large catalog, the model may be shown only the tools that it is likely to need."""
    answer_schema: Schema | None = None
    """If given, an answer is JSON that meets it."""
    stop: Sequence[str] = ()
    temperature: float | None = None
    """None if the caller did not choose one, as for `top_k`, `top_p` and `min_p`."""
    call_temperature: float = 0.0
    top_k: int | None = None
    top_p: float | None = None
    min_p: float | None = None
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    repetition_penalty: float = 1.0
    logprobs: int | None = None
    """If given, a local model reports the odds of its prose's tokens, each with this many alternatives."""
    is_raw: bool = False
    """Whether a local model goes on from the text of the messages as it is, with no template and no guards."""
    logit_bias: Mapping[int, float] = field(default_factory=dict)
    seed: int | None = None
    max_tokens: int | None = None
    """Counts prose only."""
    max_call_tokens: int | None = None
    """For each call, and for an answer under `answer_schema`."""
    max_reasoning_tokens: int | None = None
    max_total_tokens: int | None = None
    """Counts everything, and cuts anything."""
    drop_old_turns: bool = True
    thinking: bool | None = None
    may_snapshot: bool = False
    """Whether the system text is the application's own, and so may be cached on disk with the tools."""
    audience: str = ""
    """Requests share cached text only within one audience, since a cache hit would confirm a guess at that text."""
    aside: str = ""
    """A line after the system text. A local model has it after the tools too, so a change does not reread them."""
    lead: str = ""
    """Words for the reply to begin with, for a model that can be given them."""
    guards: bool | Mapping[str, bool] = True
    """Whether the guards are on: all of them, or each by name. One that is not named is on."""
    now: datetime | None = None
    """The present for the guards, if it is not to come from the system text or the clock."""
    cancel: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        ranges = {
            **dict.fromkeys(("temperature", "call_temperature"), (0, 2)),
            **dict.fromkeys(("presence_penalty", "frequency_penalty"), (-2, 2)),
            **dict.fromkeys(("top_p", "min_p"), (0, 1)),
            **dict.fromkeys(("top_k", "max_reasoning_tokens"), (0, math.inf)),
            **dict.fromkeys(("max_tokens", "max_call_tokens", "max_total_tokens"), (1, math.inf)),
        }
        for option, (least, most) in ranges.items():
            if (value := getattr(self, option)) is not None and not least <= value <= most:
                wanted = f"at least {least}" if most == math.inf else f"from {least} to {most}"
                raise RequestError(f"{option} must be {wanted}, not {value}.")
        if self.now is not None and not isinstance(self.now, datetime):
            raise RequestError(f"now must be a datetime, not {type(self.now).__name__}.")
        if self.tool_choice == "required" and not self.callable_tools:
            raise RequestError("tool_choice is 'required', but no tools are offered.")

    @property
    def prose_temperature(self) -> float:
        return DEFAULT_TEMPERATURE if self.temperature is None else self.temperature

    @property
    def callable_tools(self) -> Sequence[ToolDefinition]:
        if isinstance(self.tool_choice, ToolDefinition):
            return [self.tool_choice]
        allowed = () if self.tool_choice == "none" else self.allowed_tools
        return [tool for tool in self.tools if allowed is None or tool.name in allowed]

    @property
    def call_required(self) -> bool:
        return self.tool_choice not in ("auto", "none")

    def refusal_of(self, call: ToolCall) -> str:
        """Why `tool_choice` forbids this call, or nothing if it does not."""
        if self.tool_choice == "none":
            return "tool_choice allows no call."
        is_restricted = self.allowed_tools is not None or isinstance(self.tool_choice, ToolDefinition)
        names = [tool.name for tool in self.callable_tools]
        if is_restricted and call.name not in names:
            return f"tool_choice allows only {', '.join(names)}."
        return ""


class Model(Protocol):
    name: str

    def reply(self, request: Request) -> Generator[ReplyEvent, None, None]:
        """The events of one reply, from `ReplyStart` to `ReplyEnd`. Closing the generator stops the model."""

    def clip(self, text: str, max_tokens: int) -> str:
        """As much of the start of `text` as fits in `max_tokens`."""


@runtime_checkable
class Guardable(Model, Protocol):
    """A model that the guards act on."""

    review: bool
    """False turns every guard off."""


@runtime_checkable
class Steerable(Guardable, Protocol):
    """A model that obeys a request's grammar and `lead`, and shows its odds. Most guards need that."""

    fingerprint: str
    """Of its weights, for a guard whose numbers were fitted to some."""

    def name_likelihoods(self, request: Request, names: Sequence[str]) -> list[float]:
        """For each tool's name, its log-probability if the reply begins with a call."""


@runtime_checkable
class Counting(Protocol):
    def count_tokens(self, request: Request) -> int:
        """Those of its prompt."""


def endpoint_of(model: Model) -> str:
    """Empty for a model on this device."""
    return str(getattr(model, "base_url", ""))


def count_tokens(model: Model, request: Request) -> int:
    """An estimate, where the tokenizer is not at hand or the prompt is beyond the context."""
    if isinstance(model, Counting):
        with suppress(ContextOverflowError):
            return model.count_tokens(request)
    parts = [message.to_dict() for message in request.messages] + [tool.to_dict() for tool in request.tools]
    return len(str(parts)) // _CHARACTERS_IN_A_TOKEN


def relay(
    start: Callable[[Callable[[ReplyEvent], None]], Future[None]], cancel: threading.Event
) -> Generator[ReplyEvent, None, None]:
    """The events that a job on another thread emits. The job is cancelled when the reader leaves or `cancel` is set."""
    events: queue.SimpleQueue[ReplyEvent | None] = queue.SimpleQueue()
    job = start(events.put)
    job.add_done_callback(lambda _: events.put(None))
    try:
        while not cancel.is_set():
            try:
                event = events.get(timeout=CANCEL_POLL_SECONDS)
            except queue.Empty:
                continue
            if event is None:
                return job.result()
            yield event
            if isinstance(event, ReplyEnd):
                return
        yield ReplyEnd("cancelled", Usage())
    finally:
        job.cancel()


def clip_by_estimate(text: str, max_tokens: int) -> str:
    """`Model.clip` for a model whose tokenizer we do not have."""
    return text[: max_tokens * _CHARACTERS_IN_A_TOKEN]
