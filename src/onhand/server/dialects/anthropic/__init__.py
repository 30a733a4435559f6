"""Anthropic's Messages."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from onhand.guards import prepared
from onhand.models.base import count_tokens
from onhand.server.dialects.anthropic.request import read_request
from onhand.server.dialects.endpoint import reply_route, request_of
from onhand.server.errors import json_response
from onhand.server.served import Served


def routes(served: Served) -> list[Route]:
    def count(body: bytes) -> int:
        asked = read_request(body)
        model = served.named(asked.model)
        return count_tokens(model, prepared(model, request_of(asked, served)))

    async def counted(request: Request) -> Response:
        with served.place():
            return json_response({"input_tokens": await run_in_threadpool(count, await request.body())})

    return [
        reply_route("/v1/messages", served, read_request),
        Route("/v1/messages/count_tokens", counted, methods=["POST"]),
    ]
