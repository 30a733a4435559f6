"""Write a Response, whole or as typed events."""

import os
import time
from collections.abc import Callable, Iterable, Iterator

from onhand.messages import Usage
from onhand.server.dialects.logprobs import logprobs_of
from onhand.server.dialects.replies import Block, Reply, Step
from onhand.server.wires import Json

_ID_PREFIXES = {"reasoning": "rs", "text": "msg", "call": "fc"}
_EVENT_NAMES = {"reasoning": "reasoning_text", "text": "output_text", "call": "function_call_arguments"}


class ResponsesWriter:
    def __init__(self, settings: Json, keep: Callable[..., None] | None) -> None:
        """`settings` are repeated from the request. `keep` is given the finished response's `id` and `output`."""
        self._settings = settings
        self._keep = keep
        self._key = os.urandom(16).hex()
        self._created = int(time.time())

    def whole(self, reply: Reply, model: str) -> Json:
        output = [
            self._item(block, _part(block, logprobs_of(reply))) for block in reply.blocks if not block.is_cut_call
        ]
        response = self._begun(model) | {"status": "completed", "output": output, "usage": _usage(reply.end.usage)}
        if reply.is_cut:
            response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        if self._keep:
            self._keep(id=response["id"], output=output)
        return response | reply.own_fields

    def stream(self, reply: Reply, steps: Iterable[Step], model: str) -> Iterator[Json]:
        for number, (name, fields) in enumerate(self._events(reply, steps, model)):
            yield {"type": f"response.{name}", "sequence_number": number} | fields

    def _events(self, reply: Reply, steps: Iterable[Step], model: str) -> Iterator[tuple[str, Json]]:
        yield "created", {"response": self._begun(model)}
        yield "in_progress", {"response": self._begun(model)}
        for step in steps:
            yield from self._events_of(step)
        response = self.whole(reply, model)
        yield response["status"], {"response": response}

    def _events_of(self, step: Step) -> Iterator[tuple[str, Json]]:
        block, name = step.block, _EVENT_NAMES[step.block.kind]
        is_call = block.kind == "call"
        place: Json = {"item_id": self._id_of(block), "output_index": block.index}
        if not is_call:
            place["content_index"] = 0
        odds: Json = {"logprobs": []} if block.kind == "text" else {}
        if step.change == "grew":
            yield f"{name}.delta", place | odds | {"delta": step.text}
        elif step.change == "opened":
            empty = Block(block.kind, block.index, block.call_id, block.tool_name)
            item = self._item(empty, None) | {"status": "in_progress"}
            yield "output_item.added", {"output_index": block.index, "item": item}
            if not is_call:
                yield "content_part.added", place | {"part": _part(empty, [])}
        else:
            if is_call:
                yield f"{name}.done", place | {"name": block.tool_name, "arguments": block.text}
            else:
                yield f"{name}.done", place | odds | {"text": block.text}
                yield "content_part.done", place | {"part": _part(block, [])}
            yield "output_item.done", {"output_index": block.index, "item": self._item(block, _part(block, []))}

    def _begun(self, model: str) -> Json:
        identity = {"id": f"resp_{self._key}", "object": "response", "created_at": self._created, "model": model}
        nothing_yet: Json = {"output": [], "usage": None, "error": None, "incomplete_details": None}
        return identity | {"status": "in_progress"} | nothing_yet | self._settings

    def _id_of(self, block: Block) -> str:
        return f"{_ID_PREFIXES[block.kind]}_{self._key}{block.index}"

    def _item(self, block: Block, part: Json | None) -> Json:
        item: Json = {"id": self._id_of(block), "status": "incomplete" if block.is_cut_call else "completed"}
        if block.kind == "call":
            call = {"call_id": block.call_id, "name": block.tool_name, "arguments": block.text}
            return item | {"type": "function_call"} | call
        content = [part] if part else []
        if block.kind == "reasoning":
            return item | {"type": "reasoning", "summary": [], "content": content}
        return item | {"type": "message", "role": "assistant", "content": content}


def _part(block: Block, logprobs: list[Json]) -> Json:
    if block.kind == "reasoning":
        return {"type": "reasoning_text", "text": block.text}
    return {"type": "output_text", "text": block.text, "annotations": [], "logprobs": logprobs}


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.prompt_tokens,
        "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": usage.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
    }
