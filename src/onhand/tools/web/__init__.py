"""What the network tools are made of."""

from collections.abc import Coroutine
from typing import Any, TypeVar

from onhand.errors import ToolError

T = TypeVar("T")

SECONDS = 15


def within_time(work: Coroutine[Any, Any, T], subject: str) -> T:
    """One deadline for all of it, since a server can keep a connection alive a byte at a time."""
    import asyncio

    from onhand.workers import background_loop, on_loop

    future = on_loop(asyncio.wait_for(work, SECONDS), background_loop("web"))
    try:
        return future.result()  # type: ignore[no-any-return]
    except TimeoutError:
        raise ToolError(f"{subject} did not answer within {SECONDS} seconds.") from None
    finally:
        future.cancel()
