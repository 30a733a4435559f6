"""Evaluate batches with ONNX Runtime."""

from collections.abc import Sequence

import numpy as np

from onhand.backends.base import Interrupted, Logits, Part, State
from onhand.backends.onnx.cells import SLOTS, Cells
from onhand.backends.onnx.model_files import Description, Embeddings
from onhand.backends.onnx.runtime import InferenceSession, OrtValue, RunOptions
from onhand.errors import ModelError


class OnnxRunner:
    slots = SLOTS

    def __init__(self, session: InferenceSession, description: Description, embeddings: Embeddings) -> None:
        self._session = session
        self._input_names = {input.name for input in session.get_inputs()}
        self._embeddings = embeddings
        self._logits = np.empty((1, 1, description.architecture.vocabulary_size), np.float32)
        self._cells = Cells(description, description.architecture.layers)
        self._binding = session.io_binding()
        self._bound_buffers: object = None
        self._options = RunOptions()

    def evaluate(self, parts: Sequence[Part]) -> list[Logits]:
        tokens: list[int] = []
        rows: list[int] = []
        for part in parts:
            rows += [len(tokens) + row for row in part.rows]
            tokens += part.tokens
        inputs = self._cells.append(parts)
        inputs["embeddings"] = self._embeddings.of(tokens)
        inputs["rows"] = np.array(rows or [0], np.int64)  # the operators do not take an empty tensor
        logits = self._room_for_logits(len(inputs["rows"]))
        self._bind_buffers()
        for name in inputs.keys() & self._input_names:
            self._binding.bind_cpu_input(name, inputs[name])
        self._binding.bind_ortvalue_output("head.product", OrtValue.ortvalue_from_numpy(logits))
        self._options.terminate = False
        try:
            self._session.run_with_iobinding(self._binding, self._options)
        except RuntimeError as error:
            if self._options.terminate:
                raise Interrupted from None
            raise ModelError(f"The model failed: {error}") from error
        return list(logits[0, : len(rows)])

    def interrupt(self) -> None:
        self._options.terminate = True

    def fork(self, source: int, target: int, length: int) -> None:
        self._cells.share(source, target, length)

    def rewind(self, slot: int, length: int) -> bool:
        self._cells.truncate(slot, length)
        return True

    def oldest(self, slot: int) -> int:
        return 0

    def state_size(self, slot: int) -> int:
        return self._cells.size_of(slot)

    def save(self, slot: int) -> State:
        return self._cells.copy_out(slot)

    def restore(self, slot: int, state: State, length: int) -> bool:
        return self._cells.copy_in(slot, state, length)

    def shrink(self) -> None:
        self._cells.shrink()
        self._bind_buffers()

    def _room_for_logits(self, rows: int) -> Logits:
        """It is reused, because first touching a row's memory takes nearly as long as computing it."""
        if rows > self._logits.shape[1]:
            self._logits = np.empty((1, rows, self._logits.shape[2]), np.float32)
        return self._logits[:, :rows]

    def _bind_buffers(self) -> None:
        """Each is both an input and an output, so that the attention operator appends to it in place."""
        if self._bound_buffers is self._cells.buffers:
            return
        for index, pair in enumerate(self._cells.buffers):
            for name, buffer in zip(("keys", "values"), pair, strict=True):
                value = OrtValue.ortvalue_from_numpy(buffer)
                self._binding.bind_ortvalue_input(f"{index}.{name}", value)
                self._binding.bind_ortvalue_output(f"{index}.new_{name}", value)
        self._bound_buffers = self._cells.buffers
