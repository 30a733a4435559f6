"""Which models ONNX Runtime runs. This can be asked without importing it."""

from pathlib import Path

from onhand.backends.onnx.model_files import FOLDER, Q8_0_BLOCK
from onhand.weights.architecture import Architecture
from onhand.weights.gguf_file import GgufFile, is_imported

_HEAD_SIZE_STEP = 16
"""The attention operator takes only multiples of this."""


def obstacle(path: Path) -> str:
    """Why ONNX Runtime cannot run the model in this GGUF, or nothing if it can."""
    if (path.resolve().parent / FOLDER).is_dir():
        return ""
    file = GgufFile(path)
    if not is_imported(file):
        return "ONNX Runtime runs only models that onhand has imported from safetensors"
    architecture = Architecture.of_gguf(file.settings)
    if architecture.head_size % _HEAD_SIZE_STEP or architecture.width % Q8_0_BLOCK or architecture.mlp_width % 2:
        return "ONNX Runtime's operators do not take layers of this model's sizes"
    return ""
