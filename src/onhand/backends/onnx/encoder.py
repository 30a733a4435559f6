"""Run the embedding model."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onhand.backends.machine import usable_cores
from onhand.backends.onnx.model_files import tokenizer_of
from onhand.backends.onnx.runtime import start_session
from onhand.weights.embedding_model import GRAPH, TOKENIZER

_WINDOW_TOKENS = 254
"""With its two marks, the longest text that the model's makers give it."""


class Encoder:
    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / TOKENIZER).read_bytes())
        self._tokenizer = tokenizer_of(json.dumps(settings | {"padding": None, "truncation": None}))
        self._start, self._end = self._tokenizer.encode("").ids
        self._session = start_session(str(folder / GRAPH), usable_cores(), optimise=True)

    def tokens_of(self, text: str) -> list[int]:
        whole_characters = text.encode(errors="replace").decode()
        tokens: list[int] = self._tokenizer.encode(whole_characters, add_special_tokens=False).ids
        return tokens

    def vector_of(self, text: str) -> NDArray[np.float32]:
        """The mean over all of its tokens, at unit length.

        Texts are not batched, because the model rounds by the range of a whole batch. A vector would then depend on
        its neighbours.
        """
        tokens = self.tokens_of(text)
        starts = range(0, max(len(tokens), 1), _WINDOW_TOKENS)
        states = np.concatenate([self._states(tokens[start : start + _WINDOW_TOKENS]) for start in starts])
        mean: NDArray[np.float32] = states.mean(0)
        return mean / np.linalg.norm(mean)

    def _states(self, tokens: list[int]) -> NDArray[np.float32]:
        ids = np.array([[self._start, *tokens, self._end]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: NDArray[np.float32] = self._session.run(None, inputs)[0][0]
        return states
