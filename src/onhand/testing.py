"""Test your tools without weights."""

from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

from onhand.errors import ModelError
from onhand.events import CallReady, CallStarted, ReplyEnd, ReplyEvent, ReplyStart
from onhand.formats.parser import Parser, every_form
from onhand.messages import ToolCall, Usage, new_call_id
from onhand.models.base import Request, clip_by_estimate

__all__ = ["ScriptedModel", "call"]

Part = str | ToolCall


def call(name: str, /, **arguments: Any) -> ToolCall:
    return ToolCall(new_call_id(), name, arguments)


class ScriptedModel:
    """Gives the replies that it was handed, in order, whatever it is asked.

    A reply is a call, raw model output (prose, or calls in any form that `parse_tool_call` reads), or a list of
    these. `requests` holds what the model was sent each time.
    """

    name = "scripted"

    def __init__(self, replies: Sequence[Part | Sequence[Part]]) -> None:
        self._replies = deque([replies] if isinstance(replies, str) else replies)
        self.requests: list[Request] = []

    def reply(self, request: Request) -> Generator[ReplyEvent, None, None]:
        self.requests.append(request)
        if not self._replies:
            raise ModelError(f"The script has run out: reply number {len(self.requests)} was asked for.")
        reply = self._replies.popleft()
        yield ReplyStart()
        for part in [reply] if isinstance(reply, str | ToolCall) else reply:
            if isinstance(part, ToolCall):
                fresh = replace(part, id=new_call_id())  # a script may use one call twice
                yield from (CallStarted(fresh.id, fresh.name), CallReady(fresh))
            else:
                parser = Parser(every_form(), request.tools)
                yield from parser.feed(part) + parser.close()
        yield ReplyEnd("cancelled" if request.cancel.is_set() else "stop", Usage())

    def clip(self, text: str, max_tokens: int) -> str:
        return clip_by_estimate(text, max_tokens)
