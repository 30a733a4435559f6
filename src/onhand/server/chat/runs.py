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
_FINISHED_RUNS_KEPT = 16


class Run:
    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self.ended = threading.Event()
        self._error = ""
        self._asking: tuple[ToolCall, str, Future[Decision]] | None = None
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

    def _ask(self, call: ToolCall, caution: str) -> Decision:
        decision: Future[Decision] = Future()
        self._asking = (call, caution, decision)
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

    def progress(self) -> dict[str, Any]:
        """The tool whose call is being written, and the call that waits for approval."""
        asking = self._asking
        return {
            "calling": self.answer.recorder.calling,
            "asking": asking and {"call_id": asking[0].id, "caution": asking[1]},
        }

    async def frames(self) -> AsyncIterator[dict[str, Any]]:
        """The answer so far, and then each record again when it changes."""
        loop, changed = asyncio.get_running_loop(), asyncio.Event()
        self._followers.add(wake := lambda: loop.call_soon_threadsafe(changed.set))
        settled: list[int] = []
        try:
            while True:
                changed.clear()
                ended = self.ended.is_set()
                progress = None if ended else self.progress()
                records = [record for record in (self.answer.question, *self.answer.recorder.records) if record.id]
                yield {
                    "records": list(views(records, skip=settled)),
                    "progress": progress,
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


class Runs:
    """The latest run of each conversation. A few that have ended are kept, for a page that comes late to follow one."""

    def __init__(self) -> None:
        self._runs: dict[int, Run] = {}
        self._lock = threading.Lock()

    def start(self, answer: Answer) -> None:
        with self._lock:
            self._runs.pop(answer.conversation, None)
            finished = [conversation for conversation, run in self._runs.items() if run.ended.is_set()]
            for conversation in finished[:-_FINISHED_RUNS_KEPT]:
                del self._runs[conversation]
            self._runs[answer.conversation] = Run(answer)

    def latest(self, conversation: int) -> Run | None:
        with self._lock:
            return self._runs.get(conversation)

    def running(self, conversation: int) -> Run | None:
        run = self.latest(conversation)
        return run if run and not run.ended.is_set() else None

    def is_idle(self) -> bool:
        with self._lock:
            return all(run.ended.is_set() for run in self._runs.values())

    def stop(self, conversation: int) -> None:
        if run := self.running(conversation):
            run.stop()

    def stop_all(self) -> None:
        with self._lock:
            runs = list(self._runs.values())
        for run in runs:
            run.stop()

    def forget(self, conversation: int) -> None:
        with self._lock:
            self._runs.pop(conversation, None)
