"""Where the model hesitates in a call, tip it towards what the request says."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from onhand.engine.llama import Logits
from onhand.models.review.fitted import WEIGHTS
from onhand.models.review.judging import Judge

REACH = 8.0
"""A token that is further than this behind the likeliest, in log-odds, is not considered."""
MOST_CANDIDATES = 10
_LONGEST_CALL = 1000  # in bytes; past this the model is writing something of its own


@dataclass
class Steering:
    judge: Judge
    pieces: Sequence[bytes]
    ends: Collection[int]
    opener: int
    is_first: bool
    """Whether the next logits are those for the very start of the reply."""

    def __call__(self, logits: Logits) -> dict[int, float]:
        """A bias for each token that has a chance."""
        if self.is_first:
            self.is_first = False
            if self.judge.reply.length is None:
                return self.judge.towards_opening(logits, self.opener)
        if (length := self.judge.reply.length) is None or length > _LONGEST_CALL:
            return {}
        near = np.flatnonzero(logits > logits.max() - REACH)
        tokens = near[np.argsort(-logits[near])][:MOST_CANDIDATES].tolist()
        if len(tokens) < 2:
            return {}
        biases = [self._bias(None if it in self.ends else self.pieces[it]) for it in tokens]
        # None is negative, or a token that was never considered could win.
        return {token: bias - min(biases) for token, bias in zip(tokens, biases, strict=True)}

    def _bias(self, piece: bytes | None) -> float:
        return sum(WEIGHTS["steering"].get(cue, 0) * strength for cue, strength in self.judge.reply.cues(piece).items())
