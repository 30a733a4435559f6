"""Write the files that ONNX Runtime runs, from a GGUF that onhand imported, a layer at a time."""

import json
import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from onhand.backends.base import Part
from onhand.backends.onnx import model_files
from onhand.backends.onnx.balancing import Balancer, calibration_texts
from onhand.backends.onnx.graph import Graph, Transformer
from onhand.backends.onnx.model_files import Description, Embeddings
from onhand.backends.onnx.quantisation import Floats, add_product, quantise, stored_scales
from onhand.backends.onnx.tokenizer import StoredVocabulary
from onhand.weights.architecture import Architecture
from onhand.weights.gguf_file import GgufFile
from onhand.weights.layers import MATRICES, biased_matrices, head_tensor, read_layer, rope_frequencies
from onhand.weights.progress import bar_class

_ROWS_AT_ONCE = 256
"""Few enough to stay in the processor's cache while they are rounded."""
_HEAD_SAMPLE_ROWS = 4096
_KEPT_SETTINGS = ("tokenizer.", "general.sampling.")


class _QuantisedGraph:
    """A graph whose matrices are written to a file as they are added."""

    def __init__(self, matrices: BinaryIO) -> None:
        self.graph = Graph()
        self._file = matrices
        self._widths: dict[str, int] = {}

    def add_matrix(self, name: str, chunks: Iterable[Floats]) -> None:
        quantised = [quantise(chunk) for chunk in chunks]
        integers = np.concatenate([chunk.integers.T for chunk in quantised], axis=1)
        scales = np.concatenate([chunk.scales for chunk in quantised])
        # At such an offset the runtime maps a matrix into memory, and need not read a copy of it.
        self._file.write(bytes(-self._file.tell() % mmap.ALLOCATIONGRANULARITY))
        self.graph.stored_constant(name, integers, model_files.MATRICES, self._file.tell())
        self._file.write(np.ascontiguousarray(integers).data)
        self.graph.constant(f"{name}.scales", stored_scales(scales))
        self._widths[name] = len(integers)

    def project(self, name: str, values: str) -> str:
        return add_product(self.graph, name, self._widths[name], values)


def convert(file: GgufFile, folder: Path, threads: int) -> None:
    vocabulary = StoredVocabulary(file)
    description = _describe(file, vocabulary)
    description.write(folder)
    tokenizer_json = json.dumps(vocabulary.tokenizer_json(), ensure_ascii=False)
    (folder / model_files.TOKENIZER).write_text(tokenizer_json, "utf-8")

    tokenizer = model_files.read_tokenizer(folder)
    parts = [Part(slot, tokenizer.encode(text).ids) for slot, text in enumerate(calibration_texts())]
    embeddings = Embeddings(file.path, description).of([token for part in parts for token in part.tokens])
    balancer = Balancer(description, embeddings, parts, threads)
    with (folder / model_files.MATRICES).open("wb") as matrices:
        quantised = _QuantisedGraph(matrices)
        _add_network(file, description, balancer, quantised)
    (folder / model_files.GRAPH).write_bytes(quantised.graph.serialised())


def _describe(file: GgufFile, vocabulary: StoredVocabulary) -> Description:
    architecture = Architecture.of_gguf(file.settings)
    pieces = vocabulary.pieces()
    return Description(
        architecture=architecture,
        fingerprint=file.fingerprint,
        biased_matrices=biased_matrices(file),
        frequencies=rope_frequencies(file, architecture).tolist(),
        embeddings_offset=file.tensors["token_embd.weight"].offset,
        settings={key: value for key, value in file.settings.items() if key.startswith(_KEPT_SETTINGS)},
        pieces=[piece.decode("latin-1") for piece in pieces.texts],
        controls=pieces.controls,
        added=pieces.added,
    )


def _add_network(file: GgufFile, description: Description, balancer: Balancer, quantised: _QuantisedGraph) -> None:
    architecture, graph = description.architecture, quantised.graph
    transformer = Transformer(graph, architecture, quantised.project, description.biased_matrices)
    hidden = graph.input("embeddings")
    with bar_class()(total=architecture.layers, unit="layer") as bar:
        for index in range(architecture.layers):
            layer = read_layer(file, architecture, index)
            balancer.balance_layer(index, layer)
            for name, values in layer.items():
                if name in MATRICES:
                    chunks = np.split(values, range(_ROWS_AT_ONCE, len(values), _ROWS_AT_ONCE))
                    quantised.add_matrix(f"{index}.{name}", chunks)
                else:
                    graph.constant(f"{index}.{name}", values)
            # After the last attention, only the tokens whose logits are wanted matter.
            is_last = index == architecture.layers - 1
            hidden = transformer.layer(index, hidden, graph.input("rows", np.int64) if is_last else None)
            bar.update()
    _add_head(file, architecture, balancer, quantised)
    graph.output(quantised.project("head", transformer.norm("head_norm", hidden)))


def _add_head(file: GgufFile, architecture: Architecture, balancer: Balancer, quantised: _QuantisedGraph) -> None:
    source = head_tensor(file)
    norm = file.rows("output_norm.weight")[0]
    factors = balancer.head_factors(norm, file.rows(source, slice(_HEAD_SAMPLE_ROWS)))
    quantised.graph.constant("head_norm", norm / factors / np.float32(architecture.logit_divisor or 1))
    starts = range(0, architecture.vocabulary_size, _ROWS_AT_ONCE)
    quantised.add_matrix("head", (file.rows(source, slice(start, start + _ROWS_AT_ONCE)) * factors for start in starts))
