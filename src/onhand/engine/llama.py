"""Every call into llama.cpp."""

import ctypes
import logging
import os
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onhand.engine.machine import brief_spinning
from onhand.errors import ModelError
from onhand.workers import after_fork

with brief_spinning():
    import llama_cpp as lib
    from llama_cpp._ctypes_extensions import load_shared_library

Logits = NDArray[np.float32]
State = NDArray[np.uint8]

_BATCH = 256  # the memory for attention grows with this times the length of the context
_LOG_ERROR = 4
_LIBC = ctypes.CDLL("msvcrt" if os.name == "nt" else None)
_IGNORE_LOG = ctypes.cast(_LIBC.abs, lib.llama_log_callback)
_log = logging.getLogger("onhand.llama")
_recent_errors: deque[str] = deque(maxlen=8)
_contexts: weakref.WeakSet["Context"] = weakref.WeakSet()
_weights: weakref.WeakSet["Weights"] = weakref.WeakSet()


@lib.llama_log_callback  # type: ignore[untyped-decorator]
def _on_log(level: int, text: bytes, _: object) -> None:
    line = text.decode(errors="replace").strip()
    _log.debug("%s", line)
    if level == _LOG_ERROR:
        _recent_errors.append(line)


lib.llama_log_set(_on_log, ctypes.c_void_p(0))
lib.llama_backend_init()


VERSION: str = lib.__version__


def features() -> str:
    """What the build was compiled to use, such as `CPU : AVX2 = 1 | OPENMP = 1`."""
    return lib.llama_print_system_info().decode().strip(" |")


def has_gpu() -> bool:
    return lib.llama_supports_gpu_offload()


def _first_error() -> str:
    return _recent_errors[0].split(": ", 1)[-1] if _recent_errors else "llama.cpp gave no reason"


class _GgufOptions(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))


class TensorPlace(NamedTuple):
    offset: int
    size: int
    type: int


def tensor_places(path: Path) -> dict[str, TensorPlace]:
    """Where each tensor is in a GGUF file, by name. The `gguf` package takes seconds to find this."""
    ggml = load_shared_library("ggml-base", lib.llama_cpp._base_path)

    def call(function: str, result: type | None, *arguments: object) -> Any:
        return ctypes.CFUNCTYPE(result, *map(type, arguments))((function, ggml))(*arguments)

    call("ggml_log_set", None, _on_log, ctypes.c_void_p(0))  # a wheel holds two copies of this library
    name = ctypes.c_char_p(os.fsencode(path))
    file = ctypes.c_void_p(call("gguf_init_from_file", ctypes.c_void_p, name, _GgufOptions(True, None)))
    if not file:
        return {}
    try:
        start = call("gguf_get_data_offset", ctypes.c_size_t, file)
        places = {}
        for index in map(ctypes.c_int64, range(call("gguf_get_n_tensors", ctypes.c_int64, file))):
            tensor = call("gguf_get_tensor_name", ctypes.c_char_p, file, index).decode(errors="replace")
            places[tensor] = TensorPlace(
                offset=start + call("gguf_get_tensor_offset", ctypes.c_size_t, file, index),
                size=call("gguf_get_tensor_size", ctypes.c_size_t, file, index),
                type=call("gguf_get_tensor_type", ctypes.c_int, file, index),
            )
        return places
    finally:
        call("gguf_free", None, file)


def free_everything() -> None:
    """For the end of the process, once nothing is being evaluated. Metal aborts if anything is left."""
    for context in list(_contexts):
        context.close()
    for weights in list(_weights):
        weights.close()


def _run_now(finalizer: "weakref.finalize[Any, Any]") -> None:
    """Calling a finalizer does nothing once Python has begun to exit."""
    if detached := finalizer.detach():
        _, function, arguments, _ = detached
        function(*arguments)


@after_fork
def _renew_locks() -> None:
    for weights in _weights:
        weights.in_use = threading.Lock()


class Interrupted(Exception):
    """An evaluation was stopped through its `Interrupt`."""


class Interrupt:
    """Set from any thread to stop an evaluation part-way.

    llama.cpp polls it after every operation. The poll is C's `strlen` on a one-character flag,
    because a Python callback would wait for the GIL each time.
    """

    poll = ctypes.cast(_LIBC.strlen, lib.ggml_abort_callback)

    def __init__(self) -> None:
        self.flag = ctypes.create_string_buffer(2)

    def set(self) -> None:
        self.flag.value = b"1"

    def is_set(self) -> bool:
        return bool(self.flag.value)


