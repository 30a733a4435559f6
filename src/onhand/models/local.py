"""A model on this machine, run in this process."""

import os
import queue
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from onhand.engine.cache import PrefixCache
from onhand.engine.llama import Interrupt, Weights
from onhand.engine.machine import free_memory, usable_cores
from onhand.engine.vocabulary import Vocabulary
from onhand.errors import ModelError
from onhand.events import CallReady, CallStarted, Notice, ReplyEnd, ReplyEvent
from onhand.formats.detect import Support, Traits
from onhand.messages import ToolDefinition, Usage
from onhand.models.base import Request
from onhand.models.prompting import Prompter, prompt_formats, support_of
from onhand.models.replying import Replier
from onhand.weights import DEFAULT_MODEL, locate

T = TypeVar("T")
ModelName = str | os.PathLike[str] | None

_LARGEST_DEFAULT_CONTEXT = 32_768
_SMALLEST_CONTEXT = 64
_PARKING_BYTES = 256 << 20
_CANCEL_POLL_SECONDS = 0.05

_loading = threading.RLock()
_weights: WeakValueDictionary[Any, Weights] = WeakValueDictionary()
_models: WeakValueDictionary[Any, "LocalModel"] = WeakValueDictionary()
_latest: deque["LocalModel"] = deque(maxlen=1)  # so that making an agent for each request does not reload it


def _identity(path: Path) -> tuple[Path, int]:
    return path.resolve(), path.stat().st_mtime_ns


def shared_model(model: ModelName, context_size: int | None = None) -> "LocalModel":
    """The `LocalModel` that everyone who asks for this model gets, KV cache included."""
    with _loading:
        key = (_identity(locate(model)), context_size)
        loaded = _models[key] = _models.get(key) or LocalModel(model, context_size=context_size)
        _latest.append(loaded)
        return loaded


def tool_support(path: Path) -> Support:
    """What `LocalModel.tool_support` would be, without loading the weights."""
    return support_of(prompt_formats(Weights(path, vocabulary_only=True)))


class LocalModel:
    """Replies are written one at a time, in the order they were asked for, on the model's own thread.

    A reader that is slow, stops reading, or calls the model again in mid-stream therefore blocks nobody.
    """

    def __init__(
        self,
        model: ModelName = None,
        *,
        context_size: int | None = None,
        threads: int | None = None,
        gpu_layers: int | None = None,
        force_tokens: bool = True,
    ) -> None:
        self.name = DEFAULT_MODEL if model is None else os.fspath(model)
        self.path = locate(model)
        self._force_tokens = force_tokens
        self._thread = ThreadPoolExecutor(1, "onhand-model")
        with _loading:
            key = (_identity(self.path), gpu_layers)
            # llama.cpp calls back into Python as it loads, and would swallow a Ctrl-C that arrived there.
            weights = _weights.get(key) or self._thread.submit(Weights, self.path, gpu_layers=gpu_layers).result()
            _weights[key] = weights
        self.context_size = _context_size(weights, context_size)
        self.threads = threads or usable_cores()
        parking = min(_PARKING_BYTES, free_memory() // 8)
        self._cache = self._thread.submit(PrefixCache, weights, self.context_size, self.threads, parking).result()
        self._vocabulary = Vocabulary(weights)
        self._prompter = Prompter(weights, self._vocabulary, self.context_size)
        self._repliers: dict[Traits, Replier] = {}
        self.tool_support = support_of(self._prompter.formats)

    def clip(self, text: str, max_tokens: int) -> str:
        # No one result may crowd the rest out of a small context.
        budget = min(max_tokens, self.context_size // 4)
        if len(text) * 4 <= budget:
            return text
        start = text[: budget * 16]
        tokens = self._vocabulary.encode_text(start)
        return start if len(tokens) <= budget else start[: len(self._vocabulary.decode(tokens[:budget]))]

    def reply(self, request: Request) -> Generator[ReplyEvent, None, None]:
        events: queue.SimpleQueue[ReplyEvent | None] = queue.SimpleQueue()
        interrupt = Interrupt()

        def write() -> None:
            for event in self._reply(request, interrupt):
                events.put(event)

        job = self._thread.submit(write)
        job.add_done_callback(lambda _: events.put(None))
        try:
            while True:
                if request.cancel.is_set():
                    interrupt.set()
                    if job.cancel():
                        yield ReplyEnd("cancelled", Usage())
                        return
                try:
                    event = events.get(timeout=_CANCEL_POLL_SECONDS)
                except queue.Empty:
                    continue
                if event is None:
                    return job.result()
                yield event
        finally:
            interrupt.set()
            job.cancel()

    def _reply(self, request: Request, interrupt: Interrupt) -> Iterator[ReplyEvent]:
        family = self._prompter.formats[-1].traits.family if request.tools and self._prompter.formats else None
        if not family or not family.decline or request.call_required:
            yield from self._write(request, interrupt)
            return
        # These models answer in prose only when they are offered no tools.
        if request.callable_tools:
            offered = replace(request, tools=[*request.tools, ToolDefinition(family.decline)])
            declined = called = False
            for event in self._write(offered, interrupt):
                name = event.call.name if isinstance(event, CallReady) else getattr(event, "name", None)
                declined |= name == family.decline
                called |= isinstance(event, CallStarted) and name != family.decline
                if name != family.decline and not (isinstance(event, ReplyEnd) and declined and not called):
                    yield event
            if called or not declined:
                return
        yield from self._write(replace(request, tools=()), interrupt)

    def _write(self, request: Request, interrupt: Interrupt) -> Iterator[ReplyEvent]:
        prompt = self._prompter.build(request)
        if prompt.dropped_turns:
            turns = "turn was" if prompt.dropped_turns == 1 else f"{prompt.dropped_turns} turns were"
            yield Notice(
                f"The oldest {turns} left out of the prompt to fit the context of {self.context_size:,} tokens."
            )
        if prompt.traits not in self._repliers:
            self._repliers[prompt.traits] = Replier(self._vocabulary, prompt.traits, self._cache, self._force_tokens)
        yield from self._repliers[prompt.traits].reply(request, prompt, interrupt)


def _context_size(weights: Weights, asked: int | None) -> int:
    trained = weights.trained_context or _LARGEST_DEFAULT_CONTEXT
    if asked is not None:
        if not _SMALLEST_CONTEXT <= asked <= trained:
            raise ModelError(
                f"This model's context size must be from {_SMALLEST_CONTEXT} to {trained:,}, not {asked:,}."
            )
        return asked
    # Half of what is free, since growing the cache briefly holds it twice.
    affordable = (free_memory() - weights.size) // 2 // max(weights.bytes_per_token, 1)
    return min(trained, _LARGEST_DEFAULT_CONTEXT, max(affordable // 256 * 256, 2048))
