"""Where each of Transformers' tensors goes in a GGUF."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import gguf
import numpy as np
from numpy.typing import NDArray

from onhand.weights.architecture import Architecture

_UNUSED_PARTS = ("rotary_emb.inv_freq", "vision_tower.", "multi_modal_projector.")


@dataclass(frozen=True)
class Placement:
    """A tensor of the GGUF, and which rows of its source make it up."""

    name: str
    rows: NDArray[np.intp]


def placer(architecture: Architecture) -> Callable[[str, int], Iterator[Placement]]:
    """A function from a source tensor's name and row count to the GGUF tensors made of it."""
    head_size = architecture.head_size
    kinds = {name: kind for kind, name in gguf.MODEL_ARCH_NAMES.items()}
    names = gguf.get_tensor_name_map(kinds[architecture.family], architecture.layers)

    def place(source: str, count: int) -> Iterator[Placement]:
        rows = np.arange(count)
        if "shared_mlp.input_linear" in source:
            for part, half in zip(("gate_proj", "up_proj"), np.split(rows, 2), strict=True):
                [whole] = place(source.replace("shared_mlp.input_linear", f"mlp.{part}"), len(half))
                yield Placement(whole.name, half)
            return
        if any(part in source for part in _UNUSED_PARTS):
            return
        is_turned = ".q_proj." in source or ".k_proj." in source
        if is_turned and not architecture.traits.pairs_halves:
            rows = rows.reshape(-1, 2, head_size // 2).swapaxes(1, 2).ravel()
        source = source.replace("shared_mlp.output_linear", "mlp.down_proj").replace("language_model.", "")
        name = names.get_name(source, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ValueError(f"it has an unknown tensor, {source}")
        yield Placement(name, rows)

    return place
