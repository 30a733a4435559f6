"""The shared vocabulary: tools as a model sees them, calls, results and messages."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from typing import Any, ClassVar, Literal

from onhand.values import jsonable, visible

Schema = dict[str, Any]
Role = Literal["system", "user", "assistant", "tool"]
FinishReason = Literal["stop", "length", "tool_calls", "tool_limit", "cancelled"]


@dataclass(frozen=True)
class ToolParameter:
    """One parameter, for those who would rather not write a JSON Schema."""

    name: str
    type: str
    description: str = ""
    required: bool = False
    default: Any = None
    enum: Sequence[Any] | None = None

    @property
    def schema(self) -> Schema:
        keywords = {
            "type": self.type,
            "description": self.description or None,
            "enum": None if self.enum is None else list(self.enum),
            "default": self.default,
        }
        return {keyword: value for keyword, value in keywords.items() if value is not None}


@dataclass(frozen=True)
class ToolDefinition:
    """What the model is told about a tool."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] | Sequence[ToolParameter] = ()
    read_only: bool | None = None
    """Whether it changes nothing, or None if that was not said. It guides the guards and never lifts an approval."""

    @property
    def schema(self) -> Schema:
        """The parameters as a JSON Schema."""
        if isinstance(self.parameters, Mapping) and self.parameters:
            return dict(self.parameters)
        listed = [] if isinstance(self.parameters, Mapping) else self.parameters
        return {
            "type": "object",
            "properties": {parameter.name: parameter.schema for parameter in listed},
            "required": [parameter.name for parameter in listed if parameter.required],
        }

    @classmethod
    def from_dict(cls, tool: Mapping[str, Any]) -> ToolDefinition:
        """Read an entry of an OpenAI `tools` list, or the `function` inside one."""
        function = tool.get("function", tool)
        description, parameters = function.get("description") or "", function.get("parameters") or ()
        return cls(function.get("name", ""), description, parameters, function.get("read_only"))

    def to_dict(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function}


def new_call_id() -> str:
    return f"call_{os.urandom(8).hex()}"


@dataclass
class ToolCall:
    """A call as the model wrote it: `arguments` holds JSON values, and no defaults."""

    id: str
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    confidence: float | None = None

    def __str__(self) -> str:
        """Safe to show to whoever approves it: what cannot be seen is escaped."""
        return visible(f"{self.name}({json.dumps(self.arguments, ensure_ascii=False, default=str)})")

    def repeats(self, other: ToolCall) -> bool:
        return self.name == other.name and self.arguments == other.arguments

    @classmethod
    def from_dict(cls, call: Mapping[str, Any]) -> ToolCall:
        """Read an entry of an OpenAI `tool_calls` list. Arguments that are no JSON object count as none."""
        function = call.get("function", call)
        arguments = function.get("arguments")
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments)
            except (ValueError, RecursionError):
                arguments = None
        arguments = arguments if isinstance(arguments, dict) else {}
        return cls(call.get("id") or new_call_id(), function["name"], arguments)

    def to_dict(self) -> dict[str, Any]:
        arguments = self.arguments if isinstance(self.arguments, dict) else {}
        function = {"name": self.name, "arguments": json.dumps(arguments, ensure_ascii=False)}
        return {"id": self.id, "type": "function", "function": function}


@dataclass
class ToolResult:
    """The outcome of a call. `result` is the tool's own return value, whole."""

    call_id: str
    name: str
    success: bool = True
    denied: bool = False
    result: Any = None
    error: str | None = None
    duration_ms: float = 0.0
    _: KW_ONLY
    timed_out: bool = False
    exception: BaseException | None = field(default=None, repr=False, compare=False)
    call: ToolCall | None = field(default=None, repr=False, compare=False)
    """The call as it was run, with any edit."""

    def to_dict(self) -> dict[str, Any]:
        shown = ("call_id", "name", "success", "denied", "result", "error", "duration_ms")
        return {name: jsonable(getattr(self, name)) for name in shown}


