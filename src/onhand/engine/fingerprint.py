"""Recognise a model by its weights, whatever its file and its metadata call it."""

import hashlib
from pathlib import Path

from onhand.engine.llama import tensor_places

# Training changes nearly every number of a tensor that it touches, so a few samples tell two models apart.
_SAMPLES_OF_A_TENSOR = 8
_SAMPLE_BYTES = 256


def fingerprint(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        for name, place in sorted(tensor_places(path).items()):
            digest.update(f"{name} {place.type} {place.size}".encode())
            for sample in range(_SAMPLES_OF_A_TENSOR):
                start = place.size * sample // _SAMPLES_OF_A_TENSOR
                file.seek(place.offset + start)
                digest.update(file.read(min(_SAMPLE_BYTES, place.size - start)))
    return digest.hexdigest()[:32]
