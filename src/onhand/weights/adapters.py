"""LoRA adapters. One is merged into a copy of its base model, which then runs on either back end at the same speed."""

import shutil
from pathlib import Path
from typing import NamedTuple

import gguf
import numpy as np
from numpy.typing import NDArray

from onhand.errors import ModelError
from onhand.weights.gguf_file import GgufFile, is_imported
from onhand.weights.progress import announce, bar_class


class LowRank(NamedTuple):
    """A change to a matrix, by `up @ down`."""

    down: NDArray[np.float32]
    up: NDArray[np.float32]


Adapter = dict[str, LowRank]
"""By the names of a GGUF's tensors."""


def adaptable(base: Path) -> GgufFile:
    file = GgufFile(base)
    if not is_imported(file):
        raise ModelError(
            f"{base.name} cannot take an adapter, since onhand did not import it. "
            "Name the model's folder or Hub repo of safetensors in place of a GGUF."
        )
    return file


def merge(base: Path, adapter: Adapter, target: Path) -> None:
    file = adaptable(base)
    for name, change in adapter.items():
        shape = (len(change.up), change.down.shape[1])
        if name not in file.tensors or file.tensors[name].shape != shape:
            raise ModelError(f"The adapter was made for another model: {base.name} has no {name} of shape {shape}.")
        if not (np.isfinite(change.up).all() and np.isfinite(change.down).all()):
            raise ModelError(f"The adapter is damaged: its change to {name} is not made of numbers.")
    announce("Merging the adapter into the model")
    shutil.copyfile(base, target)
    with target.open("r+b") as merged, bar_class()(total=len(adapter), unit="tensor") as bar:
        for name, change in adapter.items():
            tensor = file.tensors[name]
            # In double precision, so that every machine rounds to the same model.
            values = file.rows(name) + change.up.astype(np.float64) @ change.down.astype(np.float64)
            merged.seek(tensor.offset)
            merged.write(gguf.quantize(values.astype(np.float32), gguf.GGMLQuantizationType(tensor.type)).data)
            bar.update()
