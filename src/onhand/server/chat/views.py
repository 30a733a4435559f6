"""Records as the page shows them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from onhand.assistant.chat import notices_of
from onhand.messages import Message, ToolCall
from onhand.server.chat.cards import result_view
from onhand.store.conversations import Record
from onhand.values import visible

_LONGEST_RENDERED = 100_000


def views(records: Iterable[Record], skip: Iterable[int] = ()) -> Iterator[dict[str, Any]]:
    calls: dict[str | None, ToolCall] = {}
    skipped = set(skip)
    for record in records:
        message = record.message
        for call in message.tool_calls:
            calls[call.id] = call
        if record.id in skipped:
            continue
        view = record.details | {
            "id": record.id,
            "role": message.role,
            "text": message.content,
            "html": _html(message),
            "reasoning": message.reasoning,
            "calls": [_call_view(asdict(call)) for call in message.tool_calls],
            "withheld": [_call_view(call) for call in record.details.get("withheld", ())],
            "call_id": message.tool_call_id,
            "notices": notices_of(record),
        }
        if message.role == "tool":
            view |= result_view(record, calls.get(message.tool_call_id))
        yield view


def _html(message: Message) -> str:
    """Empty for a message that is shown as plain text."""
    from onhand.server.chat import markdown

    if message.role != "assistant" or len(message.content) >= _LONGEST_RENDERED:
        return ""
    return markdown.answer_html(message.content)


def _call_view(call: dict[str, Any]) -> dict[str, Any]:
    """`shown` is exactly what will run: JavaScript would round a long number, and some characters cannot be seen."""
    return call | {"shown": visible(json.dumps(call["arguments"], indent=2, ensure_ascii=False))}
