"""Ollama's API."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from onhand.server.dialects import reading
from onhand.server.dialects.endpoint import reply_route
from onhand.server.dialects.ollama.models import listed, running, shown
from onhand.server.dialects.ollama.request import read_chat, read_generate
from onhand.server.errors import ApiError, json_response
from onhand.server.served import Served

_VERSION = "0.12.11"
"""The Ollama whose API this follows. Clients go by it to tell what they may ask for."""
_CHANGES = ("pull", "push", "create", "copy", "delete")


class _Named(reading.Part):
    model: str = ""
    name: str = ""


def routes(served: Served) -> list[Route]:
    async def show(request: Request) -> Response:
        body = reading.validated(_Named, await request.body(), {})
        return json_response(await run_in_threadpool(shown, served, body.model or body.name))

    def refuse(_: Request) -> Response:
        raise ApiError(403, "A request cannot download, make or delete a model. Use `onhand models` on the server.")

    return [
        reply_route("/api/chat", served, read_chat),
        reply_route("/api/generate", served, read_generate),
        Route("/api/tags", lambda _: json_response({"models": listed(served)})),
        Route("/api/ps", lambda _: json_response({"models": [running(served)]})),
        Route("/api/version", lambda _: json_response({"version": _VERSION})),
        Route("/api/show", show, methods=["POST"]),
        *(Route(f"/api/{change}", refuse, methods=["POST", "DELETE"]) for change in _CHANGES),
    ]
