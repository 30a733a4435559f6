"""A model on this machine, run in this process."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from onhand.engine import model_thread
from onhand.engine.cache import PrefixCache, common_prefix
from onhand.engine.fingerprint import fingerprint
from onhand.engine.llama import Interrupt, Interrupted, Weights
from onhand.engine.loading import identity, shared_weights
from onhand.engine.machine import free_memory, usable_cores
from onhand.engine.snapshots import Snapshots
from onhand.engine.vocabulary import Vocabulary
from onhand.errors import ModelError, OnhandError, RequestError
from onhand.events import CallReady, CallStarted, Notice, ReplyEnd, ReplyEvent, ReplyStart
from onhand.folders import home
from onhand.formats.detect import Support, Traits
from onhand.messages import ToolCall, ToolDefinition, Usage
from onhand.models.base import Request, relay
from onhand.models.odds import log_chance
from onhand.models.prompting import Prompt, Prompter, prompt_formats, support_of
from onhand.models.replying import Replier
from onhand.models.shortlist import MOST_SHOWN
from onhand.weights import DEFAULT_MODEL, locate
from onhand.workers import after_fork

ModelName = str | os.PathLike[str] | None

_LARGEST_DEFAULT_CONTEXT = 32_768
_SMALLEST_CONTEXT = 64
_PARKING_BYTES = 256 << 20
_LONGEST_NAME = 32
"""In tokens. Their logits must all come from one batch."""

_loading = threading.Lock()
_models: WeakValueDictionary[Any, "LocalModel"] = WeakValueDictionary()
_latest: deque["LocalModel"] = deque(maxlen=1)  # so that making an agent for each request does not reload it
_every_model: WeakSet["LocalModel"] = WeakSet()


@after_fork
def _start_afresh() -> None:
    global _loading
    _loading = threading.Lock()
    for model in _every_model:
        model._cache.abandon_context()
        model._gpu_is_lost = model._load.result().on_gpu


def shared_model(model: ModelName, context_size: int | None = None) -> "LocalModel":
    """The `LocalModel` that everyone who asks for this model gets, KV cache included."""
    with _loading:
        key = (identity(locate(model)), context_size)
        loaded = _models[key] = _models.get(key) or LocalModel(model, context_size=context_size)
        _latest.append(loaded)
        return loaded


def tool_support(path: Path) -> Support:
    """What `LocalModel.tool_support` would be, without loading the weights."""
    return support_of(prompt_formats(Weights(path, vocabulary_only=True)))


def tool_support_or_unreadable(path: Path) -> str:
    try:
        return tool_support(path)
    except ModelError:
        return "unreadable"


class LocalModel:
    """Replies are written one at a time, in the order they were asked for, on a thread of their own.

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
        drafts: bool = True,
        snapshots: bool = True,
        review: bool = True,
    ) -> None:
        self.name = DEFAULT_MODEL if model is None else os.fspath(model)
        self.path = locate(model)
        self._force_tokens, self._drafts = force_tokens, drafts
        self._load = shared_weights(self.path, gpu_layers)
        self.review = review
        self.fingerprint = fingerprint(self.path)
        weights = self._load.result()
        self.context_size = _context_size(weights, context_size)
        self.threads = threads or usable_cores()
        parking = min(_PARKING_BYTES, free_memory() // 8)
        on_disk = Snapshots(home() / "snapshots", weights.identity) if snapshots else None
        make_cache = partial(PrefixCache, weights, self.context_size, self.threads, parking, on_disk)
        self._cache: PrefixCache = model_thread.submit(make_cache, Interrupt()).result()
        self._vocabulary = Vocabulary(weights, on_disk)
        self._prompter = Prompter(weights, self._vocabulary, self.context_size)
        self._repliers: dict[Traits, Replier] = {}
        self._warming = Interrupt()
        self.tool_support = support_of(self._prompter.formats)
        self._gpu_is_lost = False
        _every_model.add(self)

    def warm(self, request: Request) -> None:
        """Use idle time on a request whose last message may yet go on. Any real request stops this at once."""
        self._warming.set()
        self._warming = interrupt = Interrupt()

        def work() -> None:
            if interrupt.is_set() or (
                request.shortlist and len(request.tools) > MOST_SHOWN and request.messages[-1].role == "user"
            ):
                return
            with suppress(Interrupted, OnhandError):
                prompt = self._prompter.build(request)
                longer = replace(request.messages[-1], content=f"{request.messages[-1].content}~")
                other = self._prompter.build(replace(request, messages=[*request.messages[:-1], longer]))
                tokens = prompt.tokens[: common_prefix(prompt.tokens, other.tokens)]
                self._replier(prompt.traits)
                self._cache.prepare([*tokens, 0], prompt, interrupt)
                if (rest := tokens[len(self._cache.tokens) :]) and self._cache.can_take_back:
                    self._cache.extend(rest, interrupt, ())

        if not self._gpu_is_lost:
            model_thread.submit(work, interrupt)

    def clip(self, text: str, max_tokens: int) -> str:
        # No one result may crowd the rest out of a small context.
        budget = min(max_tokens, self.context_size // 4)
        if len(text) * 4 <= budget:
            return text
        start = text[: budget * 16]
        tokens = self._vocabulary.encode_text(start)
        return start if len(tokens) <= budget else start[: len(self._vocabulary.decode(tokens[:budget]))]

    def reply(self, request: Request) -> Generator[ReplyEvent, None, None]:
        self._warming.set()
        if self._gpu_is_lost:
            raise ModelError("A model on a GPU cannot be used after a fork. Use multiprocessing's 'spawn' method.")
        if wrong := [token for token in request.logit_bias if not 0 <= token < len(self._vocabulary.pieces)]:
            raise RequestError(f"logit_bias names token {wrong[0]}, which this model does not have.")
        formats = self._prompter.formats
        decline = formats[-1].traits.family.decline if formats and request.tools and not request.call_required else ""
        if decline and request.callable_tools:
            request = replace(request, tools=[*request.callable_tools, ToolDefinition(decline)], allowed_tools=None)
        elif decline:  # such a model answers in prose only when it is offered no tools
            request = replace(request, tools=())
        # Here and not in the queue, so that a request that cannot work is refused at once.
        prompt, interrupt = self._prompter.build(request), Interrupt()

        def write(emit: Callable[[ReplyEvent], None]) -> None:
            for event in self._write(request, prompt, interrupt, decline):
                emit(event)

        try:
            yield ReplyStart()
            yield from relay(lambda emit: model_thread.submit(partial(write, emit), interrupt), request.cancel)
        finally:
            interrupt.set()

    def name_likelihoods(self, request: Request, names: Sequence[str]) -> list[float]:
        prompt, interrupt = self._prompter.build(request, names), Interrupt()
        opening = prompt.traits.family.layouts[0].write([ToolCall("", "NAME")]).partition("NAME")[0]
        start = [*prompt.tokens, *self._vocabulary.encode_more(opening)]

        def likelihood(name: str) -> float:
            tokens = self._vocabulary.encode_text(name)[:_LONGEST_NAME]
            if len(start) + len(tokens) > self.context_size:
                return 0
            self._cache.prepare(start, prompt, interrupt)
            unread = [*start[len(self._cache.tokens) :], *tokens[:-1]]
            rows = self._cache.extend(unread, interrupt, range(len(tokens) - 1, -1, -1))
            return sum(log_chance(logits, token) for logits, token in zip(rows, tokens, strict=True))

        scores: list[float] = model_thread.submit(lambda: list(map(likelihood, names)), interrupt).result()
        return scores

    def _write(self, request: Request, prompt: Prompt, interrupt: Interrupt, decline: str) -> Iterator[ReplyEvent]:
        """`decline` is the tool, if any, by which a model asks to answer in prose."""
        if prompt.dropped_turns:
            turns = "turn was" if prompt.dropped_turns == 1 else f"{prompt.dropped_turns} turns were"
            yield Notice(
                f"The oldest {turns} left out of the prompt to fit the context of {self.context_size:,} tokens."
            )
        called = False
        for event in self._replier(prompt.traits).reply(request, prompt, interrupt):
            if isinstance(event, CallStarted) and event.name == decline:
                break
            called |= isinstance(event, CallReady)
            yield event
        else:
            return
        if called:
            yield ReplyEnd("stop", Usage(len(prompt.tokens)), prompt.shortlist)
            return
        prose = replace(request, tool_choice="none", tools=())
        prompt = self._prompter.build(prose)
        yield from self._replier(prompt.traits).reply(prose, prompt, interrupt)

    def _replier(self, traits: Traits) -> Replier:
        if traits not in self._repliers:
            self._repliers[traits] = Replier(
                self._vocabulary, self._prompter, traits, self._cache, self._force_tokens, self._drafts
            )
        return self._repliers[traits]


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
