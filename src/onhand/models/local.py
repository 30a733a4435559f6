"""A model on this machine, run in this process."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from onhand.backends.base import Weights
from onhand.backends.choice import choose_backend
from onhand.backends.loading import identity, shared_weights
from onhand.backends.machine import free_memory
from onhand.engine.cache import PrefixCache
from onhand.engine.drafting import Drafter
from onhand.engine.jobs import Proposal, Work
from onhand.engine.prefixes import common_prefix
from onhand.engine.scheduler import Scheduler
from onhand.engine.snapshots import Snapshots
from onhand.engine.vocabulary import Vocabulary
from onhand.errors import ModelError, RequestError
from onhand.events import CallReady, CallStarted, Notice, ReplyEnd, ReplyEvent, ReplyStart
from onhand.folders import home
from onhand.formats.detect import Traits
from onhand.messages import Message, ToolDefinition, Usage
from onhand.models.base import Request, relay
from onhand.models.odds import log_chance
from onhand.models.prompting import Prompt, Prompter, support_of
from onhand.models.recommended import recommended_sampling, with_sampling
from onhand.models.reply_format import ReplyFormat
from onhand.models.reply_writer import ReplyWriter
from onhand.retrieval.catalog import MOST_SHOWN
from onhand.weights import DEFAULT_MODEL, locate
from onhand.workers import after_fork

ModelName = str | os.PathLike[str] | None
Events = Generator[ReplyEvent, None, None]

_LARGEST_DEFAULT_CONTEXT = 32_768
_SMALLEST_DEFAULT_CONTEXT = 2048
_SMALLEST_CONTEXT = 64
_PARKING_BYTES = 192 << 20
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
        model._inherited.append(model._scheduler)
        model._new_scheduler()


def shared_model(model: ModelName, context_size: int | None = None, backend: str | None = None) -> "LocalModel":
    """The `LocalModel` that everyone who asks for this model gets, KV cache included."""
    with _loading:
        path = locate(model)
        key = (identity(path), context_size, choose_backend(model, path, backend).backend)
        loaded = _models[key] = _models.get(key) or LocalModel(model, context_size=context_size, backend=backend)
        _latest.append(loaded)
        return loaded


class LocalModel:
    """Replies are written on a thread of their own, several at a time.

    A reader that is slow, stops reading, or calls the model again in mid-stream therefore blocks nobody.
    """

    def __init__(
        self,
        model: ModelName = None,
        *,
        backend: str | None = None,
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
        self.review = review
        choice = choose_backend(model, self.path, backend, gpu_layers)
        self.backend = choice.backend
        self.backend_reason = choice.reason
        self._force_tokens = force_tokens
        self._drafts = drafts
        self._load = shared_weights(self.path, self.backend, threads, gpu_layers)
        self._weights = self._load.result()
        self.threads = self._weights.threads
        self.context_size = _context_size(self._weights, context_size)
        self._snapshots = Snapshots(home() / "snapshots", self._weights.identity) if snapshots else None
        self._vocabulary = Vocabulary(self._weights, self._snapshots)
        self._prompter = Prompter(self._weights, self._vocabulary, self.context_size)
        self._sampling = recommended_sampling(self._weights)
        self.tool_support = support_of(self._prompter.formats)
        self._formats: dict[Traits, ReplyFormat] = {}
        self._inherited: list[Scheduler] = []
        """The schedulers of the processes that this one was forked from. Freeing one might wait for their threads."""
        self._warming: Future[Any]
        self._new_scheduler()
        self._scheduler.start()
        _every_model.add(self)

    @property
    def fingerprint(self) -> str:
        return self._weights.fingerprint

    def warm(self, request: Request) -> None:
        """Use idle time on a request whose last message may yet go on. Any real request stops this at once."""
        self._warming.cancel()
        has_shortlist = request.shortlist and len(request.tools) > MOST_SHOWN
        if not (has_shortlist and request.messages[-1].role == "user"):
            self._warming = self._scheduler.submit(self._reading_ahead(request))

    def clip(self, text: str, max_tokens: int) -> str:
        # No one result may crowd the rest out of a small context.
        budget = min(max_tokens, self.context_size // 4)
        if len(text) * 4 <= budget:
            return text
        start = text[: budget * 16]
        tokens = self._vocabulary.encode_text(start)
        if len(tokens) <= budget:
            return start
        return start[: len(self._vocabulary.decode(tokens[:budget]))]

    def reply(self, request: Request) -> Events:
        self._warming.cancel()
        if wrong := [token for token in request.logit_bias if not 0 <= token < len(self._vocabulary.pieces)]:
            raise RequestError(f"logit_bias names token {wrong[0]}, which this model does not have.")
        request = with_sampling(request, self._sampling)
        decline = self._declining_tool(request)
        if decline and request.callable_tools:
            request = replace(request, tools=[*request.callable_tools, ToolDefinition(decline)], allowed_tools=None)
        elif decline:  # such a model answers in prose only when it is offered no tools
            request = replace(request, tools=())
        # Here and not in the queue, so that a request that cannot work is refused at once.
        prompt = self._prompter.build(request)
        yield ReplyStart()
        if prompt.dropped_turns:
            yield self._notice_of_dropped(prompt.dropped_turns)
        has_called = False
        with closing(self._events(request, prompt)) as events:
            for event in events:
                if isinstance(event, CallStarted) and event.name == decline:
                    break
                has_called |= isinstance(event, CallReady)
                yield event
            else:
                return
        if has_called:
            yield ReplyEnd("stop", Usage(len(prompt.tokens)), prompt.shortlist)
        else:
            prose = replace(request, tool_choice="none", tools=())
            yield from self._events(prose, self._prompter.build(prose))

    def name_likelihoods(self, request: Request, names: Sequence[str]) -> list[float]:
        prompt = self._prompter.build(request, names)
        scores: list[float] = self._scheduler.submit(self._scoring(prompt, names)).result()
        return scores

    def count_tokens(self, request: Request) -> int:
        return len(self._prompter.build(request).tokens)

    def tokens_of(self, request: Request, reply: Message) -> tuple[Prompt, list[int]]:
        """The prompt that the model is given for a request, and the tokens that it would write for this reply."""
        prompt = self._prompter.build(request, [call.name for call in reply.tool_calls])
        return prompt, [*self._prompter.reply_tokens(prompt, reply), self._weights.eos]

    def _new_scheduler(self) -> None:
        weights = self._weights
        make_cache = partial(PrefixCache, weights, min(_PARKING_BYTES, free_memory() // 8), self._snapshots)
        self._scheduler = Scheduler(make_cache, self.context_size, weights.usual_costs)
        self._drafter = Drafter(self._vocabulary.pieces, self._scheduler.costs, may_guess=not weights.recurrent)
        self._warming = Future()

    def _declining_tool(self, request: Request) -> str:
        """The tool, if any, by which this model asks to answer in prose."""
        formats = self._prompter.formats
        if formats and request.tools and not request.call_required:
            return formats[-1].traits.family.decline
        return ""

    def _notice_of_dropped(self, count: int) -> Notice:
        turns = "turn was" if count == 1 else f"{count} turns were"
        return Notice(f"The oldest {turns} left out of the prompt to fit the context of {self.context_size:,} tokens.")

    def _events(self, request: Request, prompt: Prompt) -> Events:
        return relay(lambda emit: self._scheduler.submit(self._writing(request, prompt, emit)), request.cancel)

    # The rest runs on the model thread.

    def _writing(self, request: Request, prompt: Prompt, emit: Callable[[ReplyEvent], None]) -> Work:
        drafter = self._drafter if self._force_tokens else None
        writer = ReplyWriter(request, prompt, self._prompter, self._format(prompt.traits), drafter, emit)
        if self._drafts:
            writer.use_guesses()
        yield from writer.work()

    def _reading_ahead(self, request: Request) -> Work:
        prompt = self._prompter.build(request)
        longer = replace(request.messages[-1], content=f"{request.messages[-1].content}~")
        other = self._prompter.build(replace(request, messages=[*request.messages[:-1], longer]))
        self._format(prompt.traits)
        if certain := prompt.tokens[: common_prefix(prompt.tokens, other.tokens)]:
            yield Proposal(prompt, certain)

    def _scoring(self, prompt: Prompt, names: Sequence[str]) -> Work:
        start = prompt.tokens + self._format(prompt.traits).before_name()
        scores = []
        for name in names:
            tokens = self._vocabulary.encode_text(name)[:_LONGEST_NAME]
            if len(start) + len(tokens) > self.context_size:
                scores.append(0.0)
                continue
            evaluation = yield Proposal(prompt, start, tokens[:-1], list(range(len(tokens))))
            scores.append(sum(map(log_chance, evaluation.rows, tokens)))
        return scores

    def _format(self, traits: Traits) -> ReplyFormat:
        if traits not in self._formats:
            self._formats[traits] = ReplyFormat(self._vocabulary, traits)
        return self._formats[traits]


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
    return min(trained, _LARGEST_DEFAULT_CONTEXT, max(affordable // 256 * 256, _SMALLEST_DEFAULT_CONTEXT))
