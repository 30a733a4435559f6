"""Import and start llama.cpp, and keep what it logs."""

import ctypes
import logging
import os
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def brief_spinning() -> Iterator[None]:
    """OpenMP, if it is loaded within this, has a waiting thread sleep after microseconds and not milliseconds.

    Otherwise it holds the core that the thread it waits for needs, and two processes slow each other twentyfold.
    """
    if os.environ.keys() & {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}:
        yield
        return
    os.environ["GOMP_SPINCOUNT"] = "1000"
    try:
        yield
    finally:
        del os.environ["GOMP_SPINCOUNT"]


with brief_spinning():
    import llama_cpp as lib

__all__ = ["LIBC", "VERSION", "features", "first_error", "has_gpu", "lib", "recent_errors", "run_now", "silence"]

VERSION: str = lib.__version__
LIBC = ctypes.CDLL("msvcrt" if os.name == "nt" else None)
_LOG_ERROR = 4
_IGNORE_LOG = ctypes.cast(LIBC.abs, lib.llama_log_callback)  # any C function that does nothing harmful would do
_log = logging.getLogger("onhand.llama")
recent_errors: deque[str] = deque(maxlen=8)


@lib.llama_log_callback  # type: ignore[untyped-decorator]
def _on_log(level: int, text: bytes, _: object) -> None:
    line = text.decode(errors="replace").strip()
    _log.debug("%s", line)
    if level == _LOG_ERROR:
        recent_errors.append(line)


lib.llama_log_set(_on_log, ctypes.c_void_p(0))
lib.llama_backend_init()


@contextmanager
def silence() -> Iterator[None]:
    """Each line that is logged through Python waits for the GIL, and loading a model logs a thousand."""
    lib.llama_log_set(_IGNORE_LOG, ctypes.c_void_p(0))
    try:
        yield
    finally:
        lib.llama_log_set(_on_log, ctypes.c_void_p(0))


def features() -> str:
    """What the build was compiled to use, such as `CPU : AVX2 = 1 | OPENMP = 1`."""
    return lib.llama_print_system_info().decode().strip(" |")


def has_gpu() -> bool:
    return lib.llama_supports_gpu_offload()


def first_error() -> str:
    if not recent_errors:
        return "llama.cpp gave no reason"
    return recent_errors[0].split(": ", 1)[-1]


def run_now(finalizer: "weakref.finalize[Any, Any]") -> None:
    """Calling a finalizer does nothing once Python has begun to exit."""
    if detached := finalizer.detach():
        _, function, arguments, _ = detached
        function(*arguments)
