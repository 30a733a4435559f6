"""Write the reply of `/api/chat` or `/api/generate`, whole or in lines."""

import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from onhand.messages import ToolCall
from onhand.server.dialects.logprobs import logprobs_of
from onhand.server.dialects.replies import Reply, Step
from onhand.server.wires import Json


class OllamaWriter:
    def __init__(self, is_chat: bool, includes_logprobs: bool, only_loads: bool) -> None:
        self._is_chat = is_chat
        self._includes_logprobs = includes_logprobs
        self._only_loads = only_loads
        self._started = time.monotonic_ns()
        self._began_writing: int | None = None
        self._calls_sent = 0

    def whole(self, reply: Reply, model: str) -> Json:
        return self._line(model, reply.text, reply.reasoning, reply.calls) | self._ending(reply)

    def stream(self, reply: Reply, steps: Iterable[Step], model: str) -> Iterator[Json]:
        for change, block, text in steps:
            self._began_writing = self._began_writing or time.monotonic_ns()
            if block.kind == "text" and text:
                yield self._line(model, text=text)
            elif block.kind == "reasoning" and text:
                yield self._line(model, thinking=text)
            elif block.call and change == "closed":
                yield self._line(model, calls=[block.call])
        yield self._line(model) | self._ending(reply)

    def _line(self, model: str, text: str = "", thinking: str = "", calls: Sequence[ToolCall] = ()) -> Json:
        line: Json = {"model": model, "created_at": datetime.now(UTC).isoformat(), "done": False}
        reasoning: Json = {"thinking": thinking} if thinking else {}
        if not self._is_chat:
            return line | {"response": text} | reasoning
        message: Json = {"role": "assistant", "content": text} | reasoning
        for call in calls:
            function = {"index": self._calls_sent, "name": call.name, "arguments": call.arguments}
            message.setdefault("tool_calls", []).append({"id": call.id, "function": function})
            self._calls_sent += 1
        return line | {"message": message}

    def _ending(self, reply: Reply) -> Json:
        """Only a stream shows when the prompt was done. Otherwise all the time is put down to writing."""
        if self._only_loads:
            return {"done": True, "done_reason": "load"}
        now, usage = time.monotonic_ns(), reply.end.usage
        began_writing = self._began_writing or self._started
        ending: Json = {
            "done": True,
            "done_reason": "length" if reply.is_cut else "stop",
            "total_duration": now - self._started,
            "load_duration": 0,
            "prompt_eval_count": usage.prompt_tokens,
            "prompt_eval_duration": began_writing - self._started,
            "eval_count": usage.completion_tokens,
            "eval_duration": now - began_writing,
        }
        if self._includes_logprobs:
            ending["logprobs"] = logprobs_of(reply)
        return ending | reply.own_fields