class Weights:
    """A loaded GGUF."""

    def __init__(self, path: Path, *, gpu_layers: int | None = None, vocabulary_only: bool = False) -> None:
        params = lib.llama_model_default_params()
        params.vocab_only = vocabulary_only
        params.n_gpu_layers = -1 if gpu_layers is None else gpu_layers
        self.on_gpu = has_gpu() and gpu_layers != 0
        # Silently at first: each of its thousand log lines would wait for the GIL, and nothing else could overlap it.
        for log in (_IGNORE_LOG, _on_log):
            _recent_errors.clear()
            lib.llama_log_set(log, ctypes.c_void_p(0))
            model = lib.llama_model_load_from_file(os.fsencode(path), params)
            lib.llama_log_set(_on_log, ctypes.c_void_p(0))
            if model:
                break
        else:
            reason = _first_error()
            if any(sign in reason for sign in ("file bounds", "failed to read", "end of file", "remaining")):
                raise ModelError(f"{path} is cut short or damaged. Download it again.")
            raise ModelError(f"Could not load {path}: {reason}")
        self.handle, self.path = model, path
        self.in_use = threading.Lock()
        """Held while a caller's thread tokenises, so that the model is not freed under it."""
        self._free = weakref.finalize(self, lib.llama_model_free, model)
        self._free.atexit = False
        _weights.add(self)
        vocab = lib.llama_model_get_vocab(model)
        if not vocab or lib.llama_vocab_type(vocab) == lib.LLAMA_VOCAB_TYPE_NONE:
            raise ModelError(f"{path} has no vocabulary, so it is not a language model.")
        self._vocab = vocab
        self.vocabulary_size: int = lib.llama_vocab_n_tokens(vocab)
        self.bos: int = lib.llama_vocab_bos(vocab)
        self.eos: int = lib.llama_vocab_eos(vocab)
        self.adds_bos: bool = lib.llama_vocab_get_add_bos(vocab)

    def close(self) -> None:
        with self.in_use:
            _run_now(self._free)

    @property
    def identity(self) -> str:
        """All that a saved state depends on, but for its tokens."""
        file = self.path.stat()
        build = (VERSION, features())
        return ascii((str(self.path.resolve()), file.st_size, file.st_mtime_ns, self.on_gpu, build))

    def chat_template(self, name: str | None = None) -> str | None:
        source = lib.llama_model_chat_template(self.handle, name.encode() if name else None)
        return source.decode(errors="replace") if source else None

    @property
    def trained_context(self) -> int:
        return lib.llama_model_n_ctx_train(self.handle)

    @property
    def size(self) -> int:
        return lib.llama_model_size(self.handle)

    @property
    def bytes_per_token(self) -> int:
        """An estimate of what one token takes in a 16-bit KV cache."""
        heads = lib.llama_model_n_head(self.handle)
        key = self._metadata(f"{self._metadata('general.architecture')}.attention.key_length")
        head_size = int(key) if key.isdigit() else lib.llama_model_n_embd(self.handle) // max(heads, 1)
        return 4 * head_size * lib.llama_model_n_layer(self.handle) * lib.llama_model_n_head_kv(self.handle)

    @property
    def recurrent(self) -> bool:
        return lib.llama_model_is_recurrent(self.handle) or lib.llama_model_is_hybrid(self.handle)

    @property
    def window(self) -> int:
        """How far back sliding-window layers look, or 0."""
        return lib.llama_model_n_swa(self.handle)

    def _metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        lib.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    def tokenize(self, text: str) -> list[int]:
        """Any special token that is spelled in `text` becomes that token."""
        data = text.encode(errors="replace")
        room = len(data) + 8
        while True:
            tokens = (lib.llama_token * room)()
            with self.in_use:
                if not self._free.alive:
                    raise ModelError("The model has been unloaded, because the process is ending.")
                count = lib.llama_tokenize(self._vocab, data, len(data), tokens, room, False, True)
            if count >= 0:
                return tokens[:count]
            room = -count

    def pieces(self) -> tuple[list[bytes], list[int], list[int]]:
        """Each token's bytes, by id; the control tokens; and the other added tokens."""
        buffer, tokens = ctypes.create_string_buffer(16384), range(self.vocabulary_size)
        lengths = (lib.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, True) for token in tokens)
        flags = [lib.llama_vocab_get_attr(self._vocab, token) for token in tokens]
        controls = [it for it in tokens if flags[it] & (lib.LLAMA_TOKEN_ATTR_CONTROL | lib.LLAMA_TOKEN_ATTR_UNKNOWN)]
        added = [it for it in tokens if flags[it] & lib.LLAMA_TOKEN_ATTR_USER_DEFINED]
        return [ctypes.string_at(buffer, length) for length in lengths], controls, added

    def ends_generation(self, token: int) -> bool:
        return lib.llama_vocab_is_eog(self._vocab, token)