@dataclass(frozen=True)
class Intervention:
    """Something that onhand did to a model's reply, and why. It is also an event of the stream."""

    type: ClassVar = "intervention"
    guard: str
    """The name of the check that acted."""
    reason: str
    withheld_call: ToolCall | None = None
    """The call as the model wrote it, if it was held back and not made."""


@dataclass(frozen=True)
class Echo:
    """What a remote endpoint sent beside a reply and wants back, such as a signature. No other endpoint is sent it."""

    origin: str
    """Stands for the endpoint and the model."""
    fields: dict[str, Any]
    call_fields: dict[str, dict[str, Any]]
    """By the id of a call."""


@dataclass(frozen=True)
class Message:
    role: Role
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    reasoning: str = ""
    attached: int = 0
    """How many characters at the start of `content` were attached or piped, and not typed."""
    echo: Echo | None = field(default=None, repr=False)

    @property
    def typed(self) -> str:
        return self.content[self.attached :]

    @classmethod
    def from_dict(cls, message: Mapping[str, Any]) -> Message:
        """Read an OpenAI chat message that holds text."""
        role: Any = "system" if message.get("role") == "developer" else message.get("role")
        if role not in ("system", "user", "assistant", "tool"):
            raise ValueError(f"{role!r} is not a role")
        content = message.get("content") or message.get("refusal") or ""
        if not isinstance(content, str):
            content = "\n".join(part["refusal" if "refusal" in part else "text"] for part in content)
        calls = tuple(ToolCall.from_dict(call) for call in message.get("tool_calls") or ())
        echo = Echo(**message["echo"]) if message.get("echo") else None
        return cls(role, content, calls, message.get("tool_call_id"), message.get("reasoning_content") or "", echo=echo)

    def to_dict(self) -> dict[str, Any]:
        extras = {
            "tool_calls": [call.to_dict() for call in self.tool_calls],
            "tool_call_id": self.tool_call_id,
            "reasoning_content": self.reasoning,
            "echo": self.echo and asdict(self.echo),
        }
        return {"role": self.role, "content": self.content} | {key: it for key, it in extras.items() if it}


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    """The prompt tokens that were already in the KV cache."""
    steps: int = 0
    """How many times the model was run to get the completion tokens."""

    def __add__(self, other: Usage) -> Usage:
        return Usage(*(getattr(self, count.name) + getattr(other, count.name) for count in fields(self)))


@dataclass
class ToolCallingResult:
    """One turn. `messages` is the whole conversation so far, to pass back as `history`."""

    text: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    tool_results: list[ToolResult] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    finish_reason: FinishReason = "stop"
    usage: Usage = Usage()
    notices: list[str] = field(default_factory=list)
    shortlist: list[str] | None = None
    """The tools whose schemas the model was shown for its last reply, if that was not all of them."""
    answer: Any = None
    """The text as a value of the `answer_type`, if one was given and the answer is whole."""
    interventions: list[Intervention] = field(default_factory=list)
    """What the guards did in this turn, including every call that they withheld."""
    _paused: Any = field(default=None, repr=False, compare=False)

    @property
    def pending_calls(self) -> list[ToolCall]:
        """The calls that have no result yet."""
        answered = {result.call_id for result in self.tool_results}
        return [call for call in self.tool_calls if call.id not in answered]

    def to_dict(self) -> dict[str, Any]:
        """As JSON data. Its `messages` can be passed back as `history`."""
        return {
            "text": self.text,
            "tool_calls": [asdict(call) for call in self.tool_calls],
            "tool_results": [result.to_dict() for result in self.tool_results],
            "messages": [message.to_dict() for message in self.messages],
            "finish_reason": self.finish_reason,
            "usage": asdict(self.usage),
            "notices": self.notices,
            "interventions": [asdict(intervention) for intervention in self.interventions],
            "shortlist": self.shortlist,
            "answer": jsonable(self.answer),
        }


@dataclass(frozen=True)
class ParsedToolCall:
    """The first call in a text, all its calls, and the prose around them."""

    tool_call: ToolCall | None
    tool_calls: list[ToolCall]
    text: str
