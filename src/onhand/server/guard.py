"""What every request must get past, whatever its route."""

import asyncio
import hmac
import ipaddress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onhand.server.errors import ApiError
from onhand.server.sse import event_text

LARGEST_BODY = 8 << 20


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def has_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


class Guard:
    """Refuses other sites' pages, clients without the key and huge bodies; and cancels work for a client that left.

    `public` says that the server is reachable under names that it cannot know. It then has a key.
    """

    def __init__(self, app: ASGIApp, api_key: str | None, public: bool) -> None:
        self._app, self._api_key, self._public = app, api_key, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            self._check(scope["path"], Headers(scope=scope))
            body = await _body(receive)
        except ApiError as error:
            return await error.response()(scope, receive, send)
        if body is None:
            return None
        return await self._serve(scope, body, receive, send)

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
            if not sent:
                await error.response()(scope, receive, send)
            elif sent.get("more_body") and scope["path"].startswith("/v1"):
                await send({"type": "http.response.body", "body": event_text(error.body).encode()})
            raise
        finally:
            gone.cancel()
            work.cancel()
        return work.result() if work.done() else None

    def _check(self, path: str, headers: Headers) -> None:
        # A page can reach loopback by pointing its own name at it, so the name must be one of ours.
        host = headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self._public and not is_loopback(name):
            raise ApiError(403, "This server answers only to localhost.", code="foreign_host")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise ApiError(403, "Pages from other sites may not use this server.", code="foreign_origin")
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if (
            self._api_key
            and path.startswith("/v1")
            and not (scheme.lower() == "bearer" and has_secret(key, self._api_key))
        ):
            raise ApiError(401, "Send this server's API key as a Bearer token.", code="invalid_api_key")
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            raise _too_large()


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
