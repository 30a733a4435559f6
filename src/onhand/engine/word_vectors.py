"""Word vectors that cost no download: the model's own token embeddings, read from its file."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onhand.engine.vocabulary import Vocabulary
from onhand.weights.gguf_file import GgufFile

Vector = NDArray[np.float32]


class WordVectors:
    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._file = GgufFile(path)
        count = len(vocabulary.pieces)
        # All embeddings lean one way, which would make every pair of words look alike.
        self._centre = self._mean(list(range(0, count // 2, max(count // 1000, 1))))
        self.of = lru_cache(8192)(self._vector)

    def _mean(self, tokens: list[int]) -> Vector:
        mean: Vector = self._file.rows("token_embd.weight", tokens).mean(0)
        return mean

    def _vector(self, word: str) -> Vector:
        vector = self._mean(self._vocabulary.encode_text(f" {word}")) - self._centre
        return vector / (np.linalg.norm(vector) or 1)
