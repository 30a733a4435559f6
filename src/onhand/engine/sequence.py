"""The decode loop of one reply.

A proposal holds the sampled token, the tokens that the grammar forces, then a draft. A draft token is kept only if the
model then picks that very token, so drafts save steps and never change the reply.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from onhand.backends.base import Logits
from onhand.engine.constraint import Constraint
from onhand.engine.drafting import Drafter, Guesser, Step
from onhand.engine.jobs import Evaluation, Proposal
from onhand.engine.prefixes import Source
from onhand.engine.sampling import Sampler

_MOST_REFUSALS = 32
"""After this many of the model's choices in one place, its first choice stands."""


@dataclass
class ReplySequence:
    """Take tokens with `next_token`. When it has none and is not `finished`, evaluate `propose` and `accept` that.

    Between tokens the caller may change the sampler, `replace_prompt` or `insert`.
    """

    prompt: Source
    constraint: Constraint
    sampler: Sampler
    ends: Collection[int]
    context_size: int
    drafter: Drafter | None
    """Without one, nothing is forced either: each token has a step."""
    guesser: Guesser | None = None
    permits: Callable[[int], bool] | None = None
    """A further test of a token that the model picks, for what a grammar cannot say."""

    cached: int = field(default=0, init=False)
    steps: int = field(default=0, init=False)
    logits: Logits | None = field(default=None, init=False)
    """Those that the latest token was chosen from, unless it was forced."""
    _reply: list[int] = field(default_factory=list, init=False)
    _text: bytes = field(default=b"", init=False)
    _free_bytes: int = field(default=0, init=False)
    """How many of the text's last bytes the grammar left to the model."""
    _has_ended: bool = field(default=False, init=False)
    _queued: list[int] = field(default_factory=list, init=False)
    _foreseen: list[Step] = field(default_factory=list, init=False)
    _rows: dict[int, Logits] = field(default_factory=dict, init=False)
    """By the length of the reply that they follow."""
    _proposed_rows: list[int] = field(default_factory=list, init=False)
    _evaluated: int = field(default=0, init=False)
    """How many tokens of the prompt and the reply the model has read."""

    @property
    def out_of_room(self) -> bool:
        return self._length >= self.context_size and not self.constraint.finished

    @property
    def finished(self) -> bool:
        return self._has_ended or self.constraint.finished or self.out_of_room

    def insert(self, tokens: list[int]) -> bool:
        """Have these tokens come next, if the grammar allows them here."""
        if self._queued or not tokens or not self.constraint.allows(tokens):
            return False
        self._queued = tokens.copy()
        return True

    def replace_prompt(self, prompt: Source) -> None:
        self.prompt = prompt
        self._drop_draft()
        self._evaluated = 0

    def next_token(self) -> int | None:
        if self.finished:
            return None
        if self.drafter and not self._queued:
            self._queued = self.constraint.forced()
        if self._queued:
            self.logits = None
            token = self._queued.pop(0)
        elif len(self._reply) in self._rows:
            self.logits = self._rows[len(self._reply)]
            token = self._choose(self.logits)
        else:
            return None
        self._settle(token)
        return None if self._has_ended else token

    def propose(self) -> Proposal:
        draft: list[Step] = []
        if self.drafter and self.drafter.may_guess:
            self._foreseen = self.drafter.foresee(self.guesser, self.constraint, self._text, self._free_bytes)
            worth = self.drafter.worth(self._foreseen, max(self._length - self._evaluated, 1))
            draft = self._foreseen[: min(worth, self.context_size - self._length)]
        # Logits are needed only where the model has a choice.
        self._proposed_rows = [index for index, step in enumerate(draft) if not step.forced]
        self._proposed_rows.append(len(draft))
        tokens = self.prompt.tokens + self._reply
        return Proposal(self.prompt, tokens, [step.token for step in draft], self._proposed_rows)

    def accept(self, evaluation: Evaluation) -> None:
        self.steps += 1
        self.cached = min(evaluation.reused, len(self.prompt.tokens))
        self._evaluated = self._length + self._proposed_rows[-1]
        lengths = [len(self._reply) + row for row in self._proposed_rows]
        self._rows = dict(zip(lengths, evaluation.rows, strict=True))

    @property
    def _length(self) -> int:
        return len(self.prompt.tokens) + len(self._reply)

    def _settle(self, token: int) -> None:
        step = self._foreseen[0] if self._foreseen else None
        was_foreseen = step is not None and step.token == token
        was_chosen = self.logits is not None
        guesses = step.guesses if step else ()
        if self.drafter:
            if was_chosen:
                self.drafter.learn(guesses, token)
            piece = self.drafter.pieces[token]
            was_punctuation = was_foreseen and not guesses
            self._free_bytes = self._free_bytes + len(piece) if was_chosen and not was_punctuation else 0
            self._text += piece
        if token in self.ends:
            self._has_ended = True
            return
        if was_foreseen:
            del self._foreseen[0]
        else:
            self._drop_draft()
        self.constraint.accept(token)
        self._reply.append(token)

    def _drop_draft(self) -> None:
        self._foreseen = []
        self._rows = {}
        self._evaluated = min(self._evaluated, self._length)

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
        decisive = list(self.sampler.decisive)
        if token not in decisive and allowed.sum() > allowed[decisive].sum():
            allowed[decisive] = False
        return self.sampler.pick(np.where(allowed, logits, np.float32(-np.inf)))
