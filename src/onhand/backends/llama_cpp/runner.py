"""Evaluate batches with llama.cpp."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from onhand.backends.base import FIRST_CAPACITY, MOST_BATCH_TOKENS, Interrupted, Logits, Part, State, grown_capacity
from onhand.backends.llama_cpp.library import LIBC, first_error, lib, recent_errors, run_now
from onhand.backends.llama_cpp.transposing import transposed
from onhand.errors import ModelError

_SLOTS = 16
_RECURRENT_SLOTS = 4
"""Each of these takes a whole state's memory, used or not."""
_TOKENS_AT_ONCE = 320
"""llama.cpp splits a larger batch. Its working memory grows with this."""
_NO_ROOM = 1
_FLASH_TYPES = {True: lib.LLAMA_FLASH_ATTN_TYPE_ENABLED, False: lib.LLAMA_FLASH_ATTN_TYPE_DISABLED}
_FLASH_TILE = 64
"""On a CPU, flash attention is the faster for batches of at least this many tokens, and the slower for others."""
# What changing contexts twice costs, in pairs of tokens that attend to each other. Measured on the default model.
_SWITCH_COST = 45_000
_SWITCH_COST_OF_A_TOKEN = 65
# llama.cpp asks after every operation whether to stop. A Python callback would wait for the GIL each time, so the
# callback is C's `strlen`, on a string that is empty until then.
_SHOULD_STOP = ctypes.cast(LIBC.strlen, lib.ggml_abort_callback)


class _Model(Protocol):
    handle: lib.llama_model_p
    threads: int
    on_gpu: bool
    recurrent: bool
    window: int
    vocabulary_size: int


