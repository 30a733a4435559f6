"""Read the bodies of `/api/chat` and `/api/generate`."""

from typing import Any, Literal

from pydantic import Field

from onhand.messages import Message, Schema, ToolCall
from onhand.server.dialects import reading
from onhand.server.dialects.endpoint import Asked
from onhand.server.dialects.ollama.response import OllamaWriter
from onhand.server.dialects.reading import FunctionTool, Part
from onhand.server.errors import ApiError

_UNSUPPORTED: reading.Unsupported = {"images": ([],), "suffix": ("",), "template": ("",), "context": ([],)}


class _Options(reading.Sampling):
    num_predict: reading.TokenLimit = None


class _Body(reading.OwnOptions):
    options: _Options = Field(default_factory=_Options)
    format: Literal["", "json"] | Schema = ""
    think: bool | Literal["low", "medium", "high", "max"] | None = None
    logprobs: bool = False
    top_logprobs: int = Field(default=0, ge=0, le=reading.MOST_ALTERNATIVES)
    stream: bool = True


class _Called(Part):
    name: str
    arguments: Any = None


class _Call(Part):
    id: str = ""
    function: _Called


class _Message(Part):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    thinking: str = ""
    images: list[Any] = []
    tool_calls: list[_Call] = []
    tool_call_id: str | None = None


class _ChatBody(_Body):
    messages: list[_Message] = []
    tools: list[FunctionTool] = Field([], max_length=reading.MOST_TOOLS)


class _GenerateBody(_Body):
    prompt: str = ""
    system: str = ""
    raw: bool = False


def read_chat(content: bytes) -> Asked:
    body = reading.validated(_ChatBody, content, _UNSUPPORTED)
    if any(message.images for message in body.messages):
        raise ApiError(400, "This server does not support images.")
    call_ids = {call.id for message in body.messages for call in message.tool_calls}
    messages = [_message(message, call_ids) for message in body.messages]
    return _asked(body, messages, tools=reading.checked_tools(reading.functions_in(body.tools)))


def read_generate(content: bytes) -> Asked:
    body = reading.validated(_GenerateBody, content, _UNSUPPORTED)
    messages = [Message("user", body.prompt)] if body.prompt else []
    if messages and body.system and not body.raw:
        messages.insert(0, Message("system", body.system))
    return _asked(body, messages, is_raw=body.raw)


def _message(message: _Message, call_ids: set[str]) -> Message:
    """Most clients drop ids. A result without a known one answers the first call that has no result."""
    if message.role == "tool":
        call_id = message.tool_call_id if message.tool_call_id in call_ids else None
        return Message("tool", message.content, tool_call_id=call_id)
    if message.role != "assistant":
        return Message(message.role, message.content)
    calls = [ToolCall.from_dict({"id": call.id, "function": dict(call.function)}) for call in message.tool_calls]
    return Message("assistant", message.content, tuple(calls), reasoning=message.thinking)


def _asked(body: _Body, messages: list[Message], **options: Any) -> Asked:
    options |= body.options.sampling()
    if options["seed"] == -1:
        options["seed"] = None
    if isinstance(body.think, str):
        options |= reading.reasoning_options(body.think)
    else:
        options["thinking"] = body.think
    if isinstance(body.format, dict):
        options["answer_schema"] = reading.checked_schema(body.format, "format")
    elif body.format:
        options["answer_schema"] = reading.ANY_OBJECT
    logprobs = body.top_logprobs if body.logprobs else None
    request = reading.api_request(
        body, messages, max_total_tokens=body.options.num_predict, drop_old_turns=True, logprobs=logprobs, **options
    )
    writer = OllamaWriter(isinstance(body, _ChatBody), body.logprobs, only_loads=not messages)
    return Asked(body.model, request, writer, body.stream, shortlist=body.shortlist)
