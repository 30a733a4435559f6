"""Send server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterable
from typing import Any

from starlette.types import Send

_KEEP_ALIVE_SECONDS = 2
_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache")]


def event_text(event: Any) -> str:
    return f"data: {json.dumps(event)}\n\n"


async def send_events(send: Send, events: AsyncIterable[Any], last: str = "") -> None:
    """Each event is sent as JSON. Comments keep the connection alive while none comes."""

    async def write(text: str, more: bool = True) -> None:
        await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    async def keep_alive() -> None:
        while True:
            await asyncio.sleep(_KEEP_ALIVE_SECONDS)
            await write(": keep-alive\n\n")

    await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
    pings = asyncio.create_task(keep_alive())
    try:
        async for event in events:
            await write(event_text(event))
    finally:
        pings.cancel()
    await write(f"data: {last}\n\n" if last else "", more=False)
