"""Turn a folder of safetensors into one Q8_0 GGUF, a few rows at a time."""

import math
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from onhand.errors import ModelError
from onhand.weights.architecture import Architecture, rope_divisors
from onhand.weights.config import Config, cannot_import, read_config, read_json, weight_files
from onhand.weights.families import family_name
from onhand.weights.gguf_file import SAMPLING_KEYS
from onhand.weights.placing import placer
from onhand.weights.progress import announce, bar_class
from onhand.weights.tokenizer import write_tokenizer

_Type = gguf.GGMLQuantizationType
_SOURCE_TYPES = {"F32": _Type.F32, "F16": _Type.F16, "BF16": _Type.BF16}
_SETTING_TYPES = {
    int: gguf.GGUFValueType.UINT32,
    float: gguf.GGUFValueType.FLOAT32,
    bool: gguf.GGUFValueType.BOOL,
    str: gguf.GGUFValueType.STRING,
}
_ROWS_AT_ONCE = 1024


def import_model(folder: Path, target: Path, name: str) -> None:
    config = read_config(folder, name)
    sources = {key: it for file in weight_files(folder) for key, it in tensors_in(folder / file).items()}
    announce(f"Importing {name} as Q8_0")
    writer = gguf.GGUFWriter(target, family_name(config["model_type"]))
    try:
        writer.add_name(name)
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        for key, value in Architecture.of_config(config).gguf_settings().items():
            writer.add_key_value(key, value, _SETTING_TYPES[type(value)])
        _write_sampling(writer, read_json(folder / "generation_config.json"))
        write_tokenizer(writer, folder, config)
        _write_tensors(writer, sources, config)
        writer.close()
    except BaseException as error:
        target.unlink(missing_ok=True)
        if isinstance(error, KeyError | ValueError):
            reason = f"its settings lack {error}" if isinstance(error, KeyError) else str(error)
            raise cannot_import(name, reason) from error
        if isinstance(error, OSError) and error.errno is None:  # numpy reports a short write by its sizes alone
            raise ModelError(f"There is no room to import {name} in {target.parent}.") from error
        raise


def tensors_in(file: Path) -> dict[str, LocalTensor]:
    try:
        tensors = SafetensorsLocal(file).tensors
        if any(it.data_range.offset + it.data_range.size > file.stat().st_size for it in tensors.values()):
            raise ValueError("data is missing")
    except ValueError as error:
        raise ModelError(f"{file} is cut short or is not a safetensors file. Get it again.") from error
    return tensors


def _write_sampling(writer: gguf.GGUFWriter, generation: Config) -> None:
    for option, key in SAMPLING_KEYS.items():
        value = generation.get(option)
        if isinstance(value, int | float):
            if option == "top_k":
                writer.add_int32(key, int(value))
            else:
                writer.add_float32(key, value)


def _write_tensors(writer: gguf.GGUFWriter, sources: dict[str, LocalTensor], config: Config) -> None:
    divisors = rope_divisors(config)
    if divisors is not None:
        writer.add_tensor_info("rope_freqs.weight", divisors.shape, divisors.dtype, divisors.nbytes)
    architecture = Architecture.of_config(config)
    place = placer(architecture)
    plan = []
    for key, source in sources.items():
        block, block_bytes = gguf.GGML_QUANT_SIZES[_Type.Q8_0]
        quantised = len(source.shape) == 2 and source.shape[1] % block == 0
        kind = _Type.Q8_0 if quantised else _Type.F32
        for placement in place(key, source.shape[0]):
            shape = (len(placement.rows), *source.shape[1:])
            size = math.prod(shape) // block * block_bytes if quantised else math.prod(shape) * 4
            writer.add_tensor_info(placement.name, shape, np.dtype(np.float32), size, kind)
            offset = architecture.traits.norm_offset if placement.name.endswith("norm.weight") else 0
            plan.append((source, placement.rows, offset, kind))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    if divisors is not None:
        writer.write_tensor_data(divisors)
    with bar_class()(total=len(plan), unit="tensor") as bar:
        for source, rows, offset, kind in plan:
            chunks = np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))
            converted = [gguf.quantize(read_rows(source, chunk) + offset, kind) for chunk in chunks]
            writer.write_tensor_data(np.concatenate(converted))
            bar.update()


def read_rows(source: LocalTensor, rows: NDArray[np.intp] | slice = slice(None)) -> NDArray[np.float32]:
    if source.dtype not in _SOURCE_TYPES:
        raise ValueError(f"it has a tensor of type {source.dtype}")
    # Mapped anew each time, so that pages already read do not pile up in memory.
    raw = np.asarray(source.mmap_bytes().reshape(source.shape[0], -1)[rows])
    return gguf.dequantize(raw, _SOURCE_TYPES[source.dtype])
