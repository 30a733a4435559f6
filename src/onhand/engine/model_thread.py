"""The one thread that runs every local model, and what becomes of it at a fork and at exit.

There is only one because each thread that runs llama.cpp gets a team of its own, and surplus teams slow them all.
It is a daemon, so a reply that nobody reads does not keep the process alive. Other threads may go on using it
after the main thread has ended.
"""

import atexit
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from onhand.backends.loading import unload_all
from onhand.errors import ModelError
from onhand.workers import after_fork, run_into


class _Task(NamedTuple):
    work: Callable[[], Any]
    interrupt: Callable[[], None] | None
    future: Future[Any]


class _Worker:
    def __init__(self) -> None:
        self._tasks: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._running: _Task | None = None
        self._lock = threading.Lock()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="onhand-model", daemon=True)

    def submit(self, task: _Task) -> None:
        with self._lock:
            if self._stopped:
                raise ModelError("The model has been unloaded, because the process is ending.")
            if not self._thread.is_alive():
                self._thread.start()
            self._tasks.put(task)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._tasks.put(None)
        running = self._running
        if running and running.interrupt:
            running.interrupt()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while task := self._tasks.get():
            self._running = task
            run_into(task.future, task.work)
            # Either would keep the task's model loaded while the thread waits.
            self._running = None
            del task


_worker = _Worker()


def submit(work: Callable[[], Any], interrupt: Callable[[], None] | None = None) -> Future[Any]:
    """Tasks run in the order they came. `interrupt` is called if the process ends while this one runs."""
    task = _Task(work, interrupt, Future())
    _worker.submit(task)
    return task.future


@after_fork
def _replace_worker() -> None:
    global _worker
    _worker = _Worker()


@atexit.register
def _unload() -> None:
    _worker.stop()
    unload_all()
