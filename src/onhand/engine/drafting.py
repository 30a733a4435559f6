"""Decide how much to draft: as far as the time that it is likely to save is more than the time that it takes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from onhand.engine.constraint import Constraint

_LONGEST = 48
_LEAST_CHANCE = 0.15
_PRIOR_WEIGHT = 4
_MEMORY = 200


class Guess(NamedTuple):
    token: int
    kind: Hashable
    """Guesses of one kind are taken to be right equally often."""
    prior: float


Guesser = Callable[[bytes, int, Constraint], Iterable[Guess]]
"""From the reply so far, and how many of its last bytes the grammar left free, to guesses at its next token."""


class Costs:
    """What a batch costs on this machine, fitted to the batches that were run.

    A lone token takes another path through llama.cpp than several do, so it has a cost of its own.
    """

    _PRIOR = np.array([1.0, 1.45, 0.22, 0.1])  # a lone token; a batch, each token, each further row of logits

    def __init__(self) -> None:
        self._moments, self._totals, self._scale = np.zeros((4, 4)), np.zeros(4), 0.0
        self.lone, self.batch, self.token, self.row = self._PRIOR

    def of(self, tokens: int, rows: int) -> float:
        return float(self.lone if tokens == 1 else self.batch + tokens * self.token + (rows - 1) * self.row)

    def record(self, tokens: int, rows: int, seconds: float) -> None:
        if tokens > _LONGEST + 16:
            return
        features = np.array([1.0, 0, 0, 0] if tokens == 1 else [0, 1.0, tokens, rows - 1])
        if self._scale:  # a pause for something else is not the batch's cost
            seconds = min(seconds, 1.5 * self.of(tokens, rows))
        keep, scale = 1 - 1 / _MEMORY, seconds / (features @ self._PRIOR)
        self._scale = 0.8 * self._scale + 0.2 * scale if self._scale else scale
        self._moments = keep * self._moments + np.outer(features, features)
        self._totals = keep * self._totals + features * seconds
        pull = np.diag([1.0, 1, 30, 30])
        fitted = np.linalg.solve(self._moments + pull, self._totals + pull @ self._PRIOR * self._scale)
        self.lone, self.batch, self.token, self.row = np.maximum(fitted, 0)


@dataclass
class Step:
    """A token of a draft."""

    token: int
    forced: bool
    chance: float = 1.0
    guesses: Sequence[Guess] = ()


@dataclass
class Drafter:
    """Lasts as long as the model, and learns how often each kind of guess is right."""

    pieces: Sequence[bytes]
    costs: Costs = field(default_factory=Costs)
    _tallies: dict[Hashable, tuple[float, float]] = field(default_factory=dict)

    def chance(self, guess: Guess) -> float:
        right, tried = self._tallies.get(guess.kind, (0, 0))
        return (right + guess.prior * _PRIOR_WEIGHT) / (tried + _PRIOR_WEIGHT)

    def learn(self, guesses: Iterable[Guess], token: int) -> None:
        for guess in guesses:
            right, tried = self._tallies.get(guess.kind, (0, 0))
            keep = 1 - 1 / _MEMORY
            self._tallies[guess.kind] = (right * keep + (guess.token == token), tried * keep + 1)

    def foresee(self, guesser: Guesser | None, constraint: Constraint, written: bytes, free: int) -> list[Step]:
        """The likeliest way for the reply to go on, through forced tokens and guessed ones, until it is unlikely."""
        steps: list[Step] = []
        chance, original = 1.0, constraint
        ahead: list[Step] = []
        while len(steps) < _LONGEST and not constraint.finished:
            if not ahead and steps:
                ahead = [Step(token, forced=True) for token in constraint.forced()]
            if not ahead and (likely := constraint.likely()):
                ahead, free = [Step(token, forced=False, chance=0.99) for token in likely], 0
            if ahead:
                step, free = ahead.pop(0), 0
            else:
                guesses = (
                    [it for it in guesser(written, free, constraint) if constraint.allows([it.token])]
                    if guesser
                    else []
                )
                if not guesses:
                    break
                best = max(guesses, key=self.chance)
                step = Step(best.token, False, self.chance(best), guesses)
                free += len(self.pieces[step.token])
            steps.append(step)
            written += self.pieces[step.token]
            if (chance := chance * step.chance) < _LEAST_CHANCE:
                break
            constraint = constraint.copy() if constraint is original else constraint
            constraint.accept(step.token)
        return steps

    def worth(self, steps: Sequence[Step], settled: int) -> int:
        """How many of the steps to evaluate along with `settled` tokens."""
        costs = self.costs
        chance, saved, rows, best, best_gain = 1.0, 0.0, 1, 0, 0.0
        for count, step in enumerate(steps, 1):
            chance *= step.chance
            rows += not step.forced
            # A guessed token spares a step of its own. A forced one would have made the next step a batch.
            opens_a_run = step.forced and not steps[count - 2].forced
            saved += chance * (
                costs.of(2, 1) - costs.lone if opens_a_run else costs.token if step.forced else costs.lone
            )
            gain = saved - (costs.of(settled + count, rows) - costs.of(settled, 1))
            if gain > best_gain:
                best, best_gain = count, gain
        return best
