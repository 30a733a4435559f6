"""Read a Messages body."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from onhand.messages import Message, Schema, ToolCall
from onhand.server.dialects import reading
from onhand.server.dialects.anthropic.response import MessagesWriter
from onhand.server.dialects.endpoint import Asked
from onhand.server.dialects.reading import Function, OrPlainText, Part

_BILLING_LINE = "x-anthropic-billing-header:"
"""Claude Code begins its system text with this, and changes it for each request, which would defeat the cache."""


class _Text(Part):
    type: Literal["text"]
    text: str


_Texts = Annotated[list[_Text], OrPlainText]


class _Block(Part):
    type: Literal["text", "tool_use", "tool_result", "thinking", "redacted_thinking"]
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: _Texts = []
    is_error: bool = False


class _Message(Part):
    role: Literal["user", "assistant", "system"]
    content: Annotated[list[_Block], OrPlainText]


class _Tool(Part):
    type: str = "custom"
    name: str = ""
    description: str = ""
    input_schema: Any = None
    read_only: bool | None = None


class _Choice(Part):
    type: Literal["auto", "any", "tool", "none"] = "auto"
    name: str = ""
    disable_parallel_tool_use: bool = False


class _Thinking(Part):
    type: Literal["enabled", "adaptive", "disabled"] = "disabled"
    budget_tokens: int | None = Field(default=None, ge=0)


class _Format(Part):
    schema_: Schema = Field(alias="schema")


class _OutputConfig(Part):
    format: _Format | None = None


class _Body(reading.OwnOptions, reading.Sampling):
    messages: list[_Message] = Field(min_length=1)
    system: _Texts = []
    tools: list[_Tool] = Field([], max_length=reading.MOST_TOOLS)
    tool_choice: _Choice = Field(default_factory=_Choice)
    thinking: _Thinking = Field(default_factory=_Thinking)
    output_config: _OutputConfig = Field(default_factory=_OutputConfig)
    output_format: _Format | None = None
    max_tokens: reading.TokenLimit = None
    stop_sequences: list[str] = []
    stream: bool = False


def read_request(content: bytes) -> Asked:
    body = reading.validated(_Body, content, {"thread": (), "compaction": ()})
    system = [Message("system", part.text) for part in body.system if not part.text.startswith(_BILLING_LINE)]
    turns = [message for given in body.messages for message in _messages_in(given)]
    # A last message of the assistant's is the start of the reply.
    is_prefilled = len(turns) > 1 and turns[-1].role == "assistant" and not turns[-1].tool_calls
    prefill = turns.pop().content if is_prefilled else ""
    format = body.output_config.format or body.output_format
    request = reading.api_request(
        body,
        system + turns,
        lead=prefill,
        answer_schema=reading.checked_schema(format.schema_, "output_config.format") if format else None,
        max_total_tokens=body.max_tokens,
        thinking=body.thinking.type != "disabled" and not prefill,
        max_reasoning_tokens=body.thinking.budget_tokens,
        **_tool_options(body) | body.sampling() | {"stop": reading.stop_texts(body.stop_sequences)},
    )
    return Asked(body.model, request, MessagesWriter(prefill), body.stream, format is not None, body.shortlist)


def _messages_in(message: _Message) -> Iterator[Message]:
    blocks = message.content
    text = "\n".join(block.text for block in blocks if block.text)
    if message.role == "assistant":
        calls = [ToolCall(block.id, block.name, block.input) for block in blocks if block.type == "tool_use"]
        yield Message("assistant", text, tuple(calls), reasoning="".join(block.thinking for block in blocks))
        return
    results = [block for block in blocks if block.type == "tool_result"]
    for result in results:
        content = "\n".join(part.text for part in result.content)
        if result.is_error and not content.startswith("Error"):
            content = f"Error: {content}"
        yield Message("tool", content, tool_call_id=result.tool_use_id)
    if text or not results:
        yield Message(message.role, text)


def _tool_options(body: _Body) -> dict[str, Any]:
    """A tool with a type of its own is one that Anthropic defines. The model is not offered it."""
    functions = {}
    for index, tool in enumerate(body.tools):
        if tool.type == "custom":
            functions[f"tools[{index}]"] = Function.model_validate(dict(tool, parameters=tool.input_schema))
    tools, choice = reading.checked_tools(functions), body.tool_choice
    options: dict[str, Any] = {"tools": tools, "parallel_tool_calls": not choice.disable_parallel_tool_use}
    if choice.type == "tool":
        return options | {"tool_choice": reading.named_tool(choice.name, tools)}
    return options | {"tool_choice": "required" if choice.type == "any" else choice.type}
