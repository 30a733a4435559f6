"""From the items of a conversation to its messages."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from onhand.messages import Message, ToolCall
from onhand.server.dialects.reading import OrPlainText, Part, validated_part
from onhand.server.dialects.responses.store import Store
from onhand.server.wires import Json


class _Content(Part):
    type: Literal["text", "input_text", "output_text", "refusal", "reasoning_text", "summary_text"]
    text: str = ""
    refusal: str = ""


_Contents = Annotated[list[_Content], OrPlainText]


class _Message(Part):
    role: Literal["system", "developer", "user", "assistant"]
    content: _Contents = []


class _Call(Part):
    call_id: str
    name: str
    arguments: Any = ""


class _Output(Part):
    call_id: str
    output: _Contents = []


class _Reasoning(Part):
    content: _Contents = []
    summary: _Contents = []


class _Reference(Part):
    id: str


def with_references_resolved(items: list[Json], store: Store) -> Iterator[Json]:
    for index, item in enumerate(items):
        if item.get("type") == "item_reference" or item.keys() == {"id"}:
            place = f"input[{index}]"
            yield store.item(validated_part(_Reference, item, place).id, place)
        else:
            yield item


def messages_of(earlier: list[Json], given: list[Json]) -> list[Message]:
    """One reply is several items, which are joined again. Items of hosted tools are passed over."""
    messages: list[Message] = []
    for index, item in enumerate(earlier + given, start=-len(earlier)):
        message = _message_of(item, f"input[{index}]")
        if message and messages and message.role == messages[-1].role == "assistant":
            messages[-1] = _joined(messages[-1], message)
        elif message:
            messages.append(message)
    return messages


def _message_of(item: Json, place: str) -> Message | None:
    match item.get("type") or "message":
        case "message":
            message = validated_part(_Message, item, place)
            return Message("system" if message.role == "developer" else message.role, _text_of(message.content))
        case "function_call":
            call = validated_part(_Call, item, place)
            return Message("assistant", tool_calls=(ToolCall.from_dict(dict(call, id=call.call_id)),))
        case "function_call_output":
            output = validated_part(_Output, item, place)
            return Message("tool", _text_of(output.output), tool_call_id=output.call_id)
        case "reasoning":
            reasoning = validated_part(_Reasoning, item, place)
            text = _text_of(reasoning.content or reasoning.summary)
            return Message("assistant", reasoning=text) if text else None
    return None


def _text_of(parts: list[_Content]) -> str:
    return "\n".join(part.text or part.refusal for part in parts)


def _joined(first: Message, second: Message) -> Message:
    content = "\n\n".join(filter(None, [first.content, second.content]))
    calls = first.tool_calls + second.tool_calls
    return replace(first, content=content, tool_calls=calls, reasoning=first.reasoning + second.reasoning)
