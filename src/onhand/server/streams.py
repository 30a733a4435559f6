"""Send a stream of JSON events, as server-sent events or as lines."""

import asyncio
import json
from collections.abc import AsyncIterable
from dataclasses import dataclass
from typing import Any

from starlette.types import Send

_KEEP_ALIVE_SECONDS = 2


@dataclass(frozen=True)
class Framing:
    is_lines: bool = False
    """Whether each event is a line of JSON. Such a stream has no way to say that it is still alive."""
    names_events: bool = False
    """Whether an event's `type` is also its name."""
    ending: str = ""

    def text_of(self, event: Any) -> str:
        if self.is_lines:
            return f"{json.dumps(event)}\n"
        name = f"event: {event['type']}\n" if self.names_events else ""
        return f"{name}data: {json.dumps(event)}\n\n"


PLAIN_EVENTS = Framing()


async def send_events(send: Send, events: AsyncIterable[Any], framing: Framing = PLAIN_EVENTS) -> None:
    async def write(text: str, more: bool = True) -> None:
        await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    async def keep_alive() -> None:
        while not framing.is_lines:
            await asyncio.sleep(_KEEP_ALIVE_SECONDS)
            await write(": keep-alive\n\n")

    content_type = b"application/x-ndjson" if framing.is_lines else b"text/event-stream; charset=utf-8"
    headers = [(b"content-type", content_type), (b"cache-control", b"no-cache")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    pings = asyncio.create_task(keep_alive())
    try:
        async for event in events:
            await write(framing.text_of(event))
    finally:
        pings.cancel()
    await write(framing.ending, more=False)
