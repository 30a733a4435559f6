"""Validate, approve and run calls."""

import asyncio
import copy
import inspect
import logging
import math
import threading
import time
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from onhand.errors import ToolError, ToolTimeoutError
from onhand.messages import Message, ToolCall, ToolResult
from onhand.tools.results import materialised
from onhand.tools.tool import Tool, is_async
from onhand.workers import on_loop, on_thread, run_into, wait_for

Verdict = bool | str | ToolCall | None
Approver = Callable[[ToolCall], Verdict | Awaitable[Verdict]]

CANCELLED_BEFORE_RUNNING = "Not run: the turn was cancelled."
CANCELLED_WHILE_RUNNING = "Cancelled while running. It may or may not have taken effect."
_ASYNC_TIMEOUT_SECONDS = 30.0
_log = logging.getLogger("onhand")


def failed(call: ToolCall, error: str, **details: Any) -> ToolResult:
    return ToolResult(call.id, call.name, success=False, error=error, call=call, **details)


@dataclass
class _Running:
    call: ToolCall
    timeout: float
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    future: Future[Any] = field(default_factory=Future)

    def watch(self, future: Future[Any]) -> None:
        self.future, self.ended = future, None
        future.add_done_callback(lambda _: setattr(self, "ended", time.monotonic()))


@dataclass
class Runner:
    tools: Mapping[str, Tool]
    approve: Approver | None = None
    context: Any = None
    on_tool_error: Literal["report", "raise"] = "report"
    loop: asyncio.AbstractEventLoop | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    timed_out: list[ToolCall] = field(default_factory=list)
    conversation: Sequence[Message] = ()
    results_leave: bool = False
    """Whether the results go to a model on another machine."""

    def run(self, calls: Sequence[ToolCall]) -> Generator[ToolResult, None, None]:
        """The results, in the order of the calls. Async calls overlap; the others run one after another."""
        started: list[_Running | ToolResult] = []
        reported = 0
        try:
            for call in calls:
                started.append(self._start(call))
                while reported < len(started) and isinstance(result := started[reported], ToolResult):
                    reported += 1
                    yield result
            for outcome in started[reported:]:
                yield self._finish(outcome) if isinstance(outcome, _Running) else outcome
        finally:
            for outcome in started:
                if isinstance(outcome, _Running):
                    outcome.future.cancel()

    def _start(self, call: ToolCall) -> _Running | ToolResult:
        try:
            tool, run = self._prepare(call)
            if self._needs_approval(tool, call):
                verdict = self._ask(call)
                if isinstance(verdict, ToolCall):
                    call = replace(verdict, id=call.id)
                    tool, run = self._prepare(call)
                elif verdict is not True and not self.cancel.is_set():
                    reason = f" Reason: {verdict}" if verdict and isinstance(verdict, str) else ""
                    return failed(call, f"Permission denied: {call.name} was not run.{reason}", denied=True)
        except ToolError as error:
            return failed(call, str(error))
        if self.cancel.is_set():
            return failed(call, CANCELLED_BEFORE_RUNNING)

        timeout = tool.options.timeout
        running = _Running(call, timeout or math.inf)
        if timeout is None or (tool.function and is_async(tool.function)):
            running.watch(Future())
            run_into(running.future, lambda: materialised(run()))
        else:
            running.watch(on_thread(lambda: materialised(run())))
            wait_for(running.future, self.cancel, running.started + timeout)
        future = running.future
        if future.done() and not future.exception() and inspect.isawaitable(future.result()):
            running.timeout = timeout or _ASYNC_TIMEOUT_SECONDS
            running.watch(on_loop(asyncio.wait_for(future.result(), running.timeout), self.loop))
            return running
        return self._finish(running)

    def _prepare(self, call: ToolCall) -> tuple[Tool, Callable[[], Any]]:
        if self.cancel.is_set():
            raise ToolError(CANCELLED_BEFORE_RUNNING)
        tool = self.tools.get(call.name)
        if tool is None:
            raise ToolError(f"There is no tool named {call.name}. The tools are: {', '.join(self.tools) or 'none'}.")
        try:
            run = tool.bind(call.arguments, self.context, self.conversation)
        except ToolError:
            raise
        except Exception as error:  # the author's own validator
            raise ToolError(f"Invalid arguments. {type(error).__name__}: {error}") from error
        earlier = [tool.with_defaults(it.arguments) for it in self.timed_out if it.name == call.name]
        if earlier and tool.with_defaults(call.arguments) in earlier:
            raise ToolError("Not run again: the same call timed out earlier, and may have taken effect.")
        return tool, run

    def _needs_approval(self, tool: Tool, call: ToolCall) -> bool:
        if self.results_leave and tool.options.is_private:
            return True
        confirm = tool.options.confirm
        try:
            if tool.could_leak(call.arguments, self.conversation):
                return True
            return bool(self._awaited(confirm(tool.with_defaults(call.arguments))) if callable(confirm) else confirm)
        except Exception:
            _log.exception("The confirm test of %s failed, so the call needs approval.", call.name)
            return True

    def _ask(self, call: ToolCall) -> Verdict:
        if self.approve is None:
            return "It needs approval, and there is nobody to ask."
        shown = copy.deepcopy(call)
        verdict: Verdict = self._awaited(self.approve(shown))
        return shown if verdict is True and shown != call else verdict  # edited in place

    def _awaited(self, value: Any) -> Any:
        if not inspect.isawaitable(value):
            return value
        future = on_loop(value, self.loop)
        try:
            return future.result() if wait_for(future, self.cancel) else None
        finally:
            future.cancel()

    def _finish(self, running: _Running) -> ToolResult:
        call, future = running.call, running.future
        done = wait_for(future, self.cancel, running.started + running.timeout)
        seconds = (running.ended or time.monotonic()) - running.started
        duration = {"duration_ms": seconds * 1000}
        error = None if not done else CancelledError() if future.cancelled() else future.exception()
        overdue = seconds >= running.timeout and (not done or isinstance(error, TimeoutError))
        if overdue or isinstance(error, ToolTimeoutError):
            future.cancel()
            self.timed_out.append(call)
            waited = running.timeout if overdue else round(seconds)
            message = f"Timed out after {waited:g} s. It may or may not have taken effect."
            return failed(call, message, timed_out=True, **duration)
        if not done:
            future.cancel()
            return failed(call, CANCELLED_WHILE_RUNNING, **duration)
        if error is None:
            value = future.result()
            if isinstance(value, Mapping) and value.get("error"):
                return failed(call, str(value["error"]), result=value, **duration)
            return ToolResult(call.id, call.name, result=value, call=call, duration_ms=seconds * 1000)
        if isinstance(error, ToolError):
            return failed(call, str(error), exception=error, **duration)
        if self.on_tool_error == "raise" or isinstance(error, KeyboardInterrupt):
            raise error
        _log.warning("The tool %s raised an exception.", call.name, exc_info=error)
        return failed(call, f"{type(error).__name__}: {error}".removesuffix(": "), exception=error, **duration)
