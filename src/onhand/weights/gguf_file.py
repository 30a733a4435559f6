"""Read a GGUF's settings and find its tensors. The `gguf` package takes seconds, as it parses the vocabulary."""

import hashlib
import math
import mmap
import struct
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onhand.errors import ModelError
from onhand.weights import checksums
from onhand.weights.families import FAMILIES

# The format's numbers for the types of a setting.
_NUMBER_FORMATS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_NEWER_TYPE = (1, 1)
"""Stands in for the sizes of a type that llama.cpp knows and the `gguf` package does not yet."""
_USUAL_ALIGNMENT = 32
_LENGTH = struct.Struct("<Q")
# Training changes nearly every number of a tensor that it touches, so a few samples tell two models apart.
_SAMPLES_OF_A_TENSOR = 8
_SAMPLE_BYTES = 256
SAMPLING_KEYS = {
    "temperature": "general.sampling.temp",
    "top_k": "general.sampling.top_k",
    "top_p": "general.sampling.top_p",
    "min_p": "general.sampling.min_p",
}
"""The settings that hold what a model's makers recommend for each option."""


def template_key(name: str | None) -> str:
    """The setting that holds a model's usual chat template, or one of its named ones."""
    return f"tokenizer.chat_template.{name}" if name else "tokenizer.chat_template"


class Tensor(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    """With the rows first, as numpy has it."""
    type: int

    @property
    def row_bytes(self) -> int:
        from gguf import GGML_QUANT_SIZES

        block, block_bytes = GGML_QUANT_SIZES.get(self.type, _NEWER_TYPE)  # type: ignore[call-overload]
        return int(self.shape[-1] // block * block_bytes)

    @property
    def size(self) -> int:
        return math.prod(self.shape[:-1]) * self.row_bytes


class _Cursor:
    def __init__(self, content: mmap.mmap, position: int) -> None:
        self._content = content
        self.position = position

    def numbers(self, format: str, count: int) -> tuple[Any, ...]:
        layout = struct.Struct(f"<{count}{format}")
        values = layout.unpack_from(self._content, self.position)
        self.position += layout.size
        return values

    def number(self, format: str) -> Any:
        return self.numbers(format, 1)[0]

    def string(self) -> str:
        length = self.number("Q")
        self.position += length
        return self._content[self.position - length : self.position].decode(errors="replace")

    def scalar(self, kind: int) -> Any:
        if kind == _STRING:
            return self.string()
        return self.number(_NUMBER_FORMATS[kind])

    def array(self) -> list[Any]:
        kind, count = self.number("I"), self.number("Q")
        if kind == _STRING:
            return [self.string() for _ in range(count)]
        return list(self.numbers(_NUMBER_FORMATS[kind], count))

    def skip_array(self) -> None:
        kind, count = self.number("I"), self.number("Q")
        if kind != _STRING:
            self.position += count * struct.calcsize(_NUMBER_FORMATS[kind])
            return
        content, position, read_length = self._content, self.position, _LENGTH.unpack_from
        for _ in range(count):
            position += _LENGTH.size + read_length(content, position)[0]
        self.position = position


class GgufFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings: dict[str, Any] = {}
        """All but the arrays."""
        self.tensors: dict[str, Tensor] = {}
        self._array_positions: dict[str, int] = {}
        try:
            with self._mapped() as content:
                self._read_header(_Cursor(content, len("GGUF") + 4))  # then comes its version
        except (struct.error, KeyError, ValueError, OverflowError, ZeroDivisionError) as error:
            raise ModelError(f"{path} is cut short or damaged. Download it again.") from error

    def array(self, key: str) -> list[Any]:
        with self._mapped() as content:
            return _Cursor(content, self._array_positions[key]).array()

    def chat_template(self, name: str | None = None) -> str | None:
        return self.settings.get(template_key(name))

    def rows(self, name: str, chosen: slice | list[int] = slice(None)) -> NDArray[np.float32]:
        """Some rows of a tensor. A vector is one row."""
        import gguf

        tensor = self.tensors[name]
        # Mapped anew each time, so that pages already read do not pile up in memory.
        stored = np.memmap(self.path, np.uint8, "r", tensor.offset, tensor.size).reshape(-1, tensor.row_bytes)
        return np.array(gguf.dequantize(np.asarray(stored[chosen]), gguf.GGMLQuantizationType(tensor.type)))

    @cached_property
    def fingerprint(self) -> str:
        """Recognises a model by its weights, whatever its file and its settings call it."""
        digest = hashlib.sha256()
        with self.path.open("rb", buffering=0) as file:
            for name, tensor in sorted(self.tensors.items()):
                size = tensor.size
                digest.update(f"{name} {tensor.type} {size}".encode())
                for sample in range(_SAMPLES_OF_A_TENSOR):
                    start = size * sample // _SAMPLES_OF_A_TENSOR
                    file.seek(tensor.offset + start)
                    digest.update(file.read(min(_SAMPLE_BYTES, size - start)))
        return digest.hexdigest()[:32]

    def _mapped(self) -> mmap.mmap:
        with self.path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _read_header(self, cursor: _Cursor) -> None:
        tensor_count, setting_count = cursor.numbers("Q", 2)
        for _ in range(setting_count):
            key, kind = cursor.string(), cursor.number("I")
            if kind == _ARRAY:
                self._array_positions[key] = cursor.position
                cursor.skip_array()
            else:
                self.settings[key] = cursor.scalar(kind)
        tensors = {}
        for _ in range(tensor_count):
            name = cursor.string()
            shape = cursor.numbers("Q", cursor.number("I"))
            kind, offset = cursor.number("I"), cursor.number("Q")
            tensors[name] = Tensor(offset, shape[::-1], kind)
        alignment = self.settings.get("general.alignment", _USUAL_ALIGNMENT)
        start = math.ceil(cursor.position / alignment) * alignment
        for name, tensor in tensors.items():
            self.tensors[name] = tensor._replace(offset=start + tensor.offset)


def is_imported(file: GgufFile) -> bool:
    """Whether it is in a library, and was made by onhand's importer. llama.cpp's tools mark what they make."""
    is_in_a_library = (file.path.resolve().parent / checksums.RECORD).exists()
    is_ours = "general.quantization_version" not in file.settings and "general.file_type" in file.settings
    return is_in_a_library and is_ours and file.settings["general.architecture"] in FAMILIES
