"""Load each model once, off the caller's thread."""

import threading
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from onhand.backends.base import BackendName, Weights
from onhand.backends.machine import usable_cores
from onhand.backends.onnx import model_files
from onhand.weights import staging
from onhand.weights.gguf_file import GgufFile
from onhand.weights.progress import announce
from onhand.workers import after_fork, on_thread

_lock = threading.Lock()
_loads: WeakValueDictionary[Any, Future[Weights]] = WeakValueDictionary()
_loaded: WeakSet[Weights] = WeakSet()


@after_fork
def _forget_unfinished_loads() -> None:
    global _lock
    _lock = threading.Lock()
    for key, load in list(_loads.items()):
        if not load.done():
            del _loads[key]


def identity(path: Path) -> tuple[Path, int]:
    return path.resolve(), path.stat().st_mtime_ns


def prepare(path: Path, backend: BackendName) -> None:
    """Make any files that the back end needs beside the GGUF, unless they are there and undamaged."""
    if backend == "onnx":
        staging.derive(path, model_files.FOLDER, partial(_convert, path))


def shared_weights(
    path: Path, backend: BackendName, threads: int | None = None, gpu_layers: int | None = None
) -> Future[Weights]:
    """They are shared for as long as someone holds the future.

    Other work can go on meanwhile, and Ctrl-C cannot land in one of llama.cpp's callbacks, which would swallow it.
    """
    prepare(path, backend)
    threads = threads or usable_cores()
    with _lock:
        key = (identity(path), backend, threads, gpu_layers)
        load = _loads.get(key)
        if load is None or (load.done() and load.exception()):
            load = _loads[key] = on_thread(partial(_load, path, backend, threads, gpu_layers), daemon=False)
        return load


def unload_all() -> None:
    """For the end of the process, once nothing is being evaluated."""
    for weights in list(_loaded):
        weights.close()


def _convert(path: Path, folder: Path) -> None:
    from onhand.backends.onnx.converter import convert

    announce("Preparing the model for ONNX Runtime")
    convert(GgufFile(path), folder, usable_cores())


def _load(path: Path, backend: BackendName, threads: int, gpu_layers: int | None) -> Weights:
    weights: Weights
    if backend == "onnx":
        from onhand.backends.onnx.weights import OnnxWeights

        weights = OnnxWeights(path, path.resolve().parent / model_files.FOLDER, threads)
    else:
        from onhand.backends.llama_cpp.weights import LlamaWeights

        weights = LlamaWeights(path, threads, gpu_layers)
    _loaded.add(weights)
    return weights
