"""Which back end runs a model, and why."""

import importlib.util
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from onhand.backends.base import BackendName
from onhand.backends.onnx import model_files, support
from onhand.errors import ModelError

LLAMA_CPP_PACKAGE = "llama-cpp-python==0.3.38"
_CPU_LIBRARY = re.compile(r"(lib)?ggml(-(base|cpu|blas|rpc)[\w-]*)?\.")


class LlamaCppMissingError(ModelError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"This needs llama.cpp, because {reason}. Install it, with a C++ compiler at hand: "
            f"{sys.executable} -m pip install {LLAMA_CPP_PACKAGE}"
        )


@dataclass(frozen=True)
class Choice:
    backend: BackendName
    reason: str


def choose_backend(
    name: str | os.PathLike[str] | None, path: Path, asked: str | None = None, gpu_layers: int | None = None
) -> Choice:
    """`name` is what the user called the model, and `path` is its GGUF."""
    if asked not in (None, *get_args(BackendName)):
        raise ModelError(f"The back end must be 'onnx' or 'llama.cpp', not {asked!r}.")
    if asked == "onnx":
        return _onnx_as_asked(path, gpu_layers)
    if asked:
        return _llama_cpp("it was asked for")
    if gpu_layers:
        return _llama_cpp("layers are to run on a GPU")
    is_named_by_file = name is not None and os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113
    if is_named_by_file and has_llama_cpp():
        return _llama_cpp("the model was given as a GGUF file")
    if obstacle := support.obstacle(path):
        return _llama_cpp(obstacle)
    if gpu_layers is None and _has_gpu_build():
        return _llama_cpp("its build can use a GPU")
    if has_llama_cpp() and not _has_room_for_onnx(path.resolve()):
        return _llama_cpp("the files for ONNX Runtime cannot be written in the model's folder")
    return Choice("onnx", "it is the faster on a CPU")


def has_llama_cpp() -> bool:
    return importlib.util.find_spec("llama_cpp") is not None


def _onnx_as_asked(path: Path, gpu_layers: int | None) -> Choice:
    if gpu_layers:
        raise ModelError("The onnx back end runs on the CPU only. Leave out gpu_layers, or choose llama.cpp.")
    if obstacle := support.obstacle(path):
        raise ModelError(f"{path.name} cannot run on the onnx back end: {obstacle}. Choose llama.cpp.")
    return Choice("onnx", "it was asked for")


def _llama_cpp(reason: str) -> Choice:
    if not has_llama_cpp():
        raise LlamaCppMissingError(reason)
    return Choice("llama.cpp", reason)


def _has_room_for_onnx(path: Path) -> bool:
    if (path.parent / model_files.FOLDER).is_dir():
        return True
    return os.access(path.parent, os.W_OK) and shutil.disk_usage(path.parent).free > path.stat().st_size


def _has_gpu_build() -> bool:
    """llama.cpp takes a while to import, so it is asked only if it came with a library for more than the CPU."""
    package = importlib.util.find_spec("llama_cpp")
    if not package or not package.origin:
        return False
    libraries = Path(package.origin).parent.glob("lib/*ggml*")
    if all(_CPU_LIBRARY.match(library.name) for library in libraries):
        return False
    from onhand.backends.llama_cpp.library import has_gpu

    return has_gpu()
