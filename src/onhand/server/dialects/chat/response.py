"""Write a Chat Completion, whole or in chunks."""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from onhand.messages import Usage
from onhand.server.dialects.logprobs import logprobs_of
from onhand.server.dialects.replies import Reply, Step
from onhand.server.wires import Json


def envelope_of(id_prefix: str, kind: str, model: str) -> Json:
    return {"id": f"{id_prefix}-{os.urandom(12).hex()}", "object": kind, "created": int(time.time()), "model": model}


def usage_of(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


@dataclass(frozen=True)
class ChatWriter:
    includes_usage: bool
    includes_logprobs: bool
    uses_functions: bool

    def whole(self, reply: Reply, model: str) -> Json:
        calls = [call.to_dict() for call in reply.calls]
        content = None if calls and not reply.text else reply.text
        message: Json = {"role": "assistant", "content": content, "refusal": None}
        if calls and self.uses_functions:
            message["function_call"] = calls[0]["function"]
        elif calls:
            message["tool_calls"] = calls
        if reply.reasoning:
            message["reasoning_content"] = reply.reasoning
        choices = [self._last_choice(reply) | {"message": message}]
        outcome = {"choices": choices, "usage": usage_of(reply.end.usage)}
        return envelope_of("chatcmpl", "chat.completion", model) | outcome | reply.own_fields

    def stream(self, reply: Reply, steps: Iterable[Step], model: str) -> Iterator[Json]:
        envelope = envelope_of("chatcmpl", "chat.completion.chunk", model)
        if self.includes_usage:
            envelope["usage"] = None

        def chunk(delta: Json) -> Json:
            return envelope | {"choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": None}]}

        yield chunk({"role": "assistant", "content": ""})
        for step in steps:
            if delta := self._delta(step, call_index=len(reply.calls)):
                yield chunk(delta)
        yield envelope | {"choices": [self._last_choice(reply) | {"delta": {}}]} | reply.own_fields
        if self.includes_usage:
            yield envelope | {"choices": [], "usage": usage_of(reply.end.usage)}

    def _delta(self, step: Step, call_index: int) -> Json | None:
        block = step.block
        if block.kind != "call":
            field = "content" if block.kind == "text" else "reasoning_content"
            return {field: step.text} if step.change == "grew" else None
        if step.change == "closed":
            return None
        call: Json = {"index": call_index, "function": {"arguments": step.text}}
        if step.change == "opened":
            call |= {"id": block.call_id, "type": "function", "function": {"name": block.tool_name, "arguments": ""}}
        return {"function_call": call["function"]} if self.uses_functions else {"tool_calls": [call]}

    def _last_choice(self, reply: Reply) -> Json:
        reason = "stop"
        if reply.is_cut:
            reason = "length"
        elif reply.calls:
            reason = "function_call" if self.uses_functions else "tool_calls"
        logprobs = {"content": logprobs_of(reply), "refusal": None} if self.includes_logprobs else None
        return {"index": 0, "logprobs": logprobs, "finish_reason": reason}
