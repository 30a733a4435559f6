"""Store an answer as its events arrive, so that whatever has been done is on record if the process dies."""

import time
from collections.abc import Callable
from dataclasses import replace

from onhand.assistant.endings import ending_of
from onhand.events import CallReady, CallStarted, Done, Event, Notice, ReasoningDelta, Restart, ResultReady, TextDelta
from onhand.messages import Intervention, Message, ToolResult
from onhand.store import conversations
from onhand.store.conversations import Record

_SAVE_SECONDS = 2


class Recorder:
    def __init__(self, conversation: int, result_text: Callable[[ToolResult], str]) -> None:
        self._conversation, self._result_text = conversation, result_text
        self.records: list[Record] = []
        self.calling = ""
        """The tool whose call is being written."""
        self._saved_at = 0.0

    def add(self, event: Event) -> None:
        if isinstance(event, ResultReady):
            result = event.result
            details = {"success": result.success, "denied": result.denied, "duration_ms": round(result.duration_ms, 1)}
            self.records.append(
                Record(Message("tool", self._result_text(result), tool_call_id=result.call_id), details)
            )
            return self._save()
        reply = self._reply()
        message = reply.message
        match event:
            case TextDelta(text):
                reply.message = replace(message, content=message.content + text)
            case ReasoningDelta(text):
                reply.message = replace(message, reasoning=message.reasoning + text)
            case Restart():
                reply.message = Message("assistant")
            case CallStarted(_, name):
                self.calling = name
            case CallReady(call):
                reply.message, self.calling = replace(message, tool_calls=(*message.tool_calls, call)), ""
            case Notice(text):
                reply.details = reply.details | {"notices": [*reply.details.get("notices", ()), text]}
            case Intervention(_, reason, call) if call:
                withheld = {"name": call.name, "arguments": call.arguments, "reason": reason}
                reply.details = reply.details | {"withheld": [*reply.details.get("withheld", ()), withheld]}
            case Intervention(_, reason):
                reply.details = reply.details | {"checks": [*reply.details.get("checks", ()), reason]}
            case Done():
                self.end(ending_of(event.result))
                return self._keep_echoes(event.result.messages)
        if isinstance(event, CallReady) or not reply.id or time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save()
        return None

    def end(self, ending: str, error: str = "") -> None:
        reply, self.calling = self._reply(), ""
        reply.details = reply.details | {"ending": ending} | ({"error": error} if error else {})
        self._save()

    def _keep_echoes(self, messages: list[Message]) -> None:
        """They are no events, so they are taken from the turn's messages."""
        echoes = {_mark(message): message.echo for message in messages}
        for record in self.records:
            if echo := echoes.get(_mark(record.message)):
                record.message = replace(record.message, echo=echo)
                conversations.save(self._conversation, record)

    def _reply(self) -> Record:
        if not self.records or self.records[-1].message.role != "assistant":
            self.records.append(Record(Message("assistant")))
        return self.records[-1]

    def _save(self) -> None:
        conversations.save(self._conversation, self.records[-1])
        self._saved_at = time.monotonic()


def _mark(message: Message) -> tuple[str, ...]:
    """What tells a message from the others of its turn."""
    return message.role, message.content, *(call.id for call in message.tool_calls)
