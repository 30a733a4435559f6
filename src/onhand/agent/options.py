"""The options of a turn."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypedDict

from onhand.errors import RequestError
from onhand.messages import Message, ToolDefinition
from onhand.tools.tool import Tool, ToolLike, options_of

History = Iterable[Message | Mapping[str, Any]]


class TextOptions(TypedDict, total=False):
    history: History
    attachment: str
    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    presence_penalty: float
    frequency_penalty: float
    seed: int | None
    max_tokens: int | None
    max_reasoning_tokens: int | None
    thinking: bool | None
    guards: bool | Mapping[str, bool]
    now: datetime | None
    cancel: threading.Event


class TurnOptions(TextOptions, total=False):
    tools: Sequence[ToolLike] | None
    tool_choice: ToolLike
    parallel_tool_calls: bool
    shortlist: bool
    max_tool_calls: int
    max_rounds: int
    auto_execute: bool
    call_temperature: float
    max_call_tokens: int | None
    max_result_tokens: int
    answer_type: Any
    context: Any
    on_tool_error: Literal["report", "raise"]


@dataclass(frozen=True)
class Policy:
    """The options that the loop acts on. The rest are the model's."""

    max_tool_calls: int = 8
    max_rounds: int = 5
    auto_execute: bool = True
    max_result_tokens: int = 2048
    answer_type: Any = None
    context: Any = None
    on_tool_error: Literal["report", "raise"] = "report"

    def __post_init__(self) -> None:
        for option, least in (("max_tool_calls", 0), ("max_rounds", 0), ("max_result_tokens", 1)):
            if getattr(self, option) < least:
                raise RequestError(f"{option} must be at least {least}, not {getattr(self, option)}.")
        if self.on_tool_error not in ("report", "raise"):
            raise RequestError(f"on_tool_error must be 'report' or 'raise', not {self.on_tool_error!r}.")


def read_history(history: History) -> list[Message]:
    messages = []
    for index, entry in enumerate(history):
        try:
            messages.append(entry if isinstance(entry, Message) else Message.from_dict(entry))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise RequestError(f"history[{index}] is not a Message or an OpenAI text message: {error}") from error
    return messages


def read_tool_choice(choice: ToolLike, tools: Mapping[str, Tool]) -> str | Tool:
    if choice in ("auto", "none", "required"):
        return str(choice)
    if isinstance(choice, Mapping):
        choice = ToolDefinition.from_dict(choice)
    if callable(choice):
        options = options_of(choice)
        choice = (options and options.name) or getattr(choice, "__name__", repr(choice))
    name = getattr(choice, "name", choice)
    if name not in tools:
        raise RequestError(
            f"tool_choice must be 'auto', 'none', 'required' or an offered tool ({', '.join(tools) or 'none is'}), "
            f"not {name!r}."
        )
    return tools[str(name)]
