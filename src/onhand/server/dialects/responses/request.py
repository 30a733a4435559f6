"""Read a Responses body."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from onhand.messages import Message, Schema
from onhand.server.dialects import reading
from onhand.server.dialects.endpoint import Asked
from onhand.server.dialects.reading import Function, Part
from onhand.server.dialects.responses.items import messages_of, with_references_resolved
from onhand.server.dialects.responses.response import ResponsesWriter
from onhand.server.dialects.responses.store import Store
from onhand.server.errors import ApiError
from onhand.server.wires import Json

_UNSUPPORTED: reading.Unsupported = {"background": (False,), "conversation": (), "prompt": ()}
_LOGPROBS = "message.output_text.logprobs"
_REPEATED_IN_THE_RESPONSE = {"instructions", "max_output_tokens", "metadata", "parallel_tool_calls", "temperature"}
_REPEATED_IN_THE_RESPONSE |= {"previous_response_id", "reasoning", "store", "tools", "top_p", "truncation"}


def _as_items(given: Any) -> Any:
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


class _Named(Part):
    type: str
    name: str = ""


class _Choice(_Named):
    mode: Literal["auto", "required"] = "auto"
    tools: list[_Named] = []


class _Format(Part):
    type: Literal["text", "json_object", "json_schema"] = "text"
    schema_: Schema = Field(default_factory=dict, alias="schema")
    strict: bool = False


class _Text(Part):
    format: _Format = Field(default_factory=_Format)


class _Reasoning(Part):
    effort: reading.Effort | None = None


class _Body(reading.OwnOptions, reading.Sampling):
    input: Annotated[list[Json], BeforeValidator(_as_items)] = []
    instructions: str | None = None
    previous_response_id: str | None = None
    tools: list[Json] = Field([], max_length=reading.MOST_TOOLS)
    tool_choice: Literal["auto", "none", "required"] | _Choice = "auto"
    parallel_tool_calls: bool = True
    text: _Text = Field(default_factory=_Text)
    reasoning: _Reasoning = Field(default_factory=_Reasoning)
    max_output_tokens: reading.TokenLimit = None
    truncation: Literal["auto", "disabled"] = "disabled"
    include: list[str] = []
    top_logprobs: int = Field(default=0, ge=0, le=reading.MOST_ALTERNATIVES)
    metadata: dict[str, str] = {}
    store: bool = True
    stream: bool = False


def read_request(store: Store, content: bytes) -> Asked:
    body = reading.validated(_Body, content, _UNSUPPORTED)
    earlier = store.conversation(body.previous_response_id) if body.previous_response_id else []
    given = list(with_references_resolved(body.input, store))
    messages = messages_of(earlier, given)
    if body.instructions:
        messages.insert(0, Message("system", body.instructions))
    if not messages:
        raise ApiError(400, "input must hold a message.", param="input")
    request = reading.api_request(
        body,
        messages,
        answer_schema=_answer_schema(body.text.format),
        max_total_tokens=body.max_output_tokens,
        drop_old_turns=body.truncation == "auto",
        logprobs=body.top_logprobs if _LOGPROBS in body.include else None,
        **_tool_options(body) | body.sampling() | reading.reasoning_options(body.reasoning.effort),
    )
    settings = {name: getattr(body, name) for name in _REPEATED_IN_THE_RESPONSE}
    settings["reasoning"] = dict(body.reasoning)
    settings |= body.model_dump(include={"tool_choice", "text"}, by_alias=True, exclude_unset=True)
    keep = partial(store.add, input=earlier + given) if body.store else None
    writer = ResponsesWriter({"tool_choice": "auto"} | settings, keep)
    return Asked(body.model, request, writer, body.stream, body.text.format.strict, body.shortlist)


def _tool_options(body: _Body) -> dict[str, Any]:
    """A tool that is not a function is one that a provider runs, or one with no schema. The model is not offered it."""
    places = {f"tools[{index}]": tool for index, tool in enumerate(body.tools) if tool.get("type") == "function"}
    tools = reading.checked_tools(
        {place: reading.validated_part(Function, tool, place) for place, tool in places.items()}
    )
    options: dict[str, Any] = {"tools": tools, "parallel_tool_calls": body.parallel_tool_calls}
    choice = body.tool_choice
    if isinstance(choice, str):
        return options | {"tool_choice": choice}
    if choice.type == "allowed_tools":
        names = [reading.named_tool(tool.name, tools).name for tool in choice.tools if tool.type == "function"]
        return options | {"tool_choice": choice.mode, "allowed_tools": names}
    return options | {"tool_choice": reading.named_tool(choice.name or choice.type, tools)}


def _answer_schema(format: _Format) -> Schema | None:
    if format.type == "json_schema":
        return reading.checked_schema(format.schema_, "text.format")
    return reading.ANY_OBJECT if format.type == "json_object" else None
