"""Answer one request in any dialect. Calls go back to the client: no tool is ever run here."""

import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator
from contextlib import aclosing, closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Protocol

from starlette.requests import Request as HttpRequest
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from onhand.bridge import drive
from onhand.errors import OnhandError
from onhand.models.base import Request
from onhand.server.dialects.checking import checked_reply
from onhand.server.dialects.replies import Reply, Step
from onhand.server.errors import ApiError, json_response
from onhand.server.served import Served
from onhand.server.streams import send_events
from onhand.server.wires import Json, Wire, wire_of


class Writer(Protocol):
    """Writes one reply in a dialect. `model` is the name to give in it."""

    def whole(self, reply: Reply, model: str) -> Json: ...

    def stream(self, reply: Reply, steps: Iterable[Step], model: str) -> Iterator[Json]:
        """The reply fills as its steps are taken."""


@dataclass(frozen=True)
class Asked:
    model: str | None
    request: Request
    """One with no messages only loads the model."""
    writer: Writer
    stream: bool
    strict_answer: bool = False
    shortlist: bool | None = None


def reply_route(path: str, served: Served, read: Callable[[bytes], Asked]) -> Route:
    return Route(path, _Endpoint(served, read, wire_of(path)), methods=["POST"])


def request_of(asked: Asked, served: Served) -> Request:
    shortlist = served.shortlist if asked.shortlist is None else asked.shortlist
    return replace(asked.request, audience="api", shortlist=shortlist)


@dataclass
class _Whole:
    body: Json


class _Endpoint:
    def __init__(self, served: Served, read: Callable[[bytes], Asked], wire: Wire) -> None:
        self._served = served
        self._read = read
        self._wire = wire

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = await HttpRequest(scope, receive).body()
        with self._served.place():
            async with aclosing(drive(lambda _, cancel: self._answer(body, cancel))) as parts:
                first = await anext(parts)
                if isinstance(first, _Whole):
                    await json_response(first.body)(scope, receive, send)
                else:
                    await send_events(send, self._with_errors(parts), self._wire.framing)

    def _answer(self, body: bytes, cancel: threading.Event) -> Generator[_Whole | Json | None, None, None]:
        """Yields the whole reply, or else None and then a stream's events."""
        asked = self._read(body)
        model = self._served.named(asked.model)
        name = asked.model or self._served.name
        request = replace(request_of(asked, self._served), cancel=cancel)
        reply = Reply()
        if not request.messages:
            yield _Whole(asked.writer.whole(reply, name))
            return
        with closing(checked_reply(model, request, asked.strict_answer)) as events:
            if not asked.stream:
                reply.read_whole(events)
                yield _Whole(asked.writer.whole(reply, name))
                return
            # Nothing is sent until the model has taken the request, so that a refusal can have its status.
            opening = list(islice(events, 1))
            yield None
            yield from asked.writer.stream(reply, reply.read_steps(chain(opening, events)), name)

    async def _with_errors(self, events: AsyncIterator[object]) -> AsyncIterator[object]:
        try:
            async for event in events:
                yield event
        except OnhandError as error:
            yield self._wire.error_event(ApiError.of(error))
