"""A prompt's tokens, and what it shares with others."""

from collections.abc import Callable
from dataclasses import dataclass

_TOKENS_COMPARED_AT_ONCE = 64


@dataclass(frozen=True)
class Source:
    """A prompt, as far as the cache needs to know it."""

    tokens: list[int]
    shared: Callable[[], int] = lambda: 0
    """How many of them other conversations will have too. Asked only when it matters."""
    may_store: bool = False
    """Whether those may be written to disk."""
    audience: str = ""
    """Only what was evaluated for the same audience is reused."""


def common_prefix(first: list[int], second: list[int]) -> int:
    most = min(len(first), len(second))
    length, step = 0, _TOKENS_COMPARED_AT_ONCE
    while length + step <= most and first[length : length + step] == second[length : length + step]:
        length += step
    while length < most and first[length] == second[length]:
        length += 1
    return length


def reusable_length(known: list[int], floor: int, wanted: list[int]) -> int:
    """How many tokens of a sequence that cannot be rewound below `floor` are of use for another."""
    shared = common_prefix(known, wanted)
    return shared if shared >= floor else 0
