"""The decode loop.

A step evaluates one batch: the sampled token, the tokens that the grammar forces, then a draft. A draft token
is kept only if the model then picks that very token, so drafts save steps and never change the reply.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from onhand.engine.cache import PrefixCache
from onhand.engine.constraint import Constraint
from onhand.engine.llama import Interrupt, Logits
from onhand.engine.sampling import Sampler

_LONGEST_DRAFT = 16


@dataclass
class Decoding:
    """Yields the tokens of one reply. Between tokens the caller may change the sampler or the prompt, or `insert`."""

    cache: PrefixCache
    prompt: Sequence[int]
    constraint: Constraint
    sampler: Sampler
    ends: Collection[int]
    interrupt: Interrupt
    checkpoints: Sequence[int] = ()
    forcing: bool = True

    cached: int = field(default=0, init=False)
    steps: int = field(default=0, init=False)
    out_of_room: bool = field(default=False, init=False)
    _queued: list[int] = field(default_factory=list, init=False)

    def insert(self, tokens: list[int]) -> None:
        """Have these tokens come next, if the grammar allows them here."""
        if not self._queued and self.constraint.allows(tokens):
            self._queued = tokens.copy()

    def __iter__(self) -> Iterator[int]:
        cache = self.cache
        prompt: Sequence[int] | None = None
        reply: list[int] = []
        batch: list[int] = []  # settled, and not yet evaluated
        draft: list[int] = []  # evaluated, and not yet settled
        rows: list[Logits] = []  # the logits before each token of the draft, and after the last
        while not self.constraint.finished:
            if prompt is not self.prompt:
                prompt = self.prompt
                self.cached = min(cache.seek(whole := [*prompt, *reply]), len(prompt))
                batch, draft, rows = whole[len(cache.tokens) :], [], []
            room = cache.limit - (len(cache.tokens) - len(draft) + len(batch))
            if room <= 0:
                self.out_of_room = True
                return
            if self.forcing and not self._queued:
                self._queued = self.constraint.forced()
            if not self._queued and not rows:
                draft = (
                    self.constraint.likely()[: min(room, _LONGEST_DRAFT)]
                    if self.forcing and cache.can_take_back
                    else []
                )
                rows = cache.extend(batch + draft, self.interrupt, 1 + len(draft), self.checkpoints)
                self.steps += 1
                batch = []
            token = self._queued.pop(0) if self._queued else self._choose(rows[0])
            if token in self.ends:
                return
            if draft[:1] == [token]:
                draft, rows = draft[1:], rows[1:]
            else:
                if draft:
                    cache.truncate(len(cache.tokens) - len(draft))
                draft, rows = [], []
                batch.append(token)
            self.constraint.accept(token)
            reply.append(token)
            yield token

    def _choose(self, logits: Logits) -> int:
        # The model's own choice is nearly always allowed, and one token is far cheaper to test than all.
        token = self.sampler.pick(logits)
        if self.constraint.allows([token]):
            return token
        allowed = self.constraint.allowed()
        # A model that is denied the prose it wanted has not thereby chosen to call a tool.
        if token not in (decisive := list(self.sampler.decisive)) and allowed.sum() > allowed[decisive].sum():
            allowed[decisive] = False
        return self.sampler.pick(np.where(allowed, logits, np.float32(-np.inf)))
