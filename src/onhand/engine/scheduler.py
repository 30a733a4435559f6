"""Runs all of a model's jobs together: each step is one batch, with a part for every job that can go on.

All but `submit` and `_on_done` runs on the model thread.
"""

import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from onhand.backends.base import BatchCosts, Interrupted
from onhand.engine import model_thread
from onhand.engine.cache import Extension, PrefixCache
from onhand.engine.costs import Costs
from onhand.engine.jobs import Job, Work
from onhand.engine.prefixes import common_prefix
from onhand.errors import ModelError

MOST_RUNNING = 8
_SPARE_TOKENS = 4096
"""Beyond one full context, so that short requests can run beside the longest."""
_SHORT_INPUT = 48
"""A job with no more unread tokens than this has them all in the next batch."""
_CHUNK = 256
"""How many tokens of long prompts a batch has. More would be no faster, and would keep a new request waiting."""
_CHUNK_BESIDE_REPLIES = 32
_WORTH_WAITING = 32
"""A job waits if another is about to evaluate this many tokens that it needs too."""
_LARGE_CACHE_SECONDS = 120
"""How long a very long conversation keeps its memory with no new request."""


class Scheduler:
    def __init__(self, make_cache: Callable[[], PrefixCache], context_size: int, usual_costs: BatchCosts) -> None:
        self.costs = Costs(usual_costs)
        self._make_cache = make_cache
        self._cache: PrefixCache | None = None
        self._most_tokens = context_size + _SPARE_TOKENS
        self._jobs: list[Job] = []  # the oldest first
        self._in_batch: list[Job] = []
        self._is_stepping = False
        self._idle_timer: threading.Timer | None = None

    def start(self) -> None:
        """Make the cache now, so that a model that cannot run fails here."""
        model_thread.submit(self._open_cache).result()

    def submit(self, work: Work) -> Future[Any]:
        """The future gets what the work returns. Cancel it to stop the work."""
        job = Job(work)
        job.future.add_done_callback(self._on_done)
        model_thread.submit(partial(self._add, job), self._interrupt)
        return job.future

    def _on_done(self, _: Future[Any]) -> None:
        batch = self._in_batch
        if batch and all(job.future.cancelled() for job in batch):
            self._interrupt()

    def _interrupt(self) -> None:
        if cache := self._cache:
            cache.interrupt()

    def _open_cache(self) -> PrefixCache:
        if self._cache is None:
            self._cache = self._make_cache()
        return self._cache

    def _add(self, job: Job) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if job.future.cancelled():
            return
        self._jobs.append(job)
        self.costs.sharers = min(len(self._jobs), MOST_RUNNING)
        job.advance(None)
        if not self._is_stepping:
            self._step_and_go_on()

    def _step_and_go_on(self) -> None:
        """Each step is a task of its own, so that new jobs and other models get their turn in between."""
        try:
            self._step(self._open_cache())
        except Exception as error:
            self._cache = None  # nothing is known of what it holds now
            self._fail_all(error)
        try:
            if self._jobs:
                model_thread.submit(self._step_and_go_on, self._interrupt)
        except ModelError as error:  # the process is ending
            self._fail_all(error)
        self._is_stepping = bool(self._jobs)

    def _fail_all(self, error: Exception) -> None:
        jobs, self._jobs = self._jobs, []
        for job in jobs:
            job.fail(error)

    def _step(self, cache: PrefixCache) -> None:
        self._remove_finished(cache)
        batch = _plan_batch(self._admit(cache))
        if batch:
            self._evaluate(cache, batch)
            self._remove_finished(cache)
        if not self._jobs:
            self._rest(cache)

    def _remove_finished(self, cache: PrefixCache) -> None:
        for job in list(self._jobs):
            if job.future.done():
                self._jobs.remove(job)
                _release(cache, job)

    def _admit(self, cache: PrefixCache) -> list[Job]:
        """The oldest jobs that memory has room for. One that no longer fits is set aside, and resumes later."""
        admitted: list[Job] = []
        room = self._most_tokens
        for job in self._jobs:
            size = len(job.proposal.tokens) + len(job.proposal.draft)
            if size <= room and len(admitted) < min(MOST_RUNNING, cache.most_in_use):
                admitted.append(job)
                room -= size
            elif job.slot:
                cache.retire(job.slot)
                job.slot = None
        running: list[Job] = []
        for job in admitted:
            if job.slot:
                cache.rewind(job.slot, common_prefix(job.slot.tokens, job.proposal.tokens[:-1]))
            elif any(_is_about_to_read_for(other, job) for other in running):
                continue
            else:
                job.slot = cache.acquire(job.proposal.tokens, job.proposal.source)
                job.reused = len(job.slot.tokens)
            running.append(job)
        return running

    def _evaluate(self, cache: PrefixCache, batch: dict[Job, Extension]) -> None:
        answered = [job for job, extension in batch.items() if len(extension.tokens) >= job.unread]
        self._in_batch = list(batch)
        started = time.perf_counter()
        try:
            rows = cache.extend(list(batch.values()))
        except Interrupted:
            return
        finally:
            self._in_batch = []
        tokens = sum(len(extension.tokens) for extension in batch.values())
        self.costs.record(tokens, len(rows), time.perf_counter() - started)
        self.costs.sharers = len(batch)
        for job in answered:
            source, count = job.proposal.source, len(job.proposal.rows)
            job.advance(rows[:count])
            del rows[:count]
            if job.proposal.source is not source:  # another sequence may be a better start for the new prompt
                _release(cache, job)

    def _rest(self, cache: PrefixCache) -> None:
        cache.shrink()
        if cache.is_large:
            self._idle_timer = threading.Timer(_LARGE_CACHE_SECONDS, _ask_to_clear, [weakref.ref(self)])
            self._idle_timer.daemon = True
            self._idle_timer.start()

    def clear_if_idle(self) -> None:
        if self._cache and not self._jobs:
            self._cache.clear()


def _ask_to_clear(reference: "weakref.ref[Scheduler]") -> None:
    if scheduler := reference():
        with suppress(ModelError):  # the process is ending
            model_thread.submit(scheduler.clear_if_idle)


def _release(cache: PrefixCache, job: Job) -> None:
    if job.slot:
        cache.release(job.slot)
        job.slot = None


def _is_about_to_read_for(reader: Job, job: Job) -> bool:
    if reader.unread < _WORTH_WAITING or reader.proposal.source.audience != job.proposal.source.audience:
        return False
    already_read = len(reader.proposal.tokens) - reader.unread
    return common_prefix(reader.proposal.tokens, job.proposal.tokens) - already_read >= _WORTH_WAITING


def _plan_batch(jobs: list[Job]) -> dict[Job, Extension]:
    """Replies that are being written go on in every batch. Long prompts share what is left, equally."""
    batch = {job: job.extension(_SHORT_INPUT) for job in jobs if job.unread <= _SHORT_INPUT}
    readers = sorted((job for job in jobs if job not in batch), key=lambda job: job.unread)
    room = _CHUNK_BESIDE_REPLIES if batch else _CHUNK
    for index, job in enumerate(readers):
        share = room // (len(readers) - index)
        batch[job] = job.extension(share)
        room -= min(share, job.unread)
    return batch
