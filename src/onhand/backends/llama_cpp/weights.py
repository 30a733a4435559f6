"""A GGUF, loaded by llama.cpp."""

import ctypes
import os
import threading
import weakref
from functools import cached_property
from pathlib import Path

from onhand.backends.base import BackendName, BatchCosts, Pieces, Runner
from onhand.backends.llama_cpp.library import (
    VERSION,
    features,
    first_error,
    has_gpu,
    lib,
    recent_errors,
    run_now,
    silence,
)
from onhand.backends.llama_cpp.runner import LlamaRunner
from onhand.errors import ModelError
from onhand.weights.gguf_file import GgufFile
from onhand.workers import after_fork

_SIGNS_OF_DAMAGE = ("file bounds", "failed to read", "end of file", "remaining")
_LONGEST_PIECE = 16_384
_every_weights: weakref.WeakSet["LlamaWeights"] = weakref.WeakSet()


@after_fork
def _start_afresh() -> None:
    for weights in _every_weights:
        weights.forget_parent()


class LlamaWeights:
    backend: BackendName = "llama.cpp"
    usual_costs = BatchCosts(lone=1.0, batch=1.45, token=0.22, row=0.1)

    def __init__(
        self, path: Path, threads: int = 1, gpu_layers: int | None = None, *, vocabulary_only: bool = False
    ) -> None:
        self.path = path
        self.threads = threads
        self.on_gpu = has_gpu() and gpu_layers != 0
        self.handle = _load(path, gpu_layers, vocabulary_only)
        self._in_use = threading.Lock()
        """Held while a caller's thread tokenises, so that the model is not freed under it."""
        self._free = weakref.finalize(self, lib.llama_model_free, self.handle)
        self._free.atexit = False
        self._runners: weakref.WeakSet[LlamaRunner] = weakref.WeakSet()
        self._gpu_is_lost = False
        _every_weights.add(self)

        vocabulary = lib.llama_model_get_vocab(self.handle)
        if not vocabulary or lib.llama_vocab_type(vocabulary) == lib.LLAMA_VOCAB_TYPE_NONE:
            raise ModelError(f"{path} has no vocabulary, so it is not a language model.")
        self._vocabulary = vocabulary
        self.vocabulary_size: int = lib.llama_vocab_n_tokens(vocabulary)
        self.bos: int = lib.llama_vocab_bos(vocabulary)
        self.eos: int = lib.llama_vocab_eos(vocabulary)
        self.adds_bos: bool = lib.llama_vocab_get_add_bos(vocabulary)

        status = path.stat()
        build = (VERSION, features())
        self.identity = ascii((str(path.resolve()), status.st_size, status.st_mtime_ns, self.on_gpu, build))
        self.trained_context: int = lib.llama_model_n_ctx_train(self.handle)
        self.size: int = lib.llama_model_size(self.handle)
        self.recurrent: bool = lib.llama_model_is_recurrent(self.handle) or lib.llama_model_is_hybrid(self.handle)
        self.window: int = lib.llama_model_n_swa(self.handle)

    @property
    def bytes_per_token(self) -> int:
        """An estimate, for 16-bit keys and values."""
        key_length = self.setting(f"{self.setting('general.architecture')}.attention.key_length")
        if key_length.isdigit():
            head_size = int(key_length)
        else:
            head_size = lib.llama_model_n_embd(self.handle) // max(lib.llama_model_n_head(self.handle), 1)
        return 4 * head_size * lib.llama_model_n_layer(self.handle) * lib.llama_model_n_head_kv(self.handle)

    @cached_property
    def fingerprint(self) -> str:
        return GgufFile(self.path).fingerprint

    def new_runner(self) -> Runner:
        if self._gpu_is_lost:
            raise ModelError("A model on a GPU cannot be used after a fork. Use multiprocessing's 'spawn' method.")
        runner = LlamaRunner(self)
        self._runners.add(runner)
        return runner

    def chat_template(self, name: str | None = None) -> str | None:
        source = lib.llama_model_chat_template(self.handle, name.encode() if name else None)
        return source.decode(errors="replace") if source else None

    def setting(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        lib.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    def tokenize(self, text: str) -> list[int]:
        data = text.encode(errors="replace")
        room = len(data) + 8
        while True:
            tokens = (lib.llama_token * room)()
            with self._in_use:
                if not self._free.alive:
                    raise ModelError("The model has been unloaded, because the process is ending.")
                count = lib.llama_tokenize(self._vocabulary, data, len(data), tokens, room, False, True)
            if count >= 0:
                return tokens[:count]
            room = -count

    def pieces(self) -> Pieces:
        pieces = Pieces([], [], [])
        buffer = ctypes.create_string_buffer(_LONGEST_PIECE)
        for token in range(self.vocabulary_size):
            length = lib.llama_token_to_piece(self._vocabulary, token, buffer, len(buffer), 0, True)
            pieces.texts.append(ctypes.string_at(buffer, length))
            flags = lib.llama_vocab_get_attr(self._vocabulary, token)
            if flags & (lib.LLAMA_TOKEN_ATTR_CONTROL | lib.LLAMA_TOKEN_ATTR_UNKNOWN):
                pieces.controls.append(token)
            elif flags & lib.LLAMA_TOKEN_ATTR_USER_DEFINED:
                pieces.added.append(token)
        return pieces

    def ends_generation(self, token: int) -> bool:
        return lib.llama_vocab_is_eog(self._vocabulary, token)

    def close(self) -> None:
        """Metal aborts at exit if anything is left."""
        for runner in list(self._runners):
            runner.close()
        with self._in_use:
            run_now(self._free)

    def forget_parent(self) -> None:
        """For a forked child, whose copy of a context may have been taken in the middle of an evaluation."""
        self._in_use = threading.Lock()
        self._gpu_is_lost = self.on_gpu
        for runner in self._runners:
            runner.abandon()


def _load(path: Path, gpu_layers: int | None, vocabulary_only: bool) -> lib.llama_model_p:
    params = lib.llama_model_default_params()
    params.vocab_only = vocabulary_only
    params.n_gpu_layers = -1 if gpu_layers is None else gpu_layers
    with silence():
        model = lib.llama_model_load_from_file(os.fsencode(path), params)
    if not model:  # again, to hear why
        recent_errors.clear()
        model = lib.llama_model_load_from_file(os.fsencode(path), params)
    if model:
        return model
    reason = first_error()
    if any(sign in reason for sign in _SIGNS_OF_DAMAGE):
        raise ModelError(f"{path} is cut short or damaged. Download it again.")
    raise ModelError(f"Could not load {path}: {reason}")
