"""Read a Chat Completions body."""

from typing import Annotated, Any, Literal

from pydantic import Field

from onhand.messages import Message, Schema, ToolCall, ToolDefinition
from onhand.server.dialects import reading
from onhand.server.dialects.chat.response import ChatWriter
from onhand.server.dialects.endpoint import Asked
from onhand.server.dialects.reading import Function, FunctionTool, OrPlainText, Part, TokenLimit
from onhand.server.errors import ApiError

_UNSUPPORTED: reading.Unsupported = {
    "n": (1,),
    "best_of": (1,),
    "modalities": (["text"],),
    "audio": (),
    "moderation": (),
    "web_search_options": (),
    "grammar": ("",),
}


class _Allowed(Part):
    mode: Literal["auto", "required"]
    tools: list[FunctionTool]


class _Choice(Part):
    type: Literal["function", "allowed_tools"] = "function"
    function: Function | None = None
    allowed_tools: _Allowed | None = None


class _Called(Part):
    name: str
    arguments: Any = ""


class _Call(Part):
    id: str = ""
    function: _Called


class _Content(Part):
    type: Literal["text", "refusal"]
    text: str = ""
    refusal: str = ""


class _Message(Part):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[list[_Content], OrPlainText] = []
    tool_calls: list[_Call] = []
    function_call: _Called | None = None
    tool_call_id: str | None = None
    reasoning_content: str = ""
    refusal: str = ""


class _AnswerSchema(Part):
    schema_: Schema = Field(default_factory=dict, alias="schema")
    strict: bool = False


class _Format(Part):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _AnswerSchema | None = None


class StreamOptions(Part):
    include_usage: bool = False


class _TemplateOptions(Part):
    enable_thinking: bool | None = None


class _Body(reading.OwnOptions, reading.Sampling):
    messages: list[_Message] = Field(min_length=1)
    tools: list[FunctionTool] = Field([], max_length=reading.MOST_TOOLS)
    tool_choice: Literal["auto", "none", "required"] | _Choice = "auto"
    parallel_tool_calls: bool = True
    functions: list[Function] = Field([], max_length=reading.MOST_TOOLS)
    function_call: Literal["auto", "none"] | Function = "auto"
    response_format: _Format = Field(default_factory=_Format)
    max_tokens: TokenLimit = None
    max_completion_tokens: TokenLimit = None
    logprobs: bool = False
    top_logprobs: int = Field(default=0, ge=0, le=reading.MOST_ALTERNATIVES)
    reasoning_effort: reading.Effort | None = None
    chat_template_kwargs: _TemplateOptions = Field(default_factory=_TemplateOptions)
    stream: bool = False
    stream_options: StreamOptions = Field(default_factory=StreamOptions)


def read_request(content: bytes) -> Asked:
    body = reading.validated(_Body, content, _UNSUPPORTED)
    uses_functions = bool(body.functions) and not body.tools
    options = _function_options(body) if uses_functions else _tool_options(body)
    options |= body.sampling() | reading.reasoning_options(body.reasoning_effort)
    if body.reasoning_effort is None:
        options["thinking"] = body.chat_template_kwargs.enable_thinking
    request = reading.api_request(
        body,
        list(map(_message, body.messages)),
        answer_schema=_answer_schema(body.response_format),
        max_total_tokens=body.max_completion_tokens or body.max_tokens,
        logprobs=body.top_logprobs if body.logprobs else None,
        **options,
    )
    writer = ChatWriter(body.stream_options.include_usage, body.logprobs, uses_functions)
    is_strict = bool(body.response_format.json_schema and body.response_format.json_schema.strict)
    return Asked(body.model, request, writer, body.stream, is_strict, body.shortlist)


def _message(message: _Message) -> Message:
    content = "\n".join(part.text or part.refusal for part in message.content) or message.refusal
    match message.role:
        case "system" | "developer":
            return Message("system", content)
        case "tool" | "function":
            return Message("tool", content, tool_call_id=message.tool_call_id)
        case "user":
            return Message("user", content)
    calls = [ToolCall.from_dict({"id": call.id, "function": dict(call.function)}) for call in message.tool_calls]
    if message.function_call:
        calls.append(ToolCall.from_dict(dict(message.function_call)))
    return Message("assistant", content, tuple(calls), reasoning=message.reasoning_content)


def _tool_options(body: _Body) -> dict[str, Any]:
    tools = reading.checked_tools(reading.functions_in(body.tools))
    options: dict[str, Any] = {"tools": tools, "parallel_tool_calls": body.parallel_tool_calls}
    choice = body.tool_choice
    if isinstance(choice, str):
        return options | {"tool_choice": choice}
    if choice.allowed_tools:
        names = [reading.named_tool(tool.function.name, tools).name for tool in choice.allowed_tools.tools]
        return options | {"tool_choice": choice.allowed_tools.mode, "allowed_tools": names}
    return options | {"tool_choice": reading.named_tool(choice.function.name if choice.function else "", tools)}


def _function_options(body: _Body) -> dict[str, Any]:
    """The protocol's first form, in which a reply has one call at most."""
    tools = reading.checked_tools({f"functions[{index}]": function for index, function in enumerate(body.functions)})
    choice: str | ToolDefinition
    if isinstance(body.function_call, str):
        choice = body.function_call
    else:
        choice = reading.named_tool(body.function_call.name, tools)
    return {"tools": tools, "tool_choice": choice, "parallel_tool_calls": False}


def _answer_schema(format: _Format) -> Schema | None:
    if format.type != "json_schema":
        return reading.ANY_OBJECT if format.type == "json_object" else None
    if format.json_schema is None:
        raise ApiError(400, "response_format of type json_schema needs a json_schema.", param="response_format")
    return reading.checked_schema(format.json_schema.schema_, "response_format")