class LlamaRunner:
    """llama.cpp touches all of a context's memory at once, so the context starts small and is replaced as it fills."""

    def __init__(self, model: _Model) -> None:
        self._model = model
        self.slots = _RECURRENT_SLOTS if model.recurrent else _SLOTS
        self._stop = ctypes.create_string_buffer(2)
        self._can_switch = not (model.on_gpu or model.recurrent or model.window)
        self._flash = False
        self._open(FIRST_CAPACITY)

    def evaluate(self, parts: Sequence[Part]) -> list[Logits]:
        self._stop.value = b""
        self._use_flash(self._flash_pays(parts), parts[0])
        rows = self._fill_batch(parts)
        while (status := self._process()) == _NO_ROOM:
            self._resize(grown_capacity(self._capacity + sum(len(part.tokens) for part in parts)))
            self._fill_batch(parts)
        if status and self._stop.value:
            raise Interrupted
        if status:
            raise ModelError(f"The model failed: {first_error()}")
        shape = (self._model.vocabulary_size,)
        return [np.ctypeslib.as_array(lib.llama_get_logits_ith(self._context, row), shape) for row in rows]

    def interrupt(self) -> None:
        self._stop.value = b"1"

    def fork(self, source: int, target: int, length: int) -> None:
        self._use_flash(False)  # a later switch would copy the cells that are shared
        lib.llama_memory_seq_cp(self._memory, source, target, 0, length)

    def rewind(self, slot: int, length: int) -> bool:
        return lib.llama_memory_seq_rm(self._memory, slot, length, -1)

    def oldest(self, slot: int) -> int:
        return max(lib.llama_memory_seq_pos_min(self._memory, slot), 0)

    def state_size(self, slot: int) -> int:
        return lib.llama_state_seq_get_size(self._context, slot)

    def save(self, slot: int) -> State:
        state = np.empty(self.state_size(slot), np.uint8)
        lib.llama_state_seq_get_data(self._context, np.ctypeslib.as_ctypes(state), len(state), slot)
        return state

    def restore(self, slot: int, state: State, length: int) -> bool:
        needed = self._most_cells_in_use() + length
        if needed > self._capacity:
            self._resize(grown_capacity(needed))
        if self._set_state(slot, state):
            return True
        other = transposed(state)  # it may have been saved with the other kind of attention
        return other is not None and self._set_state(slot, other)

    def shrink(self) -> None:
        enough = grown_capacity(self._most_cells_in_use())
        if self._capacity > enough * 2:
            self._resize(enough)

    def close(self) -> None:
        run_now(self._finalizer)

    def abandon(self) -> None:
        """Never free its context."""
        self._finalizer.detach()

    def _set_state(self, slot: int, state: State) -> bool:
        return lib.llama_state_seq_set_data(self._context, np.ctypeslib.as_ctypes(state), len(state), slot) > 0

    def _flash_pays(self, parts: Sequence[Part]) -> bool:
        """It does for a long prompt that has the cache to itself."""
        part = parts[0]
        unread = len(part.tokens) + part.following
        if not self._can_switch or len(parts) > 1 or unread < _FLASH_TILE:
            return False
        start = self._length(part.slot)
        end = start + unread
        is_worth_a_switch = unread * (start + end) / 2 > _SWITCH_COST + _SWITCH_COST_OF_A_TOKEN * (start + end)
        return self._flash or (is_worth_a_switch and self._most_cells_in_use() == start)

    def _use_flash(self, flash: bool, coming: Part | None = None) -> None:
        if flash == self._flash:
            return
        states = {slot: transposed(self.save(slot)) for slot in range(self.slots) if self._length(slot)}
        if any(state is None for state in states.values()):
            self._can_switch = False
            return
        needed = self._most_cells_in_use()
        if coming:
            needed += len(coming.tokens) + coming.following
        self.close()
        self._flash = flash
        self._open(self._capacity if needed <= self._capacity else grown_capacity(needed))
        for slot, state in states.items():
            if state is None or not self._set_state(slot, state):
                raise ModelError(f"Could not move the context to another kind of attention: {first_error()}")

    def _length(self, slot: int) -> int:
        return lib.llama_memory_seq_pos_max(self._memory, slot) + 1

    def _most_cells_in_use(self) -> int:
        """llama.cpp does not tell how many are shared."""
        return sum(map(self._length, range(self.slots)))

    def _fill_batch(self, parts: Sequence[Part]) -> list[int]:
        """Returns where in the batch the wanted rows are."""
        lib.llama_batch_ext_clear(self._batch)
        rows = []
        for part in parts:
            position = lib.llama_pos(self._length(part.slot))
            for index, token in enumerate(part.tokens):
                row = lib.llama_batch_ext_add_token(self._batch, part.slot, token)
                lib.llama_batch_ext_set_pos(self._batch, row, ctypes.pointer(position))
                position.value += 1
                if index in part.rows:
                    lib.llama_batch_ext_set_output_logits(self._batch, row, True)
                    rows.append(row)
        return rows

    def _process(self) -> int:
        recent_errors.clear()
        return lib.llama_process(self._context, lib.LLAMA_PROCESS_TYPE_DECODE, self._batch)

    def _resize(self, capacity: int) -> None:
        state = np.empty(lib.llama_state_get_size(self._context), np.uint8)
        lib.llama_state_get_data(self._context, np.ctypeslib.as_ctypes(state), len(state))
        self.close()  # before the next is made, so that the two are never held at once
        self._open(capacity)
        if not lib.llama_state_set_data(self._context, np.ctypeslib.as_ctypes(state), len(state)):
            raise ModelError(f"Could not resize the context to {capacity} tokens: {first_error()}")

    def _open(self, capacity: int) -> None:
        params = lib.llama_context_default_params()
        params.n_ctx = capacity
        params.n_batch = MOST_BATCH_TOKENS
        params.n_ubatch = _TOKENS_AT_ONCE
        params.n_seq_max = self.slots
        params.kv_unified = True  # lets sequences share cells
        params.n_threads = params.n_threads_batch = self._model.threads
        params.swa_full = True  # keeps what has left a sliding window, so that the cache can be rewound
        params.no_perf = True
        if not self._model.on_gpu:
            params.flash_attn_type = _FLASH_TYPES[self._flash]
        recent_errors.clear()
        context = lib.llama_init_from_model(self._model.handle, params)
        if not context:
            raise ModelError(f"Could not make a context of {capacity} tokens: {first_error()}")
        batch = lib.llama_batch_ext_init(context)
        memory = lib.llama_get_memory(context)
        if not batch or not memory:
            lib.llama_free(context)
            raise ModelError("This model does not generate text. Choose an instruct model.")
        lib.llama_set_abort_callback(context, _SHOULD_STOP, ctypes.cast(self._stop, ctypes.c_void_p))
        self._context = context
        self._batch = batch
        self._memory = memory
        self._capacity = capacity
        self._finalizer = weakref.finalize(self, _free, context, batch, self._model)
        self._finalizer.atexit = False


def _free(context: lib.llama_context_p, batch: lib.llama_batch_ext_p, _must_outlive_the_context: _Model) -> None:
    lib.llama_batch_ext_free(batch)
    lib.llama_free(context)
