"""Texts as vectors, which lie close together where the texts mean much the same."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from onhand.errors import ModelError, RequestError
from onhand.folders import home
from onhand.weights.embedding_model import locate_embedding_model
from onhand.workers import after_fork

if TYPE_CHECKING:
    from onhand.backends.onnx.encoder import Encoder

Vectors = NDArray[np.float32]

DIMENSIONS = 384
LONGEST_TEXT = 100_000

_loading = threading.Lock()


def embed(texts: str | Sequence[str]) -> Vectors:
    """A vector of unit length for a text, or a row for each of several. The dot product of two is their likeness."""
    if isinstance(texts, str):
        vector: Vectors = embed([texts])[0]
        return vector
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise RequestError(f"Only text can be embedded, and item {index} is {type(text).__name__}.")
        if len(text) > LONGEST_TEXT:
            raise RequestError(f"A text to embed may have up to {LONGEST_TEXT:,} characters. Split item {index}.")
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    for index, text in enumerate(texts):
        vectors[index] = encoder().vector_of(text)
    return vectors


def can_embed() -> bool:
    """False if the model is not here and cannot be fetched. A process tries that only once."""
    return _can_embed(home())


def encoder() -> "Encoder":
    with _loading:
        return _encoder(home())


@lru_cache(1)
def _can_embed(_home: Path) -> bool:
    try:
        encoder()
    except ModelError:
        return False
    return True


@lru_cache(1)
def _encoder(_home: Path) -> "Encoder":
    from onhand.backends.onnx.encoder import Encoder

    return Encoder(locate_embedding_model())


@after_fork
def _start_afresh() -> None:
    global _loading
    _loading = threading.Lock()


def likeness(vectors: NDArray[Any], vector: Vectors) -> Vectors:
    """Not by `@`, whose threads would go on spinning while the model starts to run."""
    products: Vectors = np.einsum("rd,d->r", vectors, vector, dtype=np.float32)
    return products
