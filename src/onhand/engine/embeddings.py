"""Word vectors that cost no download: the model's own token embeddings, read from its file."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onhand.engine.llama import tensor_places
from onhand.engine.vocabulary import Vocabulary

Vector = NDArray[np.float32]


class WordVectors:
    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        offset, size, self._type = tensor_places(path)["token_embd.weight"]
        count = len(vocabulary.pieces)
        self._table = np.memmap(path, np.uint8, "r", offset, (count, size // count))
        # All embeddings lean one way, which would make every pair of words look alike.
        self._centre = self._rows(list(range(0, count // 2, max(count // 1000, 1)))).mean(0)
        self.of = lru_cache(8192)(self._vector)

    def _rows(self, tokens: list[int]) -> Vector:
        import gguf

        return gguf.dequantize(np.asarray(self._table[tokens]), gguf.GGMLQuantizationType(self._type))

    def _vector(self, word: str) -> Vector:
        vector: Vector = self._rows(self._vocabulary.encode_text(f" {word}")).mean(0) - self._centre
        return vector / (np.linalg.norm(vector) or 1)
