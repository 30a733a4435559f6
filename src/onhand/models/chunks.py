"""The client's side of the Chat Completions protocol: a request's body, and the events in the chunks that answer it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from onhand.events import CallReady, CallStarted, ParseEvent, ReasoningDelta, ReplyEnd, ReplyEvent, Restart, TextDelta
from onhand.formats.cursor import Mismatch
from onhand.formats.families import REASONINGS
from onhand.formats.layout import as_arguments
from onhand.formats.parser import Forms, Parser, every_form
from onhand.messages import Message, ToolCall, ToolDefinition, Usage, new_call_id
from onhand.models.base import Request
from onhand.models.echoes import EchoCollector, as_sent, extras_of
from onhand.models.history import in_order


def body_of(request: Request, model: str, origin: str, signs_calls: bool) -> dict[str, Any]:
    """Only what differs from the protocol's defaults is sent, since endpoints refuse what they do not know."""
    in_their_order = in_order([*request.messages, Message("system", request.aside)])
    messages = [as_sent(message, origin, signs_calls) for message in in_their_order]
    schema = request.answer_schema
    optional = {
        "max_tokens": request.max_total_tokens or request.max_tokens,
        "stop": list(request.stop),
        "top_k": request.top_k,
        "presence_penalty": request.presence_penalty,
        "frequency_penalty": request.frequency_penalty,
        "repetition_penalty": request.repetition_penalty != 1 and request.repetition_penalty,
        "logit_bias": dict(request.logit_bias),
        "response_format": schema and {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
    }
    body: dict[str, Any] = {key: value for key, value in optional.items() if value}
    body |= {} if request.seed is None else {"seed": request.seed}
    body |= {} if request.top_p in (None, 1) else {"top_p": request.top_p}
    if request.tools:
        choice = request.tool_choice
        body["tools"] = [tool.to_dict() for tool in request.callable_tools or request.tools]
        if isinstance(choice, ToolDefinition):
            body["tool_choice"] = {"type": "function", "function": {"name": choice.name}}
        elif choice != "auto":
            body["tool_choice"] = choice
        body |= {} if request.parallel_tool_calls else {"parallel_tool_calls": False}
    streaming = {"stream": True, "stream_options": {"include_usage": True}}
    return {"model": model, "messages": messages, "temperature": request.prose_temperature} | body | streaming


@dataclass
class _Partial:
    id: str
    name: str
    arguments: list[Any]
    extras: dict[str, Any] = field(default_factory=dict)


class ChunkReader:
    """Reads one attempt at a reply. Calls are held until it is whole, so a retry can never run a tool twice."""

    def __init__(self, request: Request, origin: str) -> None:
        self._request = request
        self._echoes = EchoCollector(origin)
        may_call = bool(request.callable_tools)
        self._parser = Parser(every_form() if may_call else Forms([], REASONINGS), request.tools)
        self._in_text: list[ToolCall] = []
        self._partials: list[_Partial] = []
        self._by_index: dict[Any, _Partial] = {}
        self._usage = Usage()
        self.has_text = False
        self.began_call = False
        self.finish_reason: str | None = None

    def read(self, chunk: dict[str, Any]) -> Iterator[ParseEvent]:
        if usage := chunk.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            self._usage = Usage(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0, cached or 0)
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or choice.get("message") or {}
            if reasoning := self._echoes.add(delta):
                yield ReasoningDelta(reasoning)
            yield from self._without_calls(self._parser.feed(delta.get("content") or delta.get("refusal") or ""))
            for piece in delta.get("tool_calls") or ():
                self._add(piece)
            self.finish_reason = choice.get("finish_reason") or self.finish_reason

    def _without_calls(self, events: list[ParseEvent]) -> Iterator[ParseEvent]:
        for event in events:
            if isinstance(event, CallReady):
                self._in_text.append(event.call)
                self.began_call = True
            elif not isinstance(event, CallStarted):
                self.has_text |= isinstance(event, TextDelta)
                self._in_text = [] if isinstance(event, Restart) else self._in_text
                yield event

    def _add(self, piece: dict[str, Any]) -> None:
        function, id = piece.get("function") or {}, piece.get("id")
        self.began_call = True
        partial = self._by_index.get(piece.get("index"))
        # Some endpoints give every call the same index, or none.
        if partial is None or (
            function.get("name") and partial.name and ((id and id != partial.id) or "index" not in piece)
        ):
            partial = self._by_index[piece.get("index")] = _Partial(id or "", "", [])
            self._partials.append(partial)
        partial.name = partial.name or function.get("name") or ""
        partial.extras |= extras_of(piece)
        partial.arguments.append(function.get("arguments") or "")

    def close(self) -> list[ReplyEvent]:
        events: list[ReplyEvent] = [*self._without_calls(self._parser.close())]
        used = {call.id for message in self._request.messages for call in message.tool_calls}
        call_fields = {}
        for partial in self._partials:
            id = partial.id if partial.id and partial.id not in used else new_call_id()
            used.add(id)
            call_fields[id] = partial.extras
            events.append(CallStarted(id, partial.name))
            pieces = partial.arguments
            written: Any = pieces[-1] if isinstance(pieces[-1], dict) else "".join(pieces)
            maybe_cut = self.finish_reason == "length" and partial is self._partials[-1]
            try:
                arguments = as_arguments(written if written or not maybe_cut else "{")
            except Mismatch:
                if maybe_cut:
                    break
                arguments = written  # fails validation, which the model then sees
            events.append(CallReady(ToolCall(id, partial.name, arguments)))
        for call in () if self._partials else self._in_text:
            events += [CallStarted(call.id, call.name), CallReady(call)]
        echo = self._echoes.echo(call_fields)
        return [*events, ReplyEnd("length" if self.finish_reason == "length" else "stop", self._usage, echo=echo)]
