"""The KV cache, reused for whatever a prompt shares with earlier ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from onhand.engine.llama import Context, Interrupt, Logits, State, Weights
from onhand.engine.snapshots import Snapshots
from onhand.engine.transposing import transposed

_FIRST_CAPACITY = 1024
_WORTH_PARKING = 128  # fewer tokens than this are not worth a copy of the whole state
_WORTH_RESTORING = 16
_WORTH_STORING = 96
_FLASH_TILE = 64  # flash attention is fast on a CPU only for batches of at least this many
_GENERATION_PROMPT = 8  # about how many of a prompt's last tokens may read differently once the reply is history


@dataclass(frozen=True)
class Source:
    tokens: list[int]
    shared: Callable[[], int] = lambda: 0
    """How many of them other conversations will have too. Asked only when it matters."""
    may_store: bool = False
    """Whether those may be written to disk."""
    audience: str = ""
    """Only what was evaluated for the same audience is reused."""


def common_prefix(a: Sequence[int], b: Sequence[int]) -> int:
    length = min(len(a), len(b))
    differences = np.flatnonzero(np.asarray(a[:length]) != np.asarray(b[:length]))
    return int(differences[0]) if len(differences) else length


@dataclass(eq=False)
class _Parked:
    tokens: list[int]
    state: State
    floor: int
    audience: str


class PrefixCache:
    """One live sequence, and a few parked copies of earlier ones.

    A sequence can be rewound only as far as its floor: anywhere for most models, within the window that is
    still held for sliding-window ones, and nowhere for recurrent ones, which rely on parked checkpoints.

    llama.cpp touches all of a context's memory at once, so the context starts small and is replaced as it fills.
    """

    def __init__(
        self, weights: Weights, limit: int, threads: int, parking_bytes: int, snapshots: Snapshots | None = None
    ) -> None:
        self._weights, self._threads, self._parking_bytes = weights, threads, parking_bytes
        self._snapshots = snapshots
        self._can_switch = not (weights.on_gpu or weights.recurrent or weights.window)
        self.limit = limit
        self.tokens: list[int] = []
        self._audience = ""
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
        best = max(filter(self._is_own, self._parked), key=lambda it: usable(it.tokens, it.floor), default=None)
        if len(self.tokens) - keep >= _WORTH_PARKING and not self._weights.recurrent:
            self._park()
        if best and (better := usable(best.tokens, best.floor)) >= keep + _WORTH_RESTORING:
            self._parked.sort(key=lambda it: it is best)
            self.tokens = []
            self._restore(self._with_room(len(best.tokens)), best.tokens, best.state)
            keep = min(better, len(self.tokens))
        self.truncate(keep)
        return len(self.tokens)

    def prepare(self, sequence: Sequence[int], source: Source, interrupt: Interrupt) -> int:
        """Bring the live sequence near the end of `sequence`, which starts with the source's tokens.

        Returns how many tokens did not have to be evaluated.
        """
        self._switch_audience(source.audience)
        reused, recurrent = self.seek(sequence), self._weights.recurrent
        if len(sequence) - reused < _WORTH_PARKING and not recurrent:
            return reused
        shared = list(sequence[: source.shared()])
        snapshots = self._snapshots if source.may_store and len(shared) - reused >= _WORTH_STORING else None
        if snapshots and (state := snapshots.load(shared, source.audience)) is not None:
            self._restore(self._with_room(len(sequence)), shared, state)
            reused = len(self.tokens)
        self._with_room(len(sequence), flash=self._flash_pays(reused, len(sequence)))
        try:
            if len(self.tokens) < len(shared) and (snapshots or recurrent):
                self._evaluate(shared[len(self.tokens) :], interrupt, ())
                if snapshots:
                    snapshots.save(shared, self._with_room(0).save(), source.audience)
            # A recurrent model cannot rewind, so it keeps the places that later prompts are likely to part at.
            if recurrent and len(self.tokens) == len(shared):
                self._park()
            bulk = sequence[len(self.tokens) : -_GENERATION_PROMPT]
            if bulk and (recurrent or (self._with_room(0).flash and len(bulk) >= _FLASH_TILE)):
                self._evaluate(bulk, interrupt, ())
                if recurrent:
                    self._park()
        finally:
            self._with_room(len(sequence), flash=False)
        return reused

    def _switch_audience(self, audience: str) -> None:
        if audience == self._audience:
            return
        if len(self.tokens) >= _WORTH_PARKING and not self._weights.recurrent:
            self._park()
        self.truncate(0)
        self._audience = audience

    def _is_own(self, parked: _Parked) -> bool:
        return parked.audience == self._audience

    def abandon_context(self) -> None:
        """For a forked child, whose copy of the context may have been taken in the middle of an evaluation."""
        if self._context:
            self._context.abandon()
        self._context = None
        self.tokens = []

    def _flash_pays(self, start: int, end: int) -> bool:
        """Whether flash attention would save more on these tokens than changing contexts twice costs."""
        return self._can_switch and (end - start) * (end + start) > 90_000 + 130 * (end + start)

    def extend(self, tokens: Sequence[int], interrupt: Interrupt, rows: Sequence[int] = (0,)) -> list[Logits]:
        self._with_room(len(self.tokens) + len(tokens))
        return self._evaluate(tokens, interrupt, rows)

    @property
    def can_take_back(self) -> bool:
        """Whether `truncate` can undo the last few tokens."""
        return not self._weights.recurrent

    def _evaluate(self, tokens: Sequence[int], interrupt: Interrupt, rows: Sequence[int]) -> list[Logits]:
        context = self._with_room(0)
        self.tokens += tokens
        try:
            return context.evaluate(tokens, interrupt, rows)
        except BaseException:
            # Whole batches are kept, but a recurrent state may have been half updated.
            del self.tokens[0 if self._weights.recurrent else context.length :]
            context.truncate(len(self.tokens))
            raise

    def _floor(self, oldest: int) -> int:
        if self._weights.recurrent:
            return len(self.tokens)
        return min(oldest + self._weights.window, len(self.tokens)) if oldest else 0

    def truncate(self, length: int) -> None:
        """Keep at most this many tokens."""
        context = self._with_room(0)
        if length < len(self.tokens) and not context.truncate(length):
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

        def is_superseded(parked: _Parked) -> bool:
            is_prefix = parked.tokens == self.tokens[: len(parked.tokens)]
            return is_prefix and parked.floor >= floor and self._is_own(parked)

        self._parked = [parked for parked in self._parked if not is_superseded(parked)]
        while size + sum(len(it.state) for it in self._parked) > self._parking_bytes:
            del self._parked[0]
        self._parked.append(_Parked(self.tokens.copy(), context.save(), floor, self._audience))

    def _restore(self, context: Context, tokens: list[int], state: State) -> None:
        restored = context.restore(state) or ((other := transposed(state)) is not None and context.restore(other))
        self.tokens = tokens.copy() if restored else []

    def _with_room(self, length: int, flash: bool | None = None) -> Context:
        capacity = self._context.capacity if self._context else 0
        flash = bool(self._context and self._context.flash) if flash is None else flash
        if self._context and length <= capacity and flash == self._context.flash:
            return self._context
        if length > capacity or not capacity:
            capacity = min(self.limit, max(length * 5 // 4 + 256, _FIRST_CAPACITY))
        tokens, self.tokens = self.tokens, []
        state = self._context.save() if self._context and tokens else None
        if self._context:
            self._context.close()  # before the next is made, so that the two are never held at once
        self._context = None
        self._context = Context(self._weights, capacity, self._threads, flash)
        if state is not None:
            self._restore(self._context, tokens, state)
            if not self.tokens:
                self._can_switch = False
                self._evaluate(tokens, Interrupt(), ())
        return self._context
