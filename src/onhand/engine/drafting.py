"""Decide how much to draft: as far as the time that it is likely to save is more than the time that it takes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from onhand.engine.constraint import Constraint
from onhand.engine.costs import Costs

_LONGEST = 48
_LEAST_CHANCE = 0.15
_CHANCE_OF_PUNCTUATION = 0.99
"""That the model splits punctuation which must come next into the usual tokens."""
_PRIOR_WEIGHT = 4
"""As how many tries a guess's prior counts."""
_MEMORY = 200
"""About how many tries back a kind's tally looks."""


class Guess(NamedTuple):
    token: int
    kind: Hashable
    """Guesses of one kind are taken to be right equally often."""
    prior: float


Guesser = Callable[[bytes, int, Constraint], Iterable[Guess]]
"""From the reply so far, and how many of its last bytes the grammar left free, to guesses at its next token."""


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
    costs: Costs
    may_guess: bool = True
    """False for a model that cannot take a token back."""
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
        ahead: list[Step] = []
        chance = 1.0
        while len(steps) < _LONGEST and not constraint.finished:
            if not ahead and steps:
                ahead = [Step(token, forced=True) for token in constraint.forced()]
            if not ahead:
                ahead = [Step(token, forced=False, chance=_CHANCE_OF_PUNCTUATION) for token in constraint.likely()]
            if ahead:
                step = ahead.pop(0)
                free = 0
            elif guesser and (guessed := self._best_of(guesser(written, free, constraint), constraint)):
                step = guessed
                free += len(self.pieces[step.token])
            else:
                break
            steps.append(step)
            written += self.pieces[step.token]
            chance *= step.chance
            if chance < _LEAST_CHANCE:
                break
            if len(steps) == 1:  # the caller's stays where it is
                constraint = constraint.copy()
            constraint.accept(step.token)
        return steps

    def _best_of(self, guesses: Iterable[Guess], constraint: Constraint) -> Step | None:
        allowed = [guess for guess in guesses if constraint.allows([guess.token])]
        if not allowed:
            return None
        best = max(allowed, key=self.chance)
        return Step(best.token, False, self.chance(best), allowed)

    def worth(self, steps: Sequence[Step], unread: int) -> int:
        """How many of the steps to evaluate along with `unread` settled tokens."""
        cost = self.costs.of
        token_cost = cost(3, 1) - cost(2, 1)
        chance, saved, rows = 1.0, 0.0, 1
        best_count, best_gain = 0, 0.0
        for count, step in enumerate(steps, 1):
            chance *= step.chance
            # A batch is spared only by getting as far as the model's next choice.
            if count < len(steps) and steps[count].forced:
                saved += chance * token_cost
                continue
            rows += 1
            saved += chance * cost(2 if step.forced else 1, 1)
            gain = saved - (cost(unread + count, rows) - cost(unread, 1))
            if gain > best_gain:
                best_count, best_gain = count, gain
        return best_count
