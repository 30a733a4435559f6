"""The KV cache, reused for whatever a prompt shares with earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onhand.engine.llama import Context, Interrupt, Logits, State, Weights

_FIRST_CAPACITY = 2048
_WORTH_PARKING = 128  # fewer tokens than this are not worth a copy of the whole state
_WORTH_RESTORING = 16


def common_prefix(a: Sequence[int], b: Sequence[int]) -> int:
    length = min(len(a), len(b))
    differences = np.flatnonzero(np.asarray(a[:length]) != np.asarray(b[:length]))
    return int(differences[0]) if len(differences) else length


@dataclass(eq=False)
class _Parked:
    tokens: list[int]
    state: State
    floor: int


class PrefixCache:
    """One live sequence, and a few parked copies of earlier ones.

    A sequence can be rewound only as far as its floor: anywhere for most models, within the window that is
    still held for sliding-window ones, and nowhere for recurrent ones, which rely on parked checkpoints.

    llama.cpp touches all of a context's memory at once, so the context starts small and is replaced as it fills.
    """

    def __init__(self, weights: Weights, limit: int, threads: int, parking_bytes: int) -> None:
        self._weights, self._threads, self._parking_bytes = weights, threads, parking_bytes
        self.limit = limit
        self.tokens: list[int] = []
        self._parked: list[_Parked] = []  # the least recently used first
        self._context: Context | None = Context(weights, min(limit, _FIRST_CAPACITY), threads)

    def seek(self, prompt: Sequence[int]) -> int:
        """Make the live sequence the longest known prefix of `prompt`, and return its length.

        The last token is always left to evaluate, since a state holds no logits.
        """

        def usable(tokens: list[int], floor: int) -> int:
            shared = common_prefix(tokens, prompt[:-1])
            return shared if shared >= floor else 0

        context = self._with_room(0)
        keep = usable(self.tokens, self._floor(context.oldest))
        best = max(self._parked, key=lambda it: usable(it.tokens, it.floor), default=None)
        if len(self.tokens) - keep >= _WORTH_PARKING and not self._weights.recurrent:
            self._park()
        if best and (better := usable(best.tokens, best.floor)) >= keep + _WORTH_RESTORING:
            self._parked.sort(key=lambda it: it is best)
            self.tokens = []
            self._restore(self._with_room(len(best.tokens)), best.tokens, best.state)
            keep = min(better, len(self.tokens))
        self.truncate(keep)
        return len(self.tokens)

    def extend(
        self, tokens: Sequence[int], interrupt: Interrupt, rows: int = 1, checkpoints: Sequence[int] = ()
    ) -> list[Logits]:
        """Evaluate more tokens. `checkpoints` are lengths that a later prompt is likely to rewind to."""
        start = len(self.tokens)
        self._with_room(start + len(tokens))
        if self._weights.recurrent:
            for length in sorted(checkpoints):
                if len(self.tokens) < length <= start + len(tokens) - rows:
                    self._evaluate(tokens[len(self.tokens) - start : length - start], interrupt)
                    self._park()
        return self._evaluate(tokens[len(self.tokens) - start :], interrupt, rows)

    @property
    def can_take_back(self) -> bool:
        """Whether `truncate` can undo the last few tokens."""
        return not self._weights.recurrent

    def _evaluate(self, tokens: Sequence[int], interrupt: Interrupt, rows: int = 1) -> list[Logits]:
        context = self._with_room(0)
        self.tokens += tokens
        try:
            return context.evaluate(tokens, interrupt, rows)
        except BaseException:
            # Whole batches are kept, but a recurrent state may have been half updated.
            self.truncate(0 if self._weights.recurrent else context.length)
            raise

    def _floor(self, oldest: int) -> int:
        if self._weights.recurrent:
            return len(self.tokens)
        return min(oldest + self._weights.window, len(self.tokens)) if oldest else 0

    def truncate(self, length: int) -> None:
        context = self._with_room(0)
        if not context.truncate(length):
            context.truncate(length := 0)
        del self.tokens[length:]

    def _park(self) -> None:
        context = self._with_room(0)
        size = context.state_size()
        if size > self._parking_bytes:
            return
        # A saved state keeps only the last window.
        window = self._weights.window
        floor = self._floor(max(len(self.tokens) - window, 0) if window else 0)
        self._parked = [it for it in self._parked if it.floor < floor or it.tokens != self.tokens[: len(it.tokens)]]
        while size + sum(len(it.state) for it in self._parked) > self._parking_bytes:
            del self._parked[0]
        self._parked.append(_Parked(self.tokens.copy(), context.save(), floor))

    def _restore(self, context: Context, tokens: list[int], state: State) -> None:
        self.tokens = tokens.copy() if context.restore(state) else []

    def _with_room(self, length: int) -> Context:
        if self._context and length <= self._context.capacity:
            return self._context
        tokens, self.tokens = self.tokens, []
        state = self._context.save() if self._context and tokens else None
        if self._context:
            self._context.close()  # before the next is made, so that the two are never held at once
        self._context = None
        self._context = Context(
            self._weights, min(self.limit, max(length * 5 // 4 + 256, _FIRST_CAPACITY)), self._threads
        )
        if state is not None:
            self._restore(self._context, tokens, state)
            if not self.tokens:
                self._evaluate(tokens, Interrupt())
        return self._context
