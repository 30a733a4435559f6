"""Run something elsewhere, and wait for it in a way that can be cancelled."""

import asyncio
import contextvars
import math
import os
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

CANCEL_POLL_SECONDS = 0.05
_starting = threading.Lock()
_loops: dict[str, asyncio.AbstractEventLoop] = {}


def after_fork(function: Callable[[], None]) -> Callable[[], None]:
    """Have it run in each forked child, which gets copies of its parent's locks and none of its other threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=function)
    return function


@after_fork
def _forget_loops() -> None:
    global _starting
    _starting = threading.Lock()
    _loops.clear()


class _DaemonExecutor(ThreadPoolExecutor):
    """For looking up host names. The standard executor refuses work once the main thread has ended."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return on_thread(partial(function, *args, **kwargs))


def background_loop(purpose: str) -> asyncio.AbstractEventLoop:
    """A loop that lasts as long as the process, so that a client or a connection can be kept between calls."""
    with _starting:
        if purpose not in _loops:
            _loops[purpose] = asyncio.new_event_loop()
            _loops[purpose].set_default_executor(_DaemonExecutor())
            threading.Thread(target=_loops[purpose].run_forever, name=f"onhand-{purpose}", daemon=True).start()
        return _loops[purpose]


def on_loop(awaitable: Awaitable[Any], loop: asyncio.AbstractEventLoop | None) -> Future[Any]:
    async def run() -> Any:
        try:
            return await awaitable
        except SystemExit as error:  # would stop the loop itself
            raise RuntimeError(f"it tried to exit with {error.code}") from error

    return asyncio.run_coroutine_threadsafe(run(), loop or background_loop("tools"))


def run_into(future: Future[Any], function: Callable[[], Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)


def on_thread(function: Callable[[], Any], daemon: bool = True) -> Future[Any]:
    """By default a daemon thread, since one that never returns must not keep the process from ending."""
    future: Future[Any] = Future()
    threading.Thread(target=contextvars.copy_context().run, args=(run_into, future, function), daemon=daemon).start()
    return future


def wait_for(future: Future[Any], cancel: threading.Event, deadline: float = math.inf) -> bool:
    """Whether it finished, before the `time.monotonic` deadline and before `cancel` was set."""
    while not future.done() and not cancel.is_set() and (left := deadline - time.monotonic()) > 0:
        wait([future], min(left, CANCEL_POLL_SECONDS))
    return future.done()
