"""Products in 8-bit integers, with one scale for each token and one for each row of a matrix.

So few scales make for fast kernels, but a few large inputs would set the scale and drown the rest. Inputs are therefore
rotated first, in blocks, which spreads each one over its block. The matrix is rotated to match.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onhand.backends.onnx.graph import Graph

Floats = NDArray[np.float32]

_LARGEST_BLOCK = 64
"""Blocks of 32 lose a fifth more precision. Larger ones gain none, and take longer."""
_LARGEST_INTEGER = 127
_ZERO_POINT = 128
"""Inputs are unsigned bytes, since the fast kernels on x86 take those."""


class QuantisedRows(NamedTuple):
    integers: NDArray[np.int8]
    scales: Floats


def quantise(rows: Floats) -> QuantisedRows:
    """Rotate some rows of a matrix, and round them to a range in which no processor's kernel overflows.

    A processor without VNNI multiplies two neighbouring weights by inputs of up to 255, and adds the two in 16 bits.
    That is safe as long as neighbours of one sign add up to at most 128.
    """
    rotation = _rotation(rows.shape[1])
    rotated = (rows.reshape(-1, len(rotation)) @ rotation).reshape(rows.shape)
    neighbours = rotated[:, 0::2] + rotated[:, 1::2]
    largest = np.maximum(np.abs(neighbours).max(axis=1), np.abs(rotated).max(axis=1))
    scales = np.maximum(largest, np.finfo(np.float32).eps) / _LARGEST_INTEGER
    rotated /= scales[:, None]
    return QuantisedRows(np.rint(rotated).astype(np.int8), scales)


def add_product(graph: Graph, matrix: str, width: int, values: str) -> str:
    """`matrix` names the transposed integers, and `matrix.scales` their scales, as `stored_scales` gives them."""
    rotation = _rotation(width)
    blocks = graph.add("Reshape", values, graph.integers(-1, len(rotation)))
    rotated = graph.add("MatMul", blocks, graph.constant(f"rotation_{len(rotation)}", rotation))
    rotated = graph.add("Reshape", rotated, graph.integers(1, -1, width))
    # Each token has its own scale, so its result does not depend on the rest of its batch.
    largest = graph.add("ReduceMax", graph.add("Abs", rotated), graph.integers(-1))
    step = graph.constant("step", np.array(1 / _LARGEST_INTEGER, np.float32))
    zero_point = graph.constant("zero_point", np.array(_ZERO_POINT, np.uint8))
    integers = graph.add("QuantizeLinear", graph.add("Div", rotated, largest), step, zero_point)
    inputs = (integers, matrix, largest, f"{matrix}.scales", zero_point)
    return graph.add("MatMulIntegerToFloat", *inputs, outputs=[f"{matrix}.product"])


def stored_scales(scales: Floats) -> Floats:
    """They also undo the constant step of the inputs."""
    return scales / np.float32(_LARGEST_INTEGER)


@cache
def _rotation(width: int) -> Floats:
    """A Hadamard matrix with random signs, for the largest block that divides the width."""
    size = math.gcd(width, _LARGEST_BLOCK)
    hadamard = np.ones((1, 1))
    while len(hadamard) < size:
        hadamard = np.block([[hadamard, hadamard], [hadamard, -hadamard]])
    signs = np.random.default_rng(size).choice([-1, 1], (size, 1))
    return np.array(signs * hadamard / math.sqrt(size), np.float32)
