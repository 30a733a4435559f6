"""What is kept of a model for ONNX Runtime, in a folder beside its GGUF. All of it can be made again from that."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onhand.weights.architecture import Architecture

FOLDER = "onnx-1"
"""Its number rises whenever these files change in form."""
GRAPH = "graph.onnx"
MATRICES = "matrices.bin"
TOKENIZER = "tokenizer.json"
_DESCRIPTION = "description.json"
Q8_0_BLOCK = 32
_Q8_0 = np.dtype([("scale", "<f2"), ("integers", "i1", Q8_0_BLOCK)])


@dataclass(frozen=True)
class Description:
    architecture: Architecture
    fingerprint: str
    biased_matrices: list[str]
    frequencies: list[float]
    """The angle by which each pair in a head turns from one position to the next."""
    embeddings_offset: int
    """Where the GGUF has them."""
    settings: dict[str, str | float | bool]
    """The GGUF's settings for its tokenizer and for sampling."""
    pieces: list[str]
    """Each token's bytes, as Latin-1."""
    controls: list[int]
    added: list[int]

    @classmethod
    def read(cls, folder: Path) -> "Description":
        fields = json.loads((folder / _DESCRIPTION).read_bytes())
        return cls(**fields | {"architecture": Architecture(**fields["architecture"])})

    def write(self, folder: Path) -> None:
        fields = vars(self) | {"architecture": asdict(self.architecture)}
        (folder / _DESCRIPTION).write_text(json.dumps(fields), "ascii")


def read_tokenizer(folder: Path) -> Any:
    return tokenizer_of((folder / TOKENIZER).read_text("utf-8"))


def tokenizer_of(settings: str) -> Any:
    """Version 1 of `tokenizers` is the faster, but Transformers needs an older one, which has no `compile`."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(settings)
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


class Embeddings:
    """They are looked up in the GGUF, so only those in use take memory."""

    def __init__(self, gguf: Path, description: Description) -> None:
        architecture = description.architecture
        shape = (architecture.vocabulary_size, architecture.width // Q8_0_BLOCK)
        self._table = np.asarray(np.memmap(gguf, _Q8_0, "r", description.embeddings_offset, shape))
        self._scale = architecture.embedding_factor

    def of(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """As a batch of one row."""
        blocks = self._table[list(tokens)]
        scales = blocks["scale"].astype(np.float32) * self._scale
        values: NDArray[np.float32] = blocks["integers"] * scales[..., None]
        return values.reshape(1, len(tokens), -1)
