"""What the dialects' bodies have in common, and the checks that every request gets."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from onhand.errors import RequestError, ToolDefinitionError
from onhand.messages import Message, Schema, ToolDefinition
from onhand.models.base import Request
from onhand.server.errors import ApiError
from onhand.tools.schemas.cost import LARGEST_PATTERNS, size_of_patterns
from onhand.tools.schemas.repairs import repaired, repaired_parameters
from onhand.tools.validation import check_definition, check_schema

MOST_TOOLS = 2048
MOST_ALTERNATIVES = 20
_LARGEST_PATTERNS_OF_ALL_TOOLS = 10 * LARGEST_PATTERNS
_MOST_STOP_TEXTS = 16
_LONGEST_STOP_TEXT = 256
_REASONING_TOKENS = {"low": 512, "medium": 2048}
ANY_OBJECT: Schema = {"type": "object"}

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
TokenLimit = Annotated[
    Annotated[int, Field(ge=1)] | None,
    BeforeValidator(lambda given: None if given in (-1, -2) else given),
]
"""llama.cpp's clients and Ollama's write "no limit" as a negative number."""
Unsupported = Mapping[str, tuple[Any, ...]]
"""Options that change the reply and that we cannot honour, with the values that ask for nothing."""


class Part(BaseModel):
    """Null means unset, and unknown fields are ignored."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


Body = TypeVar("Body", bound=Part)


def _in_a_text_part(given: Any) -> Any:
    return [{"type": "text", "text": given}] if isinstance(given, str) else given


OrPlainText = BeforeValidator(_in_a_text_part)
"""For a list of parts that may be given as one string."""


class Function(Part):
    name: str
    description: str = ""
    parameters: Any = None  # checked with the tool, so that the error can name it
    read_only: bool | None = None


class FunctionTool(Part):
    type: Literal["function"] = "function"
    function: Function


class OwnOptions(Part):
    """The fields that onhand adds to every dialect."""

    model: str | None = None
    shortlist: bool | None = None
    guards: bool | dict[str, bool] = True


class Sampling(Part):
    stop: str | list[str] = []
    seed: int | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    top_k: int | None = Field(default=None, ge=-1)
    min_p: float | None = Field(default=None, ge=0, le=1)
    presence_penalty: float = Field(default=0, ge=-2, le=2)
    frequency_penalty: float = Field(default=0, ge=-2, le=2)
    repeat_penalty: float = Field(default=1, ge=0, le=10)
    repetition_penalty: float | None = Field(default=None, ge=0, le=10)
    logit_bias: dict[Annotated[str, Field(pattern=r"^[0-9]{1,9}$")], Annotated[float, Field(ge=-100, le=100)]] = {}

    def sampling(self) -> dict[str, Any]:
        """As a request's options."""
        as_they_are = {"seed", "temperature", "top_p", "min_p", "presence_penalty", "frequency_penalty"}
        return self.model_dump(include=as_they_are) | {
            "stop": stop_texts(self.stop),
            "top_k": None if self.top_k is None else max(self.top_k, 0),
            "repetition_penalty": self.repetition_penalty or self.repeat_penalty or 1,
            "logit_bias": {int(token): bias for token, bias in self.logit_bias.items()},
        }


def validated(form: type[Body], content: bytes, unsupported: Unsupported) -> Body:
    try:
        given = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ApiError(400, f"The body is not valid JSON: {error}") from error
    if not isinstance(given, dict):
        raise ApiError(400, "The body must be a JSON object.")
    for option, harmless in unsupported.items():
        if given.get(option) not in (None, *harmless):
            raise ApiError(400, f"This server does not support {option}.", param=option, code="unsupported_parameter")
    return validated_part(form, given)


def validated_part(form: type[Body], given: Any, place: str = "") -> Body:
    try:
        return form.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        param = (place + "".join(map(_step_of_path, first["loc"]))).removeprefix(".")
        given_text = f", not {first['input'][:40]!r}" if isinstance(first["input"], str) else ""
        message = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        raise ApiError(400, f"Invalid {param}: {message}{given_text}.", param=param) from error


def _step_of_path(step: int | str) -> str:
    """Pydantic also lists which member of a union it tried, and that is no part of the body."""
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if step.isidentifier() and step[0].islower() else ""


def stop_texts(given: str | list[str]) -> list[str]:
    texts = [given] if isinstance(given, str) else given
    if len(texts) > _MOST_STOP_TEXTS or any(len(text) > _LONGEST_STOP_TEXT for text in texts):
        message = f"stop may hold at most {_MOST_STOP_TEXTS} texts, of up to {_LONGEST_STOP_TEXT} characters."
        raise ApiError(400, message, param="stop")
    return texts


def reasoning_options(effort: Effort | None) -> dict[str, Any]:
    thinking = None if effort is None else effort not in ("none", "minimal")
    return {"thinking": thinking, "max_reasoning_tokens": _REASONING_TOKENS.get(effort or "")}


def checked_tools(functions: Mapping[str, Function]) -> list[ToolDefinition]:
    """`functions` are by their places in the body."""
    tools: dict[str, ToolDefinition] = {}
    pattern_size = 0
    for place, function in functions.items():
        parameters = repaired_parameters(function.parameters)
        definition = ToolDefinition(function.name, function.description, parameters, function.read_only)
        try:
            check_definition(definition)
        except ToolDefinitionError as error:
            raise ApiError(400, str(error), param=place) from error
        pattern_size += size_of_patterns(definition.schema)
        if pattern_size > _LARGEST_PATTERNS_OF_ALL_TOOLS:
            message = (
                "With their repeats written out, the patterns of these tools are together over "
                f"the limit of {_LARGEST_PATTERNS_OF_ALL_TOOLS:,}."
            )
            raise ApiError(400, message, param="tools")
        if tools.setdefault(definition.name, definition) != definition:
            raise ApiError(400, f"Two different tools are named {definition.name}.", param=f"{place}.name")
    return list(tools.values())


def functions_in(tools: Sequence[FunctionTool]) -> dict[str, Function]:
    return {f"tools[{index}].function": tool.function for index, tool in enumerate(tools)}


def named_tool(name: str, tools: Sequence[ToolDefinition]) -> ToolDefinition:
    for tool in tools:
        if tool.name == name:
            return tool
    message = f"tool_choice names {name[:128]!r}, which is not among the functions that the client offers."
    raise ApiError(400, message, param="tool_choice")


def checked_schema(given: Schema, place: str) -> Schema:
    schema: Schema = repaired(given)
    try:
        check_schema(schema, place)
    except ToolDefinitionError as error:
        raise ApiError(400, str(error), param=place) from error
    return schema or ANY_OBJECT


def api_request(body: OwnOptions, messages: Sequence[Message], **options: Any) -> Request:
    """A client's system text or schema may hold something of its conversation, so neither is cached on disk."""
    is_private = options.get("answer_schema") is not None or any(message.role == "system" for message in messages)
    defaults: dict[str, Any] = {"guards": body.guards, "drop_old_turns": False, "may_snapshot": not is_private}
    try:
        return Request(messages, **defaults | options)
    except RequestError as error:
        raise ApiError(400, str(error), param="tool_choice") from error
