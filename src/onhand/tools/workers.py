"""Run something elsewhere, and wait for it in a way that can be cancelled."""

import asyncio
import contextvars
import math
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from functools import cache
from typing import Any

_CANCEL_POLL_SECONDS = 0.05
_starting = threading.Lock()


@cache
def _own_loop() -> asyncio.AbstractEventLoop:
    """One loop for the whole process, so that a tool can keep a client or a connection between calls."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="onhand-tools", daemon=True).start()
    return loop


def on_loop(awaitable: Awaitable[Any], loop: asyncio.AbstractEventLoop | None) -> Future[Any]:
    async def run() -> Any:
        try:
            return await awaitable
        except SystemExit as error:  # would stop the loop itself
            raise RuntimeError(f"it tried to exit with {error.code}") from error

    with _starting:
        loop = loop or _own_loop()
    return asyncio.run_coroutine_threadsafe(run(), loop)


def run_into(future: Future[Any], function: Callable[[], Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)


def on_thread(function: Callable[[], Any]) -> Future[Any]:
    """A daemon thread, since one that never returns must not keep the process from ending."""
    future: Future[Any] = Future()
    threading.Thread(target=contextvars.copy_context().run, args=(run_into, future, function), daemon=True).start()
    return future


def wait_for(future: Future[Any], cancel: threading.Event, deadline: float = math.inf) -> bool:
    """Whether it finished, before the `time.monotonic` deadline and before `cancel` was set."""
    while not future.done() and not cancel.is_set() and (left := deadline - time.monotonic()) > 0:
        wait([future], min(left, _CANCEL_POLL_SECONDS))
    return future.done()
