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
        architecture = description.architecture
        self._hidden = embeddings
        cells = Cells(description, layers=1)
        self._inputs = cells.append(parts)
        self._inputs["0.keys"], self._inputs["0.values"] = cells.buffers[0]
        self._graph = Graph()
        self._measured: list[str] = []
        transformer = Transformer(self._graph, architecture, self._project, description.biased_matrices)
        self._output = self._graph.output(transformer.layer(0, self._graph.input("hidden")))
        self._graph.input("0.attention_norm")
        self._graph.input("0.mlp_norm")
        for matrix in description.biased_matrices:
            self._graph.input(f"0.{matrix}.bias")
        self._session = start_session(self._graph.serialised(), threads)

    def balance_layer(self, layer: Layer) -> None:
        weights = {f"0.{name}": values for name, values in layer.items()}
        feed = self._inputs | weights | {"hidden": self._hidden}
        self._hidden, *measured = self._session.run([self._output, *self._measured], feed)
        inputs = dict(zip(MATRICES, measured, strict=True))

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

    def _project(self, matrix: str, values: str) -> str:
        graph = self._graph
        self._measured.append(graph.output(values))
        return graph.add("MatMul", values, graph.add("Transpose", graph.input(matrix), perm=[1, 0]))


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