class Context:
    """The KV cache of one sequence, and the means to extend it."""

    def __init__(self, weights: Weights, capacity: int, threads: int, flash: bool = False) -> None:
        params = lib.llama_context_default_params()
        params.n_ctx = capacity
        params.n_batch = params.n_ubatch = _BATCH
        params.n_threads = params.n_threads_batch = threads
        params.swa_full = True  # keeps what has left a sliding window, so that the cache can be rewound
        params.no_perf = True
        if not weights.on_gpu:
            params.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_ENABLED if flash else lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        _recent_errors.clear()
        handle = lib.llama_init_from_model(weights.handle, params)
        if not handle:
            raise ModelError(f"Could not make a context of {capacity} tokens: {_first_error()}")
        batch = lib.llama_batch_ext_init(handle)
        memory = lib.llama_get_memory(handle)
        if not batch or not memory:
            lib.llama_free(handle)
            raise ModelError("This model does not generate text. Choose an instruct model.")
        self._handle, self._batch, self._memory, self._weights = handle, batch, memory, weights
        self.capacity, self.flash = capacity, flash
        self._finalizer = weakref.finalize(self, self._free, handle, batch, weights)
        self._finalizer.atexit = False
        _contexts.add(self)

    def close(self) -> None:
        _run_now(self._finalizer)

    def abandon(self) -> None:
        """Never free it."""
        self._finalizer.detach()

    @staticmethod
    def _free(handle: lib.llama_context_p, batch: lib.llama_batch_ext_p, _outlives_context: Weights) -> None:
        lib.llama_batch_ext_free(batch)
        lib.llama_free(handle)

    @property
    def length(self) -> int:
        return lib.llama_memory_seq_pos_max(self._memory, 0) + 1

    @property
    def oldest(self) -> int:
        """The first position that every layer still holds."""
        return max(lib.llama_memory_seq_pos_min(self._memory, 0), 0)

    def evaluate(self, tokens: Sequence[int], interrupt: Interrupt, rows: Sequence[int] = (0,)) -> list[Logits]:
        """Append tokens, and return the logits that follow some, valid until the next call.

        `rows` names those by how many tokens come after them, the earliest first.
        If this raises, `length` tells how many tokens were kept.
        """
        lib.llama_set_abort_callback(self._handle, Interrupt.poll, ctypes.cast(interrupt.flag, ctypes.c_void_p))
        position = lib.llama_pos(self.length)
        # Batches of even size, with the rows all in the last.
        count = -(-len(tokens) // _BATCH)
        for start, end in pairwise(len(tokens) * part // count for part in range(count + 1)):
            if interrupt.is_set():  # only the CPU backend polls it
                raise Interrupted
            lib.llama_batch_ext_clear(self._batch)
            for index in range(start, end):
                row = lib.llama_batch_ext_add_token(self._batch, 0, tokens[index])
                lib.llama_batch_ext_set_pos(self._batch, row, ctypes.pointer(position))
                position.value += 1
                if len(tokens) - 1 - index in rows:
                    lib.llama_batch_ext_set_output_logits(self._batch, row, True)
            _recent_errors.clear()
            status = lib.llama_process(self._handle, lib.LLAMA_PROCESS_TYPE_DECODE, self._batch)
            if status:
                raise Interrupted if interrupt.is_set() else ModelError(f"The model failed: {_first_error()}")
        shape = (self._weights.vocabulary_size,)
        logits = [
            np.ctypeslib.as_array(lib.llama_get_logits_ith(self._handle, it), shape) for it in range(-len(rows), 0)
        ]
        if logits and np.isnan(logits[-1].max()):
            raise ModelError(f"The model computes nonsense, so {self._weights.path} may be damaged. Download it again.")
        return logits

    def truncate(self, length: int) -> bool:
        if length == 0:
            lib.llama_memory_clear(self._memory, False)
            return True
        return lib.llama_memory_seq_rm(self._memory, 0, length, -1)

    def state_size(self) -> int:
        return lib.llama_state_seq_get_size(self._handle, 0)

    def save(self) -> State:
        state = np.empty(self.state_size(), np.uint8)
        lib.llama_state_seq_get_data(self._handle, np.ctypeslib.as_ctypes(state), len(state), 0)
        return state

    def restore(self, state: State) -> bool:
        self.truncate(0)
        return lib.llama_state_seq_set_data(self._handle, np.ctypeslib.as_ctypes(state), len(state), 0) > 0
