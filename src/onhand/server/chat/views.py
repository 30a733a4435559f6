"""Records as the page shows them. The only markup that the page ever inserts is made here."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cache
from typing import Any

from onhand.assistant.chat import ENDINGS
from onhand.store.conversations import Record
from onhand.values import visible

_LONGEST_RENDERED = 100_000


def _link(renderer: Any, tokens: Any, index: int, options: Any, environment: Any) -> Any:
    link = tokens[index]
    link.attrs |= {"target": "_blank", "rel": "noopener noreferrer", "title": link.attrs["href"]}
    return renderer.renderToken(tokens, index, options, environment)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    # No raw HTML, and no images: fetching one would tell its host whatever the model put in the address.
    markdown: Any = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).disable("image")
    markdown.validateLink = re.compile("https?://|mailto:", re.IGNORECASE).match
    markdown.add_render_rule("link_open", _link)
    for cell in ("th", "td"):  # alignment comes as a style attribute, which the content policy forbids
        markdown.add_render_rule(f"{cell}_open", lambda *_, tag=cell: f"<{tag}>")
    return markdown


def views(records: Iterable[Record], skip: Iterable[int] = ()) -> Iterator[dict[str, Any]]:
    searches, skipped = set(), set(skip)
    for record in records:
        message, details = record.message, record.details
        searches |= {call.id for call in message.tool_calls if call.name == "web_search"}
        if record.id in skipped:
            continue
        is_markdown = message.role == "assistant" or (message.tool_call_id in searches and details.get("success"))
        yield details | {
            "id": record.id,
            "role": message.role,
            "text": message.content,
            "html": _markdown().render(message.content)
            if is_markdown and len(message.content) < _LONGEST_RENDERED
            else "",
            "reasoning": message.reasoning,
            "calls": [asdict(call) | {"shown": _shown(call.arguments)} for call in message.tool_calls],
            "call_id": message.tool_call_id,
            "notices": [*details.get("notices", ()), *filter(None, [ENDINGS.get(details.get("ending", ""))])],
        }


def _shown(arguments: Any) -> str:
    """Exactly what will run: JavaScript would round a long number, and some characters cannot be seen."""
    return visible(json.dumps(arguments, indent=2, ensure_ascii=False))
