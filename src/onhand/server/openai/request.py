"""Read a Chat Completions body."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from onhand.errors import RequestError, ToolDefinitionError
from onhand.messages import Message, Schema, ToolDefinition
from onhand.models.base import Request
from onhand.server.errors import ApiError
from onhand.tools.schemas.cost import LARGEST_PATTERNS, size_of_patterns
from onhand.tools.schemas.repairs import repaired, repaired_parameters
from onhand.tools.validation import check_definition, check_schema

MOST_TOOLS = 2048
_LARGEST_PATTERNS_OF_ALL_TOOLS = 10 * LARGEST_PATTERNS
# Options that change the reply and that we cannot honour, with the values that ask for nothing.
_UNSUPPORTED: dict[str, tuple[Any, ...]] = {
    "n": (1,),
    "best_of": (1,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "modalities": (["text"],),
    "audio": (),
    "moderation": (),
    "web_search_options": (),
    "functions": ([],),
    "function_call": ("none",),
    "grammar": ("",),
    "repetition_penalty": (1,),
    "repeat_penalty": (1,),
}


class _Part(BaseModel):
    """Null means unset, and unknown fields are ignored."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {key: it for key, it in given.items() if it is not None} if isinstance(given, dict) else given


class _Function(_Part):
    name: str
    description: str = ""
    parameters: Any = None  # checked with the tool, so that the error can name it
    strict: bool = False
    read_only: bool | None = None


class _Tool(_Part):
    type: Literal["function"] = "function"
    function: _Function


class _Allowed(_Part):
    mode: Literal["auto", "required"]
    tools: list[_Tool]


class _Choice(_Part):
    type: Literal["function", "allowed_tools"] = "function"
    function: _Function | None = None
    allowed_tools: _Allowed | None = None


class _Called(_Part):
    name: str
    arguments: Any = ""


class _Call(_Part):
    id: str = ""
    function: _Called


class _Content(_Part):
    type: Literal["text", "refusal"]
    text: str = ""
    refusal: str = ""


class _Message(_Part):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: list[_Content] = []
    tool_calls: list[_Call] = []
    tool_call_id: str | None = None
    reasoning_content: str = ""
    refusal: str = ""

    @model_validator(mode="before")
    @classmethod
    def _text_as_a_part(cls, given: Any) -> Any:
        is_text = isinstance(given, dict) and isinstance(given.get("content"), str)
        return given | {"content": [{"type": "text", "text": given["content"]}]} if is_text else given


class _AnswerSchema(_Part):
    schema_: Schema = Field(default_factory=dict, alias="schema")
    strict: bool = False


class _Format(_Part):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _AnswerSchema | None = None


class _StreamOptions(_Part):
    include_usage: bool = False


class _TemplateOptions(_Part):
    enable_thinking: bool | None = None


class _Body(_Part):
    model: str | None = None
    messages: list[_Message] = Field(min_length=1)
    tools: list[_Tool] = Field([], max_length=MOST_TOOLS)
    tool_choice: Literal["auto", "none", "required"] | _Choice = "auto"
    parallel_tool_calls: bool = True
    response_format: _Format = Field(default_factory=_Format)
    stop: str | list[str] = Field([])
    seed: int | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    top_k: int | None = Field(None, ge=-1)
    min_p: float | None = Field(None, ge=0, le=1)
    presence_penalty: float = Field(0, ge=-2, le=2)
    frequency_penalty: float = Field(0, ge=-2, le=2)
    logit_bias: dict[Annotated[str, Field(pattern=r"^[0-9]{1,9}$")], Annotated[float, Field(ge=-100, le=100)]] = {}
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    chat_template_kwargs: _TemplateOptions = Field(default_factory=_TemplateOptions)
    shortlist: bool | None = None
    guards: bool | dict[str, bool] = True
    stream: bool = False
    stream_options: _StreamOptions = Field(default_factory=_StreamOptions)


@dataclass(frozen=True)
class Asked:
    model: str | None
    request: Request
    strict_answer: bool
    stream: bool
    include_usage: bool


