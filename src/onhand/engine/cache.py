"""The KV cache, reused for whatever a prompt shares with earlier ones.

A sequence can be rewound only as far as its floor: anywhere for most models, within the window that is still held
for sliding-window ones, and nowhere for recurrent ones, which rely on parked checkpoints.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from onhand.backends.base import Interrupted, Logits, Part, State, Weights
from onhand.engine.parking import Parked, Parking
from onhand.engine.prefixes import Source, common_prefix, reusable_length
from onhand.engine.snapshots import Snapshots
from onhand.errors import ModelError

# In tokens. For fewer, a copy of a whole state takes longer than evaluating them again.
_WORTH_PARKING = 128
_WORTH_RESTORING = 16
_WORTH_STORING = 96
_COPY_SPEEDUP = 4
"""Copying a token is some twenty times as fast as evaluating it, but most parked sequences are never used again."""
_GENERATION_PROMPT = 8
"""About how many of a prompt's last tokens may read differently once the reply is history."""
_MOST_IDLE_TOKENS = 512
"""Every token in the cache slows attention for every sequence, so few are kept for sequences that are not running."""


@dataclass(eq=False)
class Slot:
    """A sequence in the cache."""

    number: int
    audience: str
    tokens: list[int] = field(default_factory=list)
    in_use: bool = True
    snapshot_at: int = 0
    """The length at which to write it to disk, or 0."""
    park_at: tuple[int, ...] = ()

    def room_before_checkpoint(self, wanted: int) -> int:
        """How many of `wanted` further tokens may be evaluated before a copy of the sequence is due."""
        distances = [length - len(self.tokens) for length in (self.snapshot_at, *self.park_at)]
        return min([wanted, *(distance for distance in distances if distance > 0)])


class Extension(NamedTuple):
    """A back end's `Part`, with the slot in place of its number."""

    slot: Slot
    tokens: list[int]
    rows: Sequence[int] = ()
    following: int = 0


