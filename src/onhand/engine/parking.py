"""Copies of sequences that have left the KV cache, kept in memory in case their conversations go on."""

from dataclasses import dataclass

from onhand.backends.base import State
from onhand.engine.prefixes import reusable_length


@dataclass(eq=False)
class Parked:
    tokens: list[int]
    floor: int
    """The shortest length to which it can be rewound."""
    audience: str
    state: State


class Parking:
    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._parked: list[Parked] = []  # the least recently used first

    def best_for(self, tokens: list[int], audience: str) -> tuple[Parked | None, int]:
        """The one that has most of these tokens, and how many."""
        best, best_length = None, 0
        for parked in self._parked:
            length = reusable_length(parked.tokens, parked.floor, tokens)
            if parked.audience == audience and length > best_length:
                best, best_length = parked, length
        return best, best_length

    def note_use(self, parked: Parked) -> None:
        self._parked.remove(parked)
        self._parked.append(parked)

    def make_room(self, size: int, tokens: list[int], floor: int, audience: str) -> bool:
        """For a state that is yet to be made, so that the limit holds even then. False if it is too large."""
        if size > self.most_bytes:
            return False
        for parked in list(self._parked):
            is_prefix = parked.tokens == tokens[: len(parked.tokens)]
            if is_prefix and parked.floor >= floor and parked.audience == audience:
                self._parked.remove(parked)
        while size + sum(len(parked.state) for parked in self._parked) > self.most_bytes:
            del self._parked[0]
        return True

    def add(self, parked: Parked) -> None:
        self._parked.append(parked)
