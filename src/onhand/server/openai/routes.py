"""`/v1/chat/completions` and `/v1/models`. Calls go back to the client: no tool is ever run here."""

import threading
from collections.abc import AsyncIterator, Generator
from contextlib import aclosing, closing
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from onhand.bridge import drive
from onhand.errors import OnhandError
from onhand.server.checking import checked_reply
from onhand.server.errors import ApiError, json_response
from onhand.server.openai.request import read_request
from onhand.server.openai.response import Json, chunks, completion
from onhand.server.served import Served
from onhand.server.sse import send_events


class _Completions:
    def __init__(self, served: Served) -> None:
        self._served = served

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = await Request(scope, receive).body()
        with self._served.place():
            async with aclosing(drive(lambda _, cancel: self._answer(body, cancel))) as parts:
                # Nothing is sent until the request is known to be good, so that a refusal can have its status.
                first = await anext(parts)
                if first["object"] == "chat.completion":
                    await json_response(first)(scope, receive, send)
                else:
                    await send_events(send, _with_errors(first, parts), last="[DONE]")

    def _answer(self, body: bytes, cancel: threading.Event) -> Generator[Json, None, None]:
        asked = read_request(body, self._served.shortlist)
        model, name = self._served.named(asked.model), asked.model or self._served.name
        request = replace(asked.request, cancel=cancel, audience="api")
        with closing(checked_reply(model, request, asked.strict_answer)) as events:
            yield from chunks(events, name, asked.include_usage) if asked.stream else [completion(events, name)]


async def _with_errors(first: Json, rest: AsyncIterator[Json]) -> AsyncIterator[Json]:
    yield first
    try:
        async for chunk in rest:
            yield chunk
    except OnhandError as error:
        yield ApiError.of(error).body


def routes(served: Served) -> list[Route]:
    def described(name: str) -> Json:
        return {"id": name, "object": "model", "created": 0, "owned_by": "onhand"}

    def list_models(_: Request) -> Response:
        return json_response({"object": "list", "data": list(map(described, served.names()))})

    def get_model(request: Request) -> Response:
        if (name := request.path_params["name"]) not in (*served.names(), "default"):
            raise ApiError(404, "No such model is installed.", param="model", code="model_not_found")
        return json_response(described(name))

    return [
        Route("/v1/chat/completions", _Completions(served), methods=["POST"]),
        Route("/v1/models", list_models),
        Route("/v1/models/{name:path}", get_model),
    ]
