"""Answers in progress. They belong to the server and not to a connection, so a page can leave and come back."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from onhand.assistant.chat import Answer, Decision
from onhand.errors import OnhandError
from onhand.messages import ToolCall
from onhand.server.chat.views import views
from onhand.workers import on_thread, wait_for

_FRAME_SECONDS = 0.06


class Run:
    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self.ended = threading.Event()
        self._error = ""
        self._asking: tuple[ToolCall, bool, Future[Decision]] | None = None
        self._followers: set[Callable[[], object]] = set()
        on_thread(self._work)

    def _work(self) -> None:
        try:
            for _ in self.answer.events(self._ask):
                self._changed()
        except Exception as error:
            self._error = str(error) or type(error).__name__
            if not isinstance(error, OnhandError):
                logging.getLogger("uvicorn.error").exception("An answer failed.")
        finally:
            self.ended.set()
            self._changed()

    def _changed(self) -> None:
        for wake in list(self._followers):
            with suppress(RuntimeError):  # the server is shutting down
                wake()

    def _ask(self, call: ToolCall, may_always: bool) -> Decision:
        decision: Future[Decision] = Future()
        self._asking = (call, may_always, decision)
        self._changed()
        decided = wait_for(decision, self.answer.cancel)
        self._asking = None
        self._changed()
        return decision.result() if decided else "deny"

    def stop(self) -> None:
        self.answer.cancel.set()
        self.ended.wait(5)

    def decide(self, call_id: str, decision: Decision) -> bool:
        asking = self._asking
        if asking is None or asking[0].id != call_id or asking[2].done():
            return False
        asking[2].set_result(decision)
        return True

    async def frames(self) -> AsyncIterator[dict[str, Any]]:
        """The answer so far, and then each record again when it changes."""
        loop, changed = asyncio.get_running_loop(), asyncio.Event()
        self._followers.add(wake := lambda: loop.call_soon_threadsafe(changed.set))
        settled: list[int] = []
        try:
            while True:
                changed.clear()
                ended, asking, recorder = self.ended.is_set(), self._asking, self.answer.recorder
                records = [record for record in (self.answer.question, *recorder.records) if record.id]
                yield {
                    "records": list(views(records, skip=settled)),
                    "calling": recorder.calling,
                    "asking": asking and {"call_id": asking[0].id, "may_always": asking[1]},
                    "error": self._error,
                    "ended": ended,
                }
                if ended:
                    return
                settled = [record.id for record in records[:-1]]
                # Text is drawn a few times a second, and the end at once.
                for _ in range(6):
                    if not self.ended.is_set():
                        await asyncio.sleep(_FRAME_SECONDS / 6)
                await changed.wait()
        finally:
            self._followers.discard(wake)
