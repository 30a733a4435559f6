"""The KV cache: a cell for each token, which any number of sequences may share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onhand.backends.base import FIRST_CAPACITY, Part, State, grown_capacity
from onhand.backends.onnx.model_files import Description
from onhand.weights.layers import window_frequencies

SLOTS = 32
"""Each has a bit in a cell's owners."""
_FIRST_CELL = 1
"""Cell 0 stays empty. With nothing before a batch, the attention operator would ignore the batch's positions."""
_HIDDEN = -1e30
_CELL_AXIS = 4


class Cells:
    def __init__(self, description: Description, layers: int) -> None:
        architecture = description.architecture
        self._window = architecture.window
        self._frequencies = {"": np.array(description.frequencies)}
        """By the prefix of the graph's inputs."""
        if self._window:
            self._frequencies["window_"] = window_frequencies(architecture)
        self._end = _FIRST_CELL
        """All cells from here on are free."""
        self._owners = np.zeros(self._end, np.uint32)
        self._positions = np.zeros(self._end, np.int64)
        self.buffers = np.zeros((layers, 2, 1, architecture.kv_heads, self._end, architecture.head_size), np.float32)
        """The keys and the values of each layer. It is replaced when the cache is resized."""
        self._resize(FIRST_CAPACITY)

    def append(self, parts: Sequence[Part]) -> dict[str, NDArray[Any]]:
        """Give cells to the parts' tokens. Returns the graph's inputs that say where they are and what they see."""
        count = sum(len(part.tokens) for part in parts)
        self._make_room(count)
        start = self._end
        for part in parts:
            self._take(part.slot, len(part.tokens))
        owners = self._owners[: self._end]
        mask = np.empty((count, self._end), np.float32)
        row = 0
        for part in parts:
            # The operator itself hides a token's successors.
            mask[row : row + len(part.tokens)] = np.where(owners & _bit(part.slot), 0, _HIDDEN)
            row += len(part.tokens)
        positions = self._positions[start : self._end]
        inputs: dict[str, NDArray[Any]] = {
            "mask": mask[None, None],
            "positions": positions[None],
            "last_cell": np.array([self._end - 1], np.int32),
            "cells": np.array(self._end, np.int32),
        }
        if self._window:
            is_in_window = positions[:, None] - self._positions[: self._end] < self._window
            inputs["window_mask"] = np.where(is_in_window, mask, np.float32(_HIDDEN))[None, None]
        return inputs | self._turns

    def share(self, source: int, target: int, length: int) -> None:
        cells = self._cells_of(source)
        self._owners[cells[self._positions[cells] < length]] |= _bit(target)

    def truncate(self, slot: int, length: int) -> None:
        self._owners[self._positions >= length] &= ~_bit(slot)

    def size_of(self, slot: int) -> int:
        return len(self._cells_of(slot)) * self._cell_bytes

    def copy_out(self, slot: int) -> State:
        cells = self._cells_of(slot)
        in_order = cells[np.argsort(self._positions[cells])]
        return self.buffers.take(in_order, _CELL_AXIS).reshape(-1).view(np.uint8)

    def copy_in(self, slot: int, state: State, length: int) -> bool:
        if len(state) != length * self._cell_bytes:
            return False
        self._make_room(length)
        target = self.buffers[..., self._take(slot, length), :]
        target[...] = state.view(np.float32).reshape(target.shape)
        return True

    def shrink(self) -> None:
        self._close_gaps()
        enough = grown_capacity(self._end)
        if len(self._owners) > enough * 3 // 2:
            self._resize(enough)

    @property
    def _cell_bytes(self) -> int:
        return self.buffers.nbytes // len(self._owners)

    def _cells_of(self, slot: int) -> NDArray[np.intp]:
        return np.flatnonzero(self._owners & _bit(slot))

    def _take(self, slot: int, count: int) -> slice:
        length = len(self._cells_of(slot))
        cells = slice(self._end, self._end + count)
        self._owners[cells] = _bit(slot)
        self._positions[cells] = np.arange(length, length + count)
        self._end += count
        return cells

    def _make_room(self, count: int) -> None:
        self._close_gaps()
        if self._end + count > len(self._owners):
            self._resize(grown_capacity(self._end + count))

    def _close_gaps(self) -> None:
        """Attention reads every cell before the end, used or not. Their order does not matter."""
        used = np.flatnonzero(self._owners)
        self._end = _FIRST_CELL + len(used)
        stragglers = used[used >= self._end]
        if not len(stragglers):
            return
        gaps = _FIRST_CELL + np.flatnonzero(self._owners[_FIRST_CELL : self._end] == 0)
        self.buffers[..., gaps, :] = self.buffers[..., stragglers, :]
        self._positions[gaps] = self._positions[stragglers]
        self._owners[gaps] = self._owners[stragglers]
        self._owners[stragglers] = 0

    def _resize(self, capacity: int) -> None:
        shape = list(self.buffers.shape)
        shape[_CELL_AXIS] = capacity
        buffers = np.zeros(shape, np.float32)
        buffers[..., : self._end, :] = self.buffers[..., : self._end, :]
        self.buffers = buffers
        self._owners = np.pad(self._owners[: self._end], (0, capacity - self._end))
        self._positions = np.pad(self._positions[: self._end], (0, capacity - self._end))
        self._turns: dict[str, NDArray[Any]] = {}
        for kind, frequencies in self._frequencies.items():
            angles = np.outer(np.arange(capacity), frequencies)
            self._turns[f"{kind}cosines"] = np.cos(angles).astype(np.float32)
            self._turns[f"{kind}sines"] = np.sin(angles).astype(np.float32)


def _bit(slot: int) -> np.uint32:
    return np.uint32(1 << slot)