class PrefixCache:
    def __init__(self, weights: Weights, parking_bytes: int, snapshots: Snapshots | None = None) -> None:
        self._weights = weights
        self._snapshots = snapshots
        self._parking = Parking(parking_bytes)
        self._runner = weights.new_runner()
        self._slots: list[Slot] = []  # the least recently used first
        self.most_in_use = self._runner.slots - 1
        """One more slot is needed to fork from."""

    def acquire(self, tokens: list[int], source: Source) -> Slot:
        """A slot with the longest known prefix of `tokens`, which start with the source's.

        The last token is always left to evaluate, since a state holds no logits.
        """
        wanted = tokens[:-1]
        origin, live_length = self._best_slot(wanted, source.audience)
        parked, parked_length = self._parking.best_for(wanted, source.audience)
        known = max(live_length, parked_length)
        shared = source.shared() if len(tokens) - known >= _WORTH_PARKING or self._weights.recurrent else 0
        snapshots = self._snapshots if source.may_store and shared - known >= _WORTH_STORING else None
        stored = snapshots.load(tokens[:shared], source.audience) if snapshots else None

        slot = self._new_slot(source.audience, origin)
        if stored is not None:
            self._restore(slot, tokens[:shared], stored)
        elif parked and parked_length >= live_length + _WORTH_RESTORING:
            self._parking.note_use(parked)
            self._restore(slot, parked.tokens, parked.state)
        else:
            if origin:
                self._runner.fork(origin.number, slot.number, live_length)
                slot.tokens = wanted[:live_length]
            self._retire_idle_slots()
        self.rewind(slot, common_prefix(slot.tokens, wanted))
        if snapshots:
            slot.snapshot_at = shared
        if self._weights.recurrent:  # these are the places at which later prompts are likely to differ
            slot.park_at = (shared, len(source.tokens) - _GENERATION_PROMPT)
        return slot

    def release(self, slot: Slot) -> None:
        """Its tokens stay until their room is needed."""
        slot.in_use = False
        self._slots.remove(slot)
        self._slots.append(slot)

    def retire(self, slot: Slot) -> None:
        """Take a sequence out of the cache, and park it if much would be lost."""
        others = [other for other in self._slots if other is not slot]
        worth_a_copy = max(_WORTH_PARKING, len(slot.tokens) // _COPY_SPEEDUP)
        if _own_length(slot, others) >= worth_a_copy and not self._weights.recurrent:
            self._park(slot)
        self._runner.rewind(slot.number, 0)
        self._slots.remove(slot)

    def rewind(self, slot: Slot, length: int) -> None:
        """Keep at most this many tokens."""
        if length >= len(slot.tokens):
            return
        if length < self._floor(slot) or not self._runner.rewind(slot.number, length):
            length = 0
            self._runner.rewind(slot.number, 0)
        del slot.tokens[length:]

    def extend(self, extensions: Sequence[Extension]) -> list[Logits]:
        """Evaluate one batch, and return its rows in order. They are valid until the cache is next used.

        After any error but `Interrupted`, the cache must not be used again.
        """
        parts = [Part(each.slot.number, each.tokens, each.rows, each.following) for each in extensions]
        try:
            rows = self._runner.evaluate(parts)
        except Interrupted:
            for extension in extensions:
                self._undo_evaluation(extension.slot)
            raise
        if rows and np.isnan(rows[-1].max()):
            raise ModelError(f"The model computes nonsense, so {self._weights.path} may be damaged. Download it again.")
        for extension in extensions:
            slot = extension.slot
            slot.tokens += extension.tokens
            if self._snapshots and len(slot.tokens) == slot.snapshot_at:
                self._snapshots.save(slot.tokens, self._runner.save(slot.number), slot.audience)
            if len(slot.tokens) in slot.park_at:
                self._park(slot)
        return rows

    def interrupt(self) -> None:
        """From any thread."""
        self._runner.interrupt()

    @property
    def is_large(self) -> bool:
        """Whether one sequence takes more memory than the model itself."""
        longest = max((len(slot.tokens) for slot in self._slots), default=0)
        return longest * self._weights.bytes_per_token > max(self._weights.size, self._parking.most_bytes)

    def shrink(self) -> None:
        self._runner.shrink()

    def clear(self) -> None:
        """When no slot is in use."""
        for slot in list(self._slots):
            self.retire(slot)
        self.shrink()

    def _best_slot(self, wanted: list[int], audience: str) -> tuple[Slot | None, int]:
        best, best_length = None, 0
        for slot in self._slots:
            length = reusable_length(slot.tokens, self._floor(slot), wanted)
            if slot.audience == audience and length > best_length:
                best, best_length = slot, length
        return best, best_length

    def _new_slot(self, audience: str, origin: Slot | None) -> Slot:
        if len(self._slots) == self._runner.slots:
            self.retire(next(slot for slot in self._slots if not slot.in_use and slot is not origin))
        free = set(range(self._runner.slots)) - {slot.number for slot in self._slots}
        self._slots.append(Slot(min(free), audience))
        return self._slots[-1]

    def _retire_idle_slots(self) -> None:
        """Beside several running replies a few stay, since those clients are likely to send a tool's result next."""
        busy = [slot for slot in self._slots if slot.in_use]
        room = _MOST_IDLE_TOKENS if len(busy) > 1 else 0
        for slot in self._slots[::-1]:
            if slot.in_use:
                continue
            own_length = _own_length(slot, busy)
            if _GENERATION_PROMPT < own_length <= room:
                room -= own_length
            else:
                self.retire(slot)

    def _restore(self, slot: Slot, tokens: list[int], state: State) -> None:
        self._retire_idle_slots()  # first, or the cache would grow to hold both
        if self._runner.restore(slot.number, state, len(tokens)):
            slot.tokens = tokens.copy()
        else:
            self._runner.rewind(slot.number, 0)

    def _undo_evaluation(self, slot: Slot) -> None:
        if self._weights.recurrent:  # its state may have been half updated
            slot.tokens = []
        self._runner.rewind(slot.number, len(slot.tokens))

    def _floor(self, slot: Slot, oldest: int | None = None) -> int:
        if self._weights.recurrent:
            return len(slot.tokens)
        if not self._weights.window:
            return 0
        if oldest is None:
            oldest = self._runner.oldest(slot.number)
        return min(oldest + self._weights.window, len(slot.tokens)) if oldest > 0 else 0

    def _park(self, slot: Slot) -> None:
        floor = self._floor(slot, len(slot.tokens) - self._weights.window)  # a saved state has only the last window
        if self._parking.make_room(self._runner.state_size(slot.number), slot.tokens, floor, slot.audience):
            self._parking.add(Parked(slot.tokens.copy(), floor, slot.audience, self._runner.save(slot.number)))


def _own_length(slot: Slot, others: Iterable[Slot]) -> int:
    """How many of its tokens none of the others has."""
    shared = [common_prefix(slot.tokens, other.tokens) for other in others if other.audience == slot.audience]
    return len(slot.tokens) - max(shared, default=0)
