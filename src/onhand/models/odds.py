"""How sure a local model was of what it wrote."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from onhand.events import CallOdds, CallReady, ParseEvent, ReplyEvent, TokenOdds
from onhand.messages import ToolCall

Logits = NDArray[np.float32]

SURE = 9.0
"""A margin, in log-odds, past which more says nothing."""
_NEGLIGIBLE = 12
"""Tokens this far behind the likeliest add nothing to a sum of chances."""


def log_chance(logits: Logits, token: int) -> float:
    best = logits.max()
    return float(logits[token] - best - np.log(np.exp(logits[logits > best - _NEGLIGIBLE] - best).sum()))


def odds_of(token: int, logits: Logits | None, alternatives: int, pieces: list[bytes]) -> TokenOdds:
    if logits is None:
        return TokenOdds(pieces[token], 0.0, (TokenOdds(pieces[token], 0.0),)[:alternatives])
    offset = log_chance(logits, token) - float(logits[token])
    likeliest = sorted(np.argpartition(-logits, alternatives)[:alternatives], key=lambda other: -logits[other])
    others = tuple(TokenOdds(pieces[other], float(logits[other]) + offset) for other in likeliest)
    return TokenOdds(pieces[token], float(logits[token]) + offset, others)


def margin_of(logits: Logits, token: int) -> float:
    """How far a token is ahead of the likeliest other."""
    return float(logits[token] - np.delete(logits, token).max())


def logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-max(odds, -50)))


@dataclass
class Trace:
    """One call's text, with the log-probability of each token that the model chose."""

    opener_margin: float = SURE
    text: bytes = b""
    starts: list[int] = field(default_factory=list)
    chances: list[float] = field(default_factory=list)

    def add(self, piece: bytes, chance: float | None) -> None:
        if chance is not None:
            self.starts.append(len(self.text))
            self.chances.append(chance)
        self.text += piece

    @property
    def probability(self) -> float:
        return math.exp(sum(self.chances)) * logistic(self.opener_margin)

    def odds(self, call: ToolCall) -> CallOdds:
        places = [self.text.find(call.name.encode()) + len(call.name)]
        for key in call.arguments:
            places.append(max(self.text.find(f'"{key}":'.encode(errors="replace"), places[-1]), places[-1]))
        parts: list[list[float]] = [[] for _ in places]
        for start, chance in zip(self.starts, self.chances, strict=True):
            # Doubt at an opening brace is about whether to give arguments at all, and says nothing against the call.
            if not self.text.startswith(b" {", start):
                # The comma before a key is the choice to write that argument.
                parts[bisect_right(places, start + len(', "'), lo=1) - 1].append(chance)
        return CallOdds(parts[0], dict(zip(call.arguments, parts[1:], strict=True)))


class Tracer:
    """Follows a reply token by token, and keeps the trace of its latest call."""

    def __init__(self) -> None:
        self.trace = Trace()

    def observe(self, token: int, piece: bytes, logits: Logits | None, was_in_call: bool, in_call: bool) -> None:
        if was_in_call:
            self.trace.add(piece, None if logits is None else log_chance(logits, token))
        elif in_call:
            self.trace = Trace(SURE if logits is None else margin_of(logits, token), piece)

    def with_odds(self, events: Iterable[ParseEvent]) -> Iterator[ReplyEvent]:
        for event in events:
            if isinstance(event, CallReady):
                yield self.trace.odds(event.call)
                event = CallReady(replace(event.call, confidence=round(self.trace.probability, 3)))
            yield event