def read_request(content: bytes, shortlist: bool) -> Asked:
    body = _validated(content)
    tools = _tools(body)
    choice, allowed = _tool_choice(body.tool_choice, tools)
    effort = body.reasoning_effort
    thinking = body.chat_template_kwargs.enable_thinking if effort is None else effort not in ("none", "minimal")
    stop = [body.stop] if isinstance(body.stop, str) else body.stop
    if len(stop) > 16 or any(len(it) > 256 for it in stop):
        raise ApiError(400, "stop may hold at most 16 texts, of up to 256 characters.", param="stop")
    sampling = body.model_dump(
        include={"seed", "temperature", "top_p", "min_p", "presence_penalty", "frequency_penalty"}
    )
    try:
        request = Request(
            [_message(message) for message in body.messages],
            list(tools.values()),
            choice,
            allowed,
            body.parallel_tool_calls,
            shortlist=shortlist if body.shortlist is None else body.shortlist,
            answer_schema=_answer_schema(body.response_format),
            stop=stop,
            top_k=None if body.top_k is None else max(body.top_k, 0),
            logit_bias={int(token): bias for token, bias in body.logit_bias.items()},
            max_total_tokens=body.max_completion_tokens or body.max_tokens,
            max_reasoning_tokens={"low": 512, "medium": 2048}.get(effort or ""),
            drop_old_turns=False,
            may_snapshot=body.response_format.type == "text"
            and all(it.role not in ("system", "developer") for it in body.messages),
            thinking=thinking,
            guards=body.guards,
            **sampling,
        )
    except RequestError as error:
        raise ApiError(400, str(error), param="tool_choice") from error
    strict_answer = bool(body.response_format.json_schema and body.response_format.json_schema.strict)
    return Asked(body.model, request, strict_answer, body.stream, body.stream_options.include_usage)


def _validated(content: bytes) -> _Body:
    try:
        given = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ApiError(400, f"The body is not valid JSON: {error}") from error
    if not isinstance(given, dict):
        raise ApiError(400, "The body must be a JSON object.")
    for option, harmless in _UNSUPPORTED.items():
        if given.get(option) not in (None, *harmless):
            raise ApiError(400, f"This server does not support {option}.", param=option, code="unsupported_parameter")
    try:
        return _Body.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        steps = [it for it in first["loc"] if isinstance(it, int) or (it.isidentifier() and it[0] != "_")]
        param = "".join(f"[{it}]" if isinstance(it, int) else f".{it}" for it in steps)[1:]
        given_text = f", not {first['input'][:40]!r}" if isinstance(first["input"], str) else ""
        message = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        raise ApiError(400, f"Invalid {param}: {message}{given_text}.", param=param) from error


def _message(message: _Message) -> Message:
    calls = [{"id": it.id, "function": dict(it.function)} for it in message.tool_calls if message.role == "assistant"]
    content = "\n".join(part.text or part.refusal for part in message.content)
    return Message.from_dict(dict(message) | {"content": content, "tool_calls": calls})


def _tools(body: _Body) -> dict[str, ToolDefinition]:
    tools: dict[str, ToolDefinition] = {}
    pattern_size = 0
    for index, tool in enumerate(body.tools):
        function = tool.function
        definition = ToolDefinition(function.name, function.description, repaired_parameters(function.parameters))
        try:
            check_definition(definition)
        except ToolDefinitionError as error:
            raise ApiError(400, str(error), param=f"tools[{index}].function") from error
        pattern_size += size_of_patterns(definition.schema)
        if pattern_size > _LARGEST_PATTERNS_OF_ALL_TOOLS:
            message = (
                "With their repeats written out, the patterns of these tools are together over "
                f"the limit of {_LARGEST_PATTERNS_OF_ALL_TOOLS:,}."
            )
            raise ApiError(400, message, param="tools")
        if tools.setdefault(definition.name, definition) != definition:
            raise ApiError(
                400, f"Two different tools are named {definition.name}.", param=f"tools[{index}].function.name"
            )
    return tools


def _tool_choice(
    choice: str | _Choice, tools: dict[str, ToolDefinition]
) -> tuple[str | ToolDefinition, list[str] | None]:
    if isinstance(choice, str):
        return choice, None
    functions = [it.function for it in choice.allowed_tools.tools] if choice.allowed_tools else [choice.function]
    names = [function.name if function else "" for function in functions]
    if unknown := [name for name in names if name not in tools]:
        raise ApiError(400, f"tool_choice names {unknown[0]!r}, which is not among the tools.", param="tool_choice")
    return (choice.allowed_tools.mode, names) if choice.allowed_tools else (tools[names[0]], None)


def _answer_schema(format: _Format) -> Schema | None:
    if format.type != "json_schema":
        return {"type": "object"} if format.type == "json_object" else None
    if format.json_schema is None:
        raise ApiError(400, "response_format of type json_schema needs a json_schema.", param="response_format")
    schema: Schema = repaired(format.json_schema.schema_)
    try:
        check_schema(schema, "response_format")
    except ToolDefinitionError as error:
        raise ApiError(400, str(error), param="response_format") from error
    return schema or {"type": "object"}
