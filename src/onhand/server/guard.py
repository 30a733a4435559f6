"""What every request must get past, whatever its route."""

import asyncio

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onhand.server.access import Access
from onhand.server.errors import ApiError
from onhand.server.wires import is_api, usual_path, wire_of

LARGEST_BODY = 8 << 20


class Guard:
    """Refuses other sites' pages, clients without the key and huge bodies; and cancels work for a client that left."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        self._admit_across_origins = CORSMiddleware(
            self._admit, list(access.origins), allow_methods=["*"], allow_headers=["*"], allow_private_network=True
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = usual_path(scope["path"])
        scope = {**scope, "path": path}
        headers = Headers(scope=scope)
        try:
            self._access.check_site(headers, is_api(path))
        except ApiError as error:
            return await wire_of(path).refusal(error)(scope, receive, send)
        if is_api(path) and headers.get("origin") in self._access.origins:
            return await self._admit_across_origins(scope, receive, send)
        return await self._admit(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        try:
            if is_api(scope["path"]):
                self._access.check_key(headers)
            if int(headers.get("content-length", 0)) > LARGEST_BODY:
                raise _too_large()
            body = await _body(receive)
        except ApiError as error:
            await wire_of(scope["path"]).refusal(error)(scope, receive, send)
            return
        if body is not None:
            await self._serve(scope, body, receive, send)

    async def _serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        sent: Message = {}

        async def send_and_note(message: Message) -> None:
            nonlocal sent
            sent = message
            await send(message)

        unread: asyncio.Queue[Message] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": body})
        work = asyncio.ensure_future(self._app(scope, unread.get, send_and_note))
        gone = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:  # the server is stopping
            error = ApiError(503, "The server is shutting down.", code="shutting_down")
            wire = wire_of(scope["path"])
            if not sent:
                await wire.refusal(error)(scope, receive, send)
            elif sent.get("more_body") and is_api(scope["path"]):
                await send(
                    {"type": "http.response.body", "body": wire.framing.text_of(wire.error_event(error)).encode()}
                )
            raise
        finally:
            gone.cancel()
            work.cancel()
        return work.result() if work.done() else None


def _too_large() -> ApiError:
    return ApiError(413, f"The request's body is larger than {LARGEST_BODY >> 20} MiB.", code="request_too_large")


async def _body(receive: Receive) -> bytes | None:
    """None if the client left."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > LARGEST_BODY:
            raise _too_large()
        if not message.get("more_body"):
            return bytes(body)
    return None
