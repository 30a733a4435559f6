"""What a call's card shows of its result before it is opened."""

import json
import re
import textwrap
from typing import Any

from onhand.messages import ToolCall
from onhand.store.conversations import Record
from onhand.tools.builtin import documents
from onhand.tools.runner import CANCELLED_BEFORE_RUNNING, CANCELLED_WHILE_RUNNING

_LONGEST_GLANCE = 500
_LONGEST_PASSAGE_GLANCE = 90
_WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)


def result_view(record: Record, call: ToolCall | None) -> dict[str, Any]:
    """`call` is the one that the record answers, unless that is on an earlier page."""
    text = record.message.content
    if not record.details.get("success", True):
        reason = text.removeprefix("Error: ")
        return {"outcome": _kind_of_failure(record, reason), "glance": _glance(reason), "sources": []}

    view = {"outcome": "done", "glance": _glance(text), "sources": []}
    if call and call.name == "web_search":
        return view | _search_view(text)
    if call and call.name == "read_url":
        return view | {"sources": _page_source(call)}
    if call and call.name == documents.NAME:
        return view | _passages_view(text)
    return view


def _passages_view(text: str) -> dict[str, Any]:
    try:
        lines = [f"{passage['source']}: {passage['text']}" for passage in json.loads(text)["passages"]]
    except (ValueError, LookupError, TypeError):  # it was cut, or is from a user's own tool of that name
        return {}
    return {"glance": "\n".join(textwrap.shorten(line, _LONGEST_PASSAGE_GLANCE, placeholder="…") for line in lines)}


def _kind_of_failure(record: Record, reason: str) -> str:
    if record.details.get("denied"):
        return "denied"
    if reason in (CANCELLED_BEFORE_RUNNING, CANCELLED_WHILE_RUNNING):
        return "stopped"
    return "failed"


def _glance(text: str) -> str:
    lines = [line for line in text[:_LONGEST_GLANCE].splitlines() if line.strip()]
    ellipsis = "…" if len(text) > _LONGEST_GLANCE else ""
    return "\n".join(lines) + ellipsis


def _search_view(text: str) -> dict[str, Any]:
    from onhand.server.chat import markdown

    links = markdown.search_result_links(text)
    if not links:
        return {}
    sources = [{"title": title, "url": url} for title, url in links]
    return {"glance": "", "sources": sources, "html": markdown.search_results_html(text)}


def _page_source(call: ToolCall) -> list[dict[str, str]]:
    address = str(call.arguments.get("url", "")).strip()
    if not _WEB_ADDRESS.fullmatch(address):
        return []
    return [{"title": address, "url": address}]
