"""Pick a token from logits."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from onhand.backends.base import Logits


@dataclass
class Sampler:
    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    seed: int | None = None
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    repetition_penalty: float = 1.0
    """What a seen token's logit is divided by, or multiplied by if it is negative."""
    logit_bias: Mapping[int, float] = field(default_factory=dict)
    seen: Counter[int] = field(default_factory=Counter)
    """The tokens that the penalties count."""
    decisive: frozenset[int] = frozenset()
    """Tokens never left to chance: one is picked if, and only if, it is the most likely."""
    _random: np.random.Generator = field(init=False)

    def __post_init__(self) -> None:
        self._random = np.random.default_rng(None if self.seed is None else self.seed % 2**64)

    def pick(self, logits: Logits) -> int:
        has_penalties = self.presence_penalty or self.frequency_penalty or self.repetition_penalty != 1
        if self.logit_bias or (self.seen and has_penalties):
            logits = self._adjusted(logits)
        best = int(logits.argmax())
        if self.temperature <= 0 or logits[best] == -np.inf or best in self.decisive:
            return best
        # What is rarer than this floor could not be drawn in a lifetime, and leaving it out saves most of the work.
        floor = logits[best] + self.temperature * math.log(max(self.min_p, 1e-12))
        tokens = np.flatnonzero(logits >= floor)
        if self.decisive:
            tokens = tokens[~np.isin(tokens, list(self.decisive))]
        if self.top_k or self.top_p < 1:
            tokens = tokens[np.argsort(-logits[tokens], kind="stable")][: self.top_k or None]
        mass = np.cumsum(np.exp((logits[tokens] - logits[best]).astype(np.float64) / self.temperature))
        total = mass[np.searchsorted(mass, self.top_p * mass[-1])]
        return int(tokens[np.searchsorted(mass, self._random.random() * total)])

    def _adjusted(self, logits: Logits) -> Logits:
        logits = logits.copy()
        seen = list(self.seen)
        logits[seen] *= np.where(logits[seen] > 0, 1 / self.repetition_penalty, self.repetition_penalty)
        logits[seen] -= [self.presence_penalty + self.frequency_penalty * count for count in self.seen.values()]
        logits[list(self.logit_bias)] += list(self.logit_bias.values())
        return logits
