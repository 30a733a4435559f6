"""What a stream yields."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from onhand.messages import Echo, Intervention, ToolCall, ToolCallingResult, ToolResult, Usage


@dataclass(frozen=True)
class TextDelta:
    type: ClassVar = "text"
    text: str


@dataclass(frozen=True)
class ReasoningDelta:
    type: ClassVar = "reasoning"
    text: str


@dataclass(frozen=True)
class CallStarted:
    """The model has named a tool. If the call is cut off, no `CallReady` follows."""

    type: ClassVar = "call_started"
    id: str
    name: str


@dataclass(frozen=True)
class CallReady:
    type: ClassVar = "call_ready"
    call: ToolCall


@dataclass(frozen=True)
class ResultReady:
    type: ClassVar = "result"
    result: ToolResult


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, such as old turns being left out of the prompt."""

    type: ClassVar = "notice"
    text: str


@dataclass(frozen=True)
class Restart:
    """The text of the current reply so far is void: a connection dropped, or it turned out to be reasoning."""

    type: ClassVar = "restart"


@dataclass(frozen=True)
class Done:
    type: ClassVar = "done"
    result: ToolCallingResult


@dataclass(frozen=True)
class ReplyStart:
    """The first event of one model reply: the request was found to be in order."""


@dataclass(frozen=True)
class ArgumentsDelta:
    """More of the JSON text of a started call's arguments, from a model that a grammar holds to their schema."""

    type: ClassVar = "arguments"
    id: str
    text: str


@dataclass(frozen=True)
class Opening:
    """For the guards: how a local model that was free to call weighed the first token of its reply."""

    logits: Any
    """An array, with a number for each token."""
    call_margin: float
    """How far the token that opens a call led the likeliest other, in log-odds. It is negative if it was behind."""


@dataclass(frozen=True)
class CallOdds:
    """For the guards, just before a local model's `CallReady`: the log-probabilities of the tokens that it chose."""

    name: list[float]
    arguments: dict[str, list[float]]


@dataclass(frozen=True)
class TokenOdds:
    piece: bytes
    log_chance: float
    """By the model's own logits. It is 0 for a token that the model was given."""
    alternatives: tuple["TokenOdds", ...] = ()
    """The likeliest tokens in its place."""


@dataclass(frozen=True)
class ReplyEnd:
    """The last event of one model reply. The agent folds these into `Done`."""

    finish_reason: Literal["stop", "length", "cancelled"]
    usage: Usage
    shortlist: list[str] | None = None
    echo: Echo | None = None
    stop_text: str = ""
    """The one of the request's that ended the reply."""
    token_odds: tuple[TokenOdds, ...] = ()


ParseEvent = TextDelta | ReasoningDelta | CallStarted | ArgumentsDelta | CallReady | Restart
ReplyEvent = ReplyStart | ParseEvent | Opening | CallOdds | Notice | Intervention | ReplyEnd
Event = TextDelta | ReasoningDelta | CallStarted | CallReady | Restart | Notice | Intervention | ResultReady | Done
