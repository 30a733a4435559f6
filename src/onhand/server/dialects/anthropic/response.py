"""Write a Message, whole or as events."""

import os
from collections.abc import Iterable, Iterator

from onhand.messages import Usage
from onhand.server.dialects.replies import Block, Reply, Step
from onhand.server.wires import Json

_DELTAS = {
    "text": ("text_delta", "text"),
    "reasoning": ("thinking_delta", "thinking"),
    "call": ("input_json_delta", "partial_json"),
}
"""The type of a block's deltas, and the field that has their text."""


class MessagesWriter:
    def __init__(self, prefill: str) -> None:
        self._unseen_prefill = prefill.lstrip()
        """A local model's text begins with it, and the client's must not."""

    def whole(self, reply: Reply, model: str) -> Json:
        content = [_content(block, self._new(block, block.text)) for block in reply.blocks if not block.is_cut_call]
        outcome = {"content": content, "usage": _usage(reply.end.usage)}
        return _begun(model) | outcome | _ending(reply) | reply.own_fields

    def stream(self, reply: Reply, steps: Iterable[Step], model: str) -> Iterator[Json]:
        yield {"type": "message_start", "message": _begun(model)}
        for change, block, text in steps:
            if change == "opened":
                yield {"type": "content_block_start", "index": block.index, "content_block": _content(block, "")}
            elif change == "closed":
                yield {"type": "content_block_stop", "index": block.index}
            elif new_text := self._new(block, text):
                kind, field = _DELTAS[block.kind]
                yield {"type": "content_block_delta", "index": block.index, "delta": {"type": kind, field: new_text}}
        yield {"type": "message_delta", "delta": _ending(reply), "usage": _usage(reply.end.usage)} | reply.own_fields
        yield {"type": "message_stop"}

    def _new(self, block: Block, text: str) -> str:
        prefill = self._unseen_prefill
        if block.kind != "text" or not prefill:
            return text
        is_prefill = text[: len(prefill)] == prefill[: len(text)]
        self._unseen_prefill = prefill[len(text) :] if is_prefill else ""
        return text[len(prefill) :] if is_prefill else text


def _begun(model: str) -> Json:
    identity = {"id": f"msg_{os.urandom(12).hex()}", "type": "message", "role": "assistant", "model": model}
    return identity | {"content": [], "stop_reason": None, "stop_sequence": None, "usage": _usage(Usage())}


def _content(block: Block, text: str) -> Json:
    if block.kind == "text":
        return {"type": "text", "text": text}
    if block.kind == "reasoning":
        return {"type": "thinking", "thinking": text, "signature": ""}
    arguments = block.call.arguments if block.call else {}
    return {"type": "tool_use", "id": block.call_id, "name": block.tool_name, "input": arguments}


def _ending(reply: Reply) -> Json:
    reason = "end_turn"
    if reply.is_cut:
        reason = "max_tokens"
    elif reply.calls:
        reason = "tool_use"
    elif reply.end.stop_text:
        reason = "stop_sequence"
    return {"stop_reason": reason, "stop_sequence": reply.end.stop_text or None}


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.prompt_tokens - usage.cached_tokens,
        "cache_read_input_tokens": usage.cached_tokens,
        "cache_creation_input_tokens": 0,
        "output_tokens": usage.completion_tokens,
    }
