"""Put the routes together behind the guard, and listen."""

import asyncio
import logging
import socket
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from onhand.errors import OnhandError
from onhand.server import dialects
from onhand.server.access import Access, is_loopback
from onhand.server.chat import ChatApp
from onhand.server.errors import ApiError, json_response
from onhand.server.guard import Guard
from onhand.server.served import Served
from onhand.server.wires import wire_of


def create_app(served: Served, access: Access | None = None, chat: ChatApp | None = None) -> ASGIApp:
    async def health(_: Request) -> Response:
        return json_response({"status": "ok"})

    async def refuse(request: Request, error: Any) -> Response:
        if isinstance(error, HTTPException):
            error = ApiError(error.status_code, f"{error.detail}: {request.method} {request.url.path[:200]}")
        return wire_of(request.url.path).refusal(ApiError.of(error))

    routes = [Route("/health", health), *dialects.routes(served), *(chat.routes() if chat else ())]
    app = Starlette(routes=routes, exception_handlers={OnhandError: refuse, HTTPException: refuse})
    return Guard(app, access or Access())


def listen(host: str, port: int, api_key: str | None) -> socket.socket:
    if not is_loopback(host) and not api_key:
        raise OnhandError(f"Serving on {host} lets other machines in, so it needs a key. Set ONHAND_API_KEY.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OnhandError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a reply's body waits on its headers' ack
    return listener


def _is_fault(record: logging.LogRecord) -> bool:
    """A request that is cut off because the server is stopping is none."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def server_for(app: ASGIApp) -> uvicorn.Server:
    logging.getLogger("uvicorn.error").addFilter(_is_fault)
    options: dict[str, Any] = {"lifespan": "off", "ws": "none", "proxy_headers": False, "server_header": False}
    return uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1, **options))
