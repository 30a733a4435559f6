"""The transformer as an ONNX graph.

A batch is a row of tokens from any sequences. Their keys and values are appended to one buffer for each layer, and
`mask` says which cells of that buffer each token may see. Layers with a sliding window have a mask and angles
of their own.
"""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from onhand.weights.architecture import Architecture

Project = Callable[[str, str], str]
"""From the name of a matrix and of an input, to the name of their product."""

_OPSET = 23
_IR_VERSION = 11
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"FastGelu", "GroupQueryAttention", "MatMulIntegerToFloat", "QuickGelu"}


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: dict[str, onnx.ValueInfoProto] = {}
        self._outputs: list[onnx.ValueInfoProto] = []
        self._constants: dict[str, onnx.TensorProto] = {}

    def input(self, name: str, dtype: type = np.float32) -> str:
        self._inputs[name] = helper.make_tensor_value_info(name, _element_type(dtype), None)
        return name

    def output(self, name: str) -> str:
        self._outputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
        return name

    def constant(self, name: str, values: NDArray[Any]) -> str:
        self._constants[name] = numpy_helper.from_array(values, name)
        return name

    def integers(self, *values: int) -> str:
        return self.constant(str(values), np.array(values, np.int64))

    def stored_constant(self, name: str, values: NDArray[Any], file: str, offset: int) -> None:
        """One whose bytes are in a file beside the graph's."""
        tensor = onnx.TensorProto(name=name, dims=values.shape, data_type=_element_type(values.dtype))
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in {"location": file, "offset": offset, "length": values.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._constants[name] = tensor

    def add(self, operator: str, *inputs: str, outputs: list[str] | None = None, **attributes: Any) -> str:
        """Returns the name of its first output."""
        outputs = outputs or [str(len(self._nodes))]
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else None
        self._nodes.append(helper.make_node(operator, inputs, outputs, domain=domain, **attributes))
        return outputs[0]

    def serialised(self) -> bytes:
        constants = list(self._constants.values())
        graph = helper.make_graph(self._nodes, "onhand", list(self._inputs.values()), self._outputs, constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        content: bytes = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()
        return content


class Transformer:
    """Adds layers to a graph. Their vectors must be in it already, and `project` supplies their matrices."""

    def __init__(self, graph: Graph, architecture: Architecture, project: Project, biased: Collection[str]) -> None:
        self._graph = graph
        self._architecture = architecture
        self._project = project
        self._biased = biased

    def layer(self, index: int, hidden: str, rows: str | None = None) -> str:
        """With `rows`, only those tokens go on after attention."""
        graph = self._graph
        normalised = self.norm(f"{index}.attention_norm", hidden)
        attended = self._attention(index, self._linear(index, "qkv", normalised))
        if rows:
            attended = graph.add("Gather", attended, rows, axis=1)
            hidden = graph.add("Gather", hidden, rows, axis=1)
        hidden = self._added(hidden, self._linear(index, "attention_output", attended), f"{index}.attended_norm")

        normalised = self.norm(f"{index}.mlp_norm", hidden)
        gate, up = f"{index}.gate", f"{index}.up"
        graph.add("Split", self._linear(index, "gate_up", normalised), outputs=[gate, up], axis=-1, num_outputs=2)
        if self._architecture.traits.uses_gelu:
            activated = graph.add("FastGelu", gate)
        else:
            activated = graph.add("QuickGelu", gate, alpha=1.0)  # with this alpha it is SiLU
        gated = graph.add("Mul", activated, up)
        return self._added(hidden, self._linear(index, "down", gated), f"{index}.mlp_output_norm")

    def norm(self, name: str, hidden: str) -> str:
        return self._graph.add("RMSNormalization", hidden, name, epsilon=self._architecture.norm_epsilon)

    def _added(self, hidden: str, change: str, norm: str) -> str:
        if self._architecture.traits.has_output_norms:
            change = self.norm(norm, change)
        return self._graph.add("Add", hidden, change)

    def _linear(self, index: int, matrix: str, values: str) -> str:
        product = self._project(f"{index}.{matrix}", values)
        if matrix in self._biased:
            return self._graph.add("Add", product, f"{index}.{matrix}.bias")
        return product

    def _attention(self, index: int, qkv: str) -> str:
        graph, architecture = self._graph, self._architecture
        attention = architecture.attention_of(index)
        kind = "window_" if attention.is_windowed else ""
        return graph.add(
            "GroupQueryAttention",
            *self._queries_keys_and_values(index, qkv),
            graph.input(f"{index}.keys"),
            graph.input(f"{index}.values"),
            graph.input("last_cell", np.int32),
            graph.input("cells", np.int32),
            graph.input(f"{kind}cosines"),
            graph.input(f"{kind}sines"),
            graph.input("positions", np.int64),
            graph.input(f"{kind}mask"),
            outputs=[f"{index}.attended", graph.output(f"{index}.new_keys"), graph.output(f"{index}.new_values")],
            num_heads=architecture.heads,
            kv_num_heads=architecture.kv_heads,
            scale=architecture.query_scale,
            do_rotary=int(attention.uses_rope),
            rotary_interleaved=int(not architecture.traits.pairs_halves),
        )

    def _queries_keys_and_values(self, index: int, qkv: str) -> list[str]:
        graph, architecture = self._graph, self._architecture
        if not architecture.traits.has_head_norms:
            return [qkv, "", ""]  # the operator takes all three in one
        query_width = architecture.heads * architecture.head_size
        key_width = architecture.kv_heads * architecture.head_size
        queries, keys, values = (f"{index}.{part}" for part in ("q", "k", "v"))
        widths = graph.integers(query_width, key_width, key_width)
        graph.add("Split", qkv, widths, outputs=[queries, keys, values], axis=-1)
        queries = self._norm_of_heads(f"{index}.query_norm", queries, query_width)
        keys = self._norm_of_heads(f"{index}.key_norm", keys, key_width)
        return [queries, keys, values]

    def _norm_of_heads(self, name: str, values: str, width: int) -> str:
        graph = self._graph
        heads = graph.add("Reshape", values, graph.integers(1, -1, self._architecture.head_size))
        return graph.add("Reshape", self.norm(name, heads), graph.integers(1, -1, width))


def _element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
