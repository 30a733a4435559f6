"""A model, loaded by ONNX Runtime."""

import ctypes
import weakref
from functools import partial
from pathlib import Path

from onhand.backends.base import BackendName, BatchCosts, Pieces, Runner
from onhand.backends.onnx import model_files
from onhand.backends.onnx.model_files import Description, Embeddings
from onhand.backends.onnx.runner import OnnxRunner
from onhand.backends.onnx.runtime import VERSION, InferenceSession, start_session
from onhand.weights.gguf_file import template_key
from onhand.workers import after_fork, on_thread

_FLOAT_BYTES = 4
_END_ROLES = ("eos", "eot", "eom")
_END_TOKENS = {"<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end|>", "<end_of_turn>"}
"""A fine-tune often ends its turns with one of these, and does not name it in its settings."""
_every_weights: weakref.WeakSet["OnnxWeights"] = weakref.WeakSet()


@after_fork
def _start_afresh() -> None:
    for weights in _every_weights:
        weights.forget_parent()


class OnnxWeights:
    backend: BackendName = "onnx"
    usual_costs = BatchCosts(lone=1.0, batch=1.05, token=0.08, row=0.02)
    on_gpu = False
    recurrent = False
    window = 0

    def __init__(self, path: Path, folder: Path, threads: int) -> None:
        """`folder` has the files that were made from the GGUF at `path`."""
        self.path = path
        self.threads = threads
        self._start_session = partial(start_session, str(folder / model_files.GRAPH), threads)
        starting = on_thread(self._start_session, daemon=False)
        self._tokenizer = model_files.read_tokenizer(folder)
        self._description = Description.read(folder)
        self._embeddings = Embeddings(path, self._description)
        self._session: InferenceSession | None = starting.result()
        _every_weights.add(self)

        architecture = self._description.architecture
        status = (folder / model_files.MATRICES).stat()
        self.fingerprint = self._description.fingerprint
        self.identity = ascii((self.fingerprint, folder.name, status.st_mtime_ns, VERSION))
        self.size = status.st_size
        self.trained_context = architecture.context
        self.bytes_per_token = 2 * architecture.layers * architecture.kv_heads * architecture.head_size * _FLOAT_BYTES
        self.bos = self._token_of("bos")
        self.eos = self._token_of("eos")
        self.adds_bos = self.bos >= 0 and bool(self._description.settings.get("tokenizer.ggml.add_bos_token"))

    def new_runner(self) -> Runner:
        if self._session is None:
            self._session = self._start_session()
        return OnnxRunner(self._session, self._description, self._embeddings)

    def chat_template(self, name: str | None = None) -> str | None:
        source = self._description.settings.get(template_key(name))
        return str(source) if source else None

    def setting(self, key: str) -> str:
        return str(self._description.settings.get(key, ""))

    def tokenize(self, text: str) -> list[int]:
        whole_characters = text.encode(errors="replace").decode()  # the library refuses half of a surrogate pair
        return list(self._tokenizer.encode(whole_characters).ids)

    def pieces(self) -> Pieces:
        description = self._description
        texts = [piece.encode("latin-1") for piece in description.pieces]
        return Pieces(texts, description.controls, description.added)

    def ends_generation(self, token: int) -> bool:
        return token in map(self._token_of, _END_ROLES) or self._description.pieces[token] in _END_TOKENS

    def close(self) -> None:
        """Nothing has to be freed before the process ends."""

    def forget_parent(self) -> None:
        """A forked child lacks the session's threads, so it can neither use the session nor free it."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._session))
        self._session = None

    def _token_of(self, role: str) -> int:
        return int(self._description.settings.get(f"tokenizer.ggml.{role}_token_id", -1))
