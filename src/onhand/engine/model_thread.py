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

from onhand.engine.llama import Interrupt, free_everything
from onhand.errors import ModelError
from onhand.workers import after_fork, run_into


class _Job(NamedTuple):
    work: Callable[[], Any]
    interrupt: Interrupt
    future: Future[Any]


class _Worker:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._interrupts: set[Interrupt] = set()  # of the jobs that have not ended
        self._lock = threading.Lock()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="onhand-model", daemon=True)

    def submit(self, job: _Job) -> None:
        with self._lock:
            if self._stopped:
                raise ModelError("The model has been unloaded, because the process is ending.")
            if not self._thread.is_alive():
                self._thread.start()
            self._interrupts.add(job.interrupt)
            self._jobs.put(job)

    def _run(self) -> None:
        while job := self._jobs.get():
            run_into(job.future, job.work)
            with self._lock:
                self._interrupts.discard(job.interrupt)
            del job  # it would keep its model loaded while the thread waits

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for interrupt in self._interrupts:
                interrupt.set()
            self._jobs.put(None)
        if self._thread.is_alive():
            self._thread.join()


_worker = _Worker()


def submit(work: Callable[[], Any], interrupt: Interrupt) -> Future[Any]:
    """Jobs run in the order they came. `interrupt` is set if the process ends first."""
    job = _Job(work, interrupt, Future())
    _worker.submit(job)
    return job.future


@after_fork
def _replace_worker() -> None:
    global _worker
    _worker = _Worker()


@atexit.register
def _unload() -> None:
    _worker.stop()
    free_everything()
