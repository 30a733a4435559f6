"""The decode loop.

A step evaluates one batch: the sampled token, the tokens that the grammar forces, then a draft. A draft token
is kept only if the model then picks that very token, so drafts save steps and never change the reply.
"""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from onhand.engine.cache import PrefixCache, Source
from onhand.engine.constraint import Constraint
from onhand.engine.drafting import Drafter, Guesser, Step
from onhand.engine.llama import Interrupt, Logits
from onhand.engine.sampling import Sampler

_MOST_REFUSALS = 32
"""After this many of the model's choices in one place, its first choice stands."""


@dataclass
class Decoding:
    """Yields the tokens of one reply. Between tokens the caller may change the sampler or the prompt, or `insert`."""

    cache: PrefixCache
    prompt: Source
    constraint: Constraint
    sampler: Sampler
    ends: Collection[int]
    interrupt: Interrupt
    drafter: Drafter | None
    """Without one, nothing is forced either: each token has a step."""
    guesser: Guesser | None = None
    permits: Callable[[int], bool] | None = None
    """A further test of a token that the model picks, for what a grammar cannot say."""

    cached: int = field(default=0, init=False)
    steps: int = field(default=0, init=False)
    out_of_room: bool = field(default=False, init=False)
    logits: Logits | None = field(default=None, init=False)
    """Those that the latest token was chosen from, unless it was forced."""
    _queued: list[int] = field(default_factory=list, init=False)
    _written: bytes = field(default=b"", init=False)
    _free: int = field(default=0, init=False)

    def insert(self, tokens: list[int]) -> bool:
        """Have these tokens come next, if the grammar allows them here."""
        if self._queued or not tokens or not self.constraint.allows(tokens):
            return False
        self._queued = tokens.copy()
        return True

    def __iter__(self) -> Iterator[int]:
        cache = self.cache
        prompt: Source | None = None
        sequence: list[int] = []  # the prompt, and the reply as far as it is settled
        foreseen: list[Step] = []
        rows: dict[int, Logits] = {}  # by the length of the sequence that they follow
        while not self.constraint.finished:
            if prompt is not self.prompt:
                sequence = [*self.prompt.tokens, *sequence[len(prompt.tokens) if prompt else 0 :]]
                prompt, rows, foreseen = self.prompt, {}, []
                self.cached = min(cache.prepare(sequence, prompt, self.interrupt), len(prompt.tokens))
            if len(sequence) >= cache.limit:
                self.out_of_room = True
                return
            if self.drafter and not self._queued:
                self._queued = self.constraint.forced()
            if not self._queued and len(sequence) not in rows:
                foreseen, rows = self._step(sequence)
            chosen = not self._queued
            self.logits = rows[len(sequence)] if chosen else None
            token = self._queued.pop(0) if self.logits is None else self._choose(self.logits)
            step = foreseen[0] if foreseen else None
            if self.drafter:
                self.drafter.learn(step.guesses if step and chosen else (), token)
                piece = self.drafter.pieces[token]
                was_free = chosen and not (step and step.token == token and not step.guesses)
                self._written, self._free = self._written + piece, self._free + len(piece) if was_free else 0
            if token in self.ends:
                return
            if step and step.token == token:
                del foreseen[0]
            else:
                foreseen, rows = [], {}
                cache.truncate(len(sequence))
            self.constraint.accept(token)
            sequence.append(token)
            yield token

    def _step(self, sequence: Sequence[int]) -> tuple[list[Step], dict[int, Logits]]:
        cache, drafter, settled = self.cache, self.drafter, len(sequence)
        cache.truncate(settled - 1)
        batch = list(sequence[len(cache.tokens) :])
        foreseen, draft = [], []
        if drafter and cache.can_take_back:
            foreseen = drafter.foresee(self.guesser, self.constraint, self._written, self._free)
            draft = foreseen[: min(drafter.worth(foreseen, len(batch)), cache.limit - settled)]
        # Logits are needed only where the model has a choice.
        lengths = [settled + index for index, step in enumerate(draft) if not step.forced] + [settled + len(draft)]
        batch += [step.token for step in draft]
        started = time.perf_counter()
        rows = cache.extend(batch, self.interrupt, [settled + len(draft) - length for length in lengths])
        if drafter:
            drafter.costs.record(len(batch), len(rows), time.perf_counter() - started)
        self.steps += 1
        return foreseen, dict(zip(lengths, rows, strict=True))

    def _choose(self, logits: Logits) -> int:
        first = token = self._choose_in_grammar(logits)
        for _ in range(_MOST_REFUSALS):
            if self.permits is None or self.permits(token):
                return token
            logits = logits.copy()
            logits[token] = -np.inf
            token = self._choose_in_grammar(logits)
            if logits[token] == -np.inf or not self.constraint.allows([token]):  # nothing else is left
                break
        return first

    def _choose_in_grammar(self, logits: Logits) -> int:
        # The model's own choice is nearly always allowed, and one token is far cheaper to test than all.
        token = self.sampler.pick(logits)
        if self.constraint.allows([token]):
            return token
        allowed = self.constraint.allowed()
        # A model that is denied the prose it wanted has not thereby chosen to call a tool.
        if token not in (decisive := list(self.sampler.decisive)) and allowed.sum() > allowed[decisive].sum():
            allowed[decisive] = False
        return self.sampler.pick(np.where(allowed, logits, np.float32(-np.inf)))
