"""Move size from a matrix's large inputs into its columns, which changes no result and halves the cost of rounding.

The sizes of the inputs are measured by running the model in float32, a layer at a time, on `calibration.txt`.
"""

from pathlib import Path

import numpy as np

from onhand.backends.base import Part
from onhand.backends.onnx.cells import Cells
from onhand.backends.onnx.graph import Graph, Transformer
from onhand.backends.onnx.model_files import Description
from onhand.backends.onnx.quantisation import Floats
from onhand.backends.onnx.runtime import start_session
from onhand.weights.layers import MATRICES, Layer


def calibration_texts() -> list[str]:
    """Each is a sequence of its own, because a sequence's first token has by far the largest inputs."""
    return Path(__file__).with_name("calibration.txt").read_text("utf-8").split("\n\n")


class Balancer:
    """Must be given the layers in order."""

    def __init__(self, description: Description, embeddings: Floats, parts: list[Part], threads: int) -> None:
        self._description = description
        self._threads = threads
        self._hidden = embeddings
        self._cells = Cells(description, layers=1)
        self._inputs = self._cells.append(parts)

    def balance_layer(self, index: int, layer: Layer) -> None:
        inputs = self._run(index, layer)
        for matrix, norm in (("qkv", "attention_norm"), ("gate_up", "mlp_norm")):
            factors = _factors(inputs[matrix], layer[matrix])
            layer[matrix] *= factors
            layer[norm] /= factors

        factors = _factors(inputs["down"], layer["down"])
        layer["down"] *= factors
        up = slice(len(factors), None)
        layer["gate_up"][up] /= factors[:, None]
        if "gate_up.bias" in layer:
            layer["gate_up.bias"][up] /= factors

    def head_factors(self, norm: Floats, some_rows: Floats) -> Floats:
        """After the last layer: what to multiply the head's columns by, and to divide its norm by."""
        normalised = self._hidden / _size(self._hidden, axis=-1)[..., None] * norm
        return _factors(normalised, some_rows)

    def _run(self, index: int, layer: Layer) -> dict[str, Floats]:
        """Take the text through the layer. Returns what went into each matrix."""
        graph = Graph()
        measured = []

        def project(matrix: str, values: str) -> str:
            measured.append(graph.output(values))
            return graph.add("MatMul", values, graph.add("Transpose", matrix, perm=[1, 0]))

        feed = {graph.input(f"{index}.{name}"): values for name, values in layer.items()}
        feed[graph.input("hidden")] = self._hidden
        feed[f"{index}.keys"], feed[f"{index}.values"] = self._cells.buffers[0]
        transformer = Transformer(graph, self._description.architecture, project, self._description.biased_matrices)
        output = graph.output(transformer.layer(index, "hidden"))
        session = start_session(graph.serialised(), self._threads)
        feed |= {input.name: self._inputs[input.name] for input in session.get_inputs() if input.name not in feed}
        self._hidden, *inputs = session.run([output, *measured], feed)
        return dict(zip(MATRICES, inputs, strict=True))


def _factors(inputs: Floats, matrix: Floats) -> Floats:
    input_sizes = _size(inputs[0], axis=0)
    column_sizes = _size(matrix, axis=0)
    # An input that is small in the calibration text may be large in another.
    input_sizes += np.median(input_sizes)
    column_sizes += np.median(column_sizes) / 100
    factors: Floats = np.sqrt(input_sizes / column_sizes)
    return factors


def _size(values: Floats, axis: int) -> Floats:
    """The root mean square, and never zero."""
    sizes: Floats = np.sqrt(np.square(values).mean(axis)) + np.finfo(np.float32).eps
    return sizes
