"""One layer's weights in float32, arranged as the graph takes them."""

import numpy as np

from onhand.backends.onnx.quantisation import Floats
from onhand.weights.architecture import Architecture
from onhand.weights.gguf_file import GgufFile

Layer = dict[str, Floats]
"""The norms, the matrices, and a `.bias` for each matrix that has one."""

# The graph's names, and the GGUF's tensors that are stacked to make each.
MATRICES = {
    "qkv": ("attn_q", "attn_k", "attn_v"),
    "attention_output": ("attn_output",),
    "gate_up": ("ffn_gate", "ffn_up"),
    "down": ("ffn_down",),
}
_NORMS = {"attention_norm": "attn_norm", "mlp_norm": "ffn_norm"}


def read_layer(file: GgufFile, architecture: Architecture, index: int) -> Layer:
    layer = {}
    for name, source in _NORMS.items():
        layer[name] = file.rows(f"blk.{index}.{source}.weight")[0]
    for name, sources in MATRICES.items():
        layer[name] = np.concatenate([file.rows(f"blk.{index}.{source}.weight") for source in sources])
    for name in biased_matrices(file):
        biases = [file.rows(f"blk.{index}.{source}.bias")[0] for source in MATRICES[name]]
        layer[f"{name}.bias"] = np.concatenate(biases)
    for name, values in layer.items():
        if architecture.residual_scale and name.startswith(("attention_output", "down")):
            values *= architecture.residual_scale
    return layer


def biased_matrices(file: GgufFile) -> list[str]:
    return [name for name, sources in MATRICES.items() if f"blk.0.{sources[0]}.bias" in file.tensors]
