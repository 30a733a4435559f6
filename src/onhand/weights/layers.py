"""A model's weights in float32, arranged as the ONNX graph and the trainer take them."""

import numpy as np
from numpy.typing import NDArray

from onhand.weights.architecture import Architecture
from onhand.weights.gguf_file import GgufFile

Layer = dict[str, NDArray[np.float32]]
"""The norms, the matrices, and a `.bias` for each matrix that has one."""

# The graph's names, and the GGUF's tensors that are stacked to make each.
MATRICES = {
    "qkv": ("attn_q", "attn_k", "attn_v"),
    "attention_output": ("attn_output",),
    "gate_up": ("ffn_gate", "ffn_up"),
    "down": ("ffn_down",),
}
_NORMS = {"attention_norm": "attn_norm", "mlp_norm": "ffn_norm"}
_HEAD_NORMS = {"query_norm": "attn_q_norm", "key_norm": "attn_k_norm"}
_OUTPUT_NORMS = {"attended_norm": "post_attention_norm", "mlp_output_norm": "post_ffw_norm"}


def read_layer(file: GgufFile, architecture: Architecture, index: int) -> Layer:
    layer = {}
    norms = dict(_NORMS)
    if architecture.traits.has_head_norms:
        norms |= _HEAD_NORMS
    if architecture.traits.has_output_norms:
        norms |= _OUTPUT_NORMS
    for name, source in norms.items():
        layer[name] = file.rows(f"blk.{index}.{source}.weight")[0]
    for name, sources in MATRICES.items():
        layer[name] = np.concatenate([file.rows(f"blk.{index}.{source}.weight") for source in sources])
    for name in biased_matrices(file):
        biases = [file.rows(f"blk.{index}.{source}.bias")[0] for source in MATRICES[name]]
        layer[f"{name}.bias"] = np.concatenate(biases)
    for name, values in layer.items():
        values *= folded_scale(architecture, name)
    return layer


def folded_scale(architecture: Architecture, name: str) -> float:
    """What a part of a layer has been multiplied by, so that its output can be added to the residual as it is."""
    if architecture.residual_scale and name.startswith(("attention_output", "down")):
        return architecture.residual_scale
    return 1


def head_tensor(file: GgufFile) -> str:
    return "output.weight" if "output.weight" in file.tensors else "token_embd.weight"


def rope_frequencies(file: GgufFile, architecture: Architecture) -> NDArray[np.float64]:
    """The angle by which each pair in a head turns from one position to the next."""
    frequencies = _frequencies(architecture, architecture.rope_base) / (architecture.rope_factor or 1)
    if "rope_freqs.weight" in file.tensors:
        frequencies /= file.rows("rope_freqs.weight")[0]
    return frequencies


def window_frequencies(architecture: Architecture) -> NDArray[np.float64]:
    """The same for the layers that have a sliding window."""
    return _frequencies(architecture, architecture.window_rope_base or architecture.rope_base)


def biased_matrices(file: GgufFile) -> list[str]:
    return [name for name, sources in MATRICES.items() if f"blk.0.{sources[0]}.bias" in file.tensors]


def _frequencies(architecture: Architecture, base: float) -> NDArray[np.float64]:
    exponents = np.arange(0, architecture.head_size, 2) / architecture.head_size
    return np.asarray(base**-exponents)
