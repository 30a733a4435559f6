"""Run the synchronous loop from async code."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import closing, suppress
from typing import TypeVar

from onhand.workers import on_thread

T = TypeVar("T")


class _Either(threading.Event):
    """Reads as set when the caller's own flag is, and never sets theirs."""

    def __init__(self, theirs: threading.Event | None) -> None:
        super().__init__()
        self._theirs = theirs

    def is_set(self) -> bool:
        return super().is_set() or bool(self._theirs and self._theirs.is_set())


async def drive(
    start: Callable[[asyncio.AbstractEventLoop, threading.Event], Generator[T, None, None]],
    cancel: threading.Event | None = None,
) -> AsyncGenerator[T, None]:
    """Yield what a generator yields on a worker thread.

    It advances only when the next item is asked for, so that, as with a sync stream, no tool runs after the
    reader has stopped reading.
    """
    loop = asyncio.get_running_loop()
    stop, wanted = _Either(cancel), threading.Semaphore(0)
    items: asyncio.Queue[list[T]] = asyncio.Queue()
    abandoned = False

    def hand_over(*item: T) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(items.put_nowait, list(item))

    def work() -> None:
        with closing(start(loop, stop)) as generator:
            for item in generator:
                hand_over(item)
                wanted.acquire()
                if abandoned:
                    return

    worker = on_thread(work)
    worker.add_done_callback(lambda _: hand_over())
    try:
        while received := await items.get():
            yield received[0]
            wanted.release()
        worker.result()
    finally:
        abandoned = True
        stop.set()
        wanted.release()
