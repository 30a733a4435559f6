"""Which models ONNX Runtime runs. This can be asked without importing it."""

from pathlib import Path

from onhand.backends.onnx.model_files import FOLDER, Q8_0_BLOCK
from onhand.weights import checksums
from onhand.weights.architecture import Architecture
from onhand.weights.config import FAMILIES
from onhand.weights.gguf_file import GgufFile

_HEAD_SIZE_STEP = 16
"""The attention operator takes only multiples of this."""


def obstacle(path: Path) -> str:
    """Why ONNX Runtime cannot run the model in this GGUF, or nothing if it can."""
    if (path.resolve().parent / FOLDER).is_dir():
        return ""
    file = GgufFile(path)
    if not _is_imported(file):
        return "ONNX Runtime runs only models that onhand has imported from safetensors"
    architecture = Architecture.of_gguf(file.settings)
    if architecture.head_size % _HEAD_SIZE_STEP or architecture.width % Q8_0_BLOCK or architecture.mlp_width % 2:
        return "ONNX Runtime's operators do not take layers of this model's sizes"
    return ""


def _is_imported(file: GgufFile) -> bool:
    """Whether it is in a library, and was made by onhand's importer. llama.cpp's tools mark what they make."""
    is_in_a_library = (file.path.resolve().parent / checksums.RECORD).exists()
    is_ours = "general.quantization_version" not in file.settings and "general.file_type" in file.settings
    return is_in_a_library and is_ours and file.settings["general.architecture"] in FAMILIES.values()
