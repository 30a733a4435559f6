"""Write a reply's events as a Chat Completion, whole or in chunks."""

import os
import time
from collections.abc import Iterable, Iterator
from typing import Any

from onhand.errors import ModelError
from onhand.events import (
    ArgumentsDelta,
    CallReady,
    CallStarted,
    Notice,
    ReasoningDelta,
    ReplyEnd,
    ReplyEvent,
    ReplyStart,
    Restart,
    TextDelta,
)
from onhand.messages import Intervention, Usage

Json = dict[str, Any]


def _envelope(kind: str, model: str) -> Json:
    return {"id": f"chatcmpl-{os.urandom(12).hex()}", "object": kind, "created": int(time.time()), "model": model}


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _own_fields(events: Iterable[ReplyEvent]) -> Json:
    """What onhand reports beyond OpenAI's protocol. A field with nothing to say is left out."""
    fields: Json = {}
    for event in events:
        match event:
            case Notice(text):
                fields.setdefault("notices", []).append(text)
            case Intervention(guard, reason, call):
                entry = {"guard": guard, "reason": reason, "withheld_call": call and call.to_dict()}
                fields.setdefault("interventions", []).append(entry)
            case ReplyEnd() if event.shortlist is not None:
                fields["shortlist"] = event.shortlist
    return fields


def _choice(end: ReplyEnd | None, called: bool = False, **content: Json) -> list[Json]:
    reason = end and ("length" if end.finish_reason == "length" else "tool_calls" if called else "stop")
    return [{"index": 0, **content, "logprobs": None, "finish_reason": reason}]


def completion(events: Iterable[ReplyEvent], model: str) -> Json:
    events = list(events)
    kept: list[ReplyEvent] = []
    for event in events:
        if isinstance(event, Restart):
            kept.clear()
        kept.append(event)
    text = "".join(it.text for it in kept if isinstance(it, TextDelta))
    reasoning = "".join(it.text for it in kept if isinstance(it, ReasoningDelta))
    calls = [it.call.to_dict() for it in kept if isinstance(it, CallReady)]
    [end] = (it for it in kept if isinstance(it, ReplyEnd))
    message: Json = {"role": "assistant", "content": None if calls and not text else text, "refusal": None}
    message |= {key: value for key, value in (("tool_calls", calls), ("reasoning_content", reasoning)) if value}
    choices = _choice(end, bool(calls), message=message)
    return _envelope("chat.completion", model) | {"choices": choices, "usage": _usage(end.usage)} | _own_fields(events)


def chunks(events: Iterable[ReplyEvent], model: str, include_usage: bool) -> Iterator[Json]:
    envelope = _envelope("chat.completion.chunk", model) | ({"usage": None} if include_usage else {})
    indexes: dict[str, int] = {}
    reports: list[ReplyEvent] = []
    for event in events:
        delta: Json
        match event:
            case ReplyStart():
                delta = {"role": "assistant", "content": ""}
            case TextDelta(text):
                delta = {"content": text}
            case ReasoningDelta(text):
                delta = {"reasoning_content": text}
            case CallStarted(id, name):
                indexes[id] = len(indexes)
                function = {"name": name, "arguments": ""}
                delta = {"tool_calls": [{"index": indexes[id], "id": id, "type": "function", "function": function}]}
            case ArgumentsDelta(id, text):
                delta = {"tool_calls": [{"index": indexes[id], "function": {"arguments": text}}]}
            case Restart():
                raise ModelError("The model behind this server took back text that was already sent. Try again.")
            case ReplyEnd():
                yield envelope | {"choices": _choice(event, bool(indexes), delta={})} | _own_fields([*reports, event])
                if include_usage:
                    yield envelope | {"choices": [], "usage": _usage(event.usage)}
                continue
            case _:
                reports.append(event)
                continue
        yield envelope | {"choices": _choice(None, delta=delta)}
