"""Load each GGUF once, off the caller's thread."""

import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from onhand.engine.llama import Weights
from onhand.workers import after_fork, on_thread

_lock = threading.Lock()
_loads: WeakValueDictionary[Any, Future[Weights]] = WeakValueDictionary()


@after_fork
def _forget_unfinished_loads() -> None:
    global _lock
    _lock = threading.Lock()
    for key, load in list(_loads.items()):
        if not load.done():
            del _loads[key]


def identity(path: Path) -> tuple[Path, int]:
    return path.resolve(), path.stat().st_mtime_ns


def shared_weights(path: Path, gpu_layers: int | None = None) -> Future[Weights]:
    """They are shared for as long as someone holds the future.

    Other work can go on meanwhile, and Ctrl-C cannot land in one of llama.cpp's callbacks, which would swallow it.
    """
    with _lock:
        key = (identity(path), gpu_layers)
        load = _loads.get(key)
        if load is None or (load.done() and load.exception()):
            load = _loads[key] = on_thread(lambda: Weights(path, gpu_layers=gpu_layers), daemon=False)
        return load
