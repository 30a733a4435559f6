"""What an endpoint sends beside a reply and wants back: its reasoning, and fields that only it can read."""

import hashlib
from collections import defaultdict
from dataclasses import replace
from typing import Any

from onhand.messages import Echo, Message

Json = dict[str, Any]

_REASONING_FIELDS = ("reasoning_content", "reasoning")
_DETAILS = "reasoning_details"
_STREAMED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}
"""The kinds of OpenRouter's details that come in pieces, and the field that is cut up."""
_EXTRA = "extra_content"
"""Gemini keeps its thought signatures here."""
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini takes for a call that it did not write."""


def origin_of(base_url: str, model: str) -> str:
    """It is stored with conversations, so it does not spell the address out."""
    return hashlib.sha256(f"{base_url} {model}".encode()).hexdigest()[:16]


class EchoCollector:
    """For one reply."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._reasoning: dict[str, list[str]] = defaultdict(list)
        self._fields: Json = {}

    def add(self, delta: Json) -> str:
        """Returns the text of any reasoning in it."""
        for detail in delta.get(_DETAILS) or ():
            self._add_detail(detail)
        if delta.get(_EXTRA):
            self._fields[_EXTRA] = delta[_EXTRA]
        texts = {field: delta[field] for field in _REASONING_FIELDS if isinstance(delta.get(field), str)}
        for field, text in texts.items():
            self._reasoning[field].append(text)
        return next(filter(None, texts.values()), "")

    def echo(self, call_fields: dict[str, Json]) -> Echo | None:
        fields = self._fields | {field: "".join(parts) for field, parts in self._reasoning.items()}
        call_fields = {id: extras for id, extras in call_fields.items() if extras}
        return Echo(self._origin, fields, call_fields) if fields or call_fields else None

    def _add_detail(self, detail: Json) -> None:
        details = self._fields.setdefault(_DETAILS, [])
        field = _STREAMED_DETAILS.get(detail.get("type", ""))
        last = details[-1] if details else {}
        if field and all(last.get(key) == detail.get(key) for key in ("type", "index")):
            text = (last.get(field) or "") + (detail.get(field) or "")
            last |= {key: value for key, value in detail.items() if value} | {field: text}
        else:
            details.append(dict(detail))


def extras_of(call_piece: Json) -> Json:
    return {_EXTRA: call_piece[_EXTRA]} if call_piece.get(_EXTRA) else {}


def as_sent(message: Message, origin: str, signs_calls: bool) -> Json:
    """With what came from this endpoint and model, and with no other's reasoning."""
    sent = replace(message, reasoning="", echo=None).to_dict()
    calls = sent.get("tool_calls", [])
    if message.echo and message.echo.origin == origin:
        sent |= message.echo.fields
        for call in calls:
            call |= message.echo.call_fields.get(call["id"], {})
    if signs_calls and calls:
        calls[0].setdefault(_EXTRA, _NO_SIGNATURE)
    return sent
