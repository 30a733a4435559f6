"""Records as the page shows them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from onhand.assistant.chat import notices_of
from onhand.store.conversations import Record
from onhand.values import visible

_LONGEST_RENDERED = 100_000


def views(records: Iterable[Record], skip: Iterable[int] = ()) -> Iterator[dict[str, Any]]:
    searches: set[str] = set()
    skipped = set(skip)
    for record in records:
        message = record.message
        searches |= {call.id for call in message.tool_calls if call.name == "web_search"}
        if record.id in skipped:
            continue
        yield record.details | {
            "id": record.id,
            "role": message.role,
            "text": message.content,
            "html": _html(record, searches),
            "reasoning": message.reasoning,
            "calls": [asdict(call) | {"shown": _shown(call.arguments)} for call in message.tool_calls],
            "call_id": message.tool_call_id,
            "notices": notices_of(record),
        }


def _html(record: Record, searches: set[str]) -> str:
    """Empty for a record that is shown as plain text. `searches` holds the ids of the calls to `web_search`."""
    from onhand.server.chat import markdown

    message = record.message
    if len(message.content) >= _LONGEST_RENDERED:
        return ""
    if message.role == "assistant":
        return markdown.answer_html(message.content)
    if message.tool_call_id in searches and record.details.get("success"):
        return markdown.search_results_html(message.content)
    return ""


def _shown(arguments: Any) -> str:
    """Exactly what will run: JavaScript would round a long number, and some characters cannot be seen."""
    return visible(json.dumps(arguments, indent=2, ensure_ascii=False))
