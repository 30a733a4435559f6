"""An imported model in PyTorch, read from the GGUF that the back ends run, with a LoRA adapter on its upper layers."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onhand.tuning.attention import Window, ancestry, attend, windows_of
from onhand.tuning.packs import Pack
from onhand.weights.adapters import Adapter, LowRank
from onhand.weights.architecture import Architecture
from onhand.weights.gguf_file import GgufFile
from onhand.weights.layers import MATRICES, folded_scale, head_tensor, read_layer, rope_frequencies

RANK = 16
_ADAPTED_SHARE = 2 / 3
"""Of the layers. No gradient goes through the rest, which saves time."""
_ROWS_AT_ONCE = 4096

KeysAndValues = tuple[Tensor, Tensor]


def adapted_layers(architecture: Architecture) -> int:
    return max(1, int(architecture.layers * _ADAPTED_SHARE))


class _Projection(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, scale: float, is_adapted: bool) -> None:
        """`scale` is what the stored weight has been multiplied by, so the adapter's change must be too."""
        super().__init__()
        self.weight = weight
        self.bias = bias
        self.scale = scale
        self.is_adapted = is_adapted
        if is_adapted:
            outputs, inputs = weight.shape
            bound = 1 / math.sqrt(inputs)
            self.down = nn.Parameter(torch.empty(RANK, inputs).uniform_(-bound, bound).to(weight.device))
            self.up = nn.Parameter(torch.zeros(outputs, RANK, device=weight.device))

    def forward(self, values: Tensor) -> Tensor:
        product = functional.linear(values, self.weight, self.bias)
        if not self.is_adapted:
            return product
        narrow = functional.linear(values, self.down.to(values.dtype))
        return product.addmm_(narrow, self.up.to(values.dtype).T, alpha=self.scale)


class _Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], architecture: Architecture, is_adapted: bool) -> None:
        super().__init__()
        self._architecture = architecture
        self._attention_norm = weights["attention_norm"]
        self._mlp_norm = weights["mlp_norm"]
        self.projections = nn.ModuleDict()
        for name in MATRICES:
            scale = folded_scale(architecture, name)
            self.projections[name] = _Projection(weights[name], weights.get(f"{name}.bias"), scale, is_adapted)

    def forward(
        self, hidden: Tensor, turns: Tensor, past: KeysAndValues | None, windows: list[Window]
    ) -> tuple[Tensor, KeysAndValues]:
        architecture, project = self._architecture, self.projections
        heads = project["qkv"](_normalised(hidden, self._attention_norm, architecture))
        heads = heads.view(len(hidden), -1, architecture.head_size)
        queries, keys, values = heads.split([architecture.heads, architecture.kv_heads, architecture.kv_heads], 1)
        if architecture.uses_rope is not False:
            queries = _turned(queries, turns)
            keys = _turned(keys, turns)
        if past is not None:
            keys = torch.cat([past[0], keys])
            values = torch.cat([past[1], values])
        scale = architecture.attention_scale or architecture.head_size**-0.5
        hidden = hidden + project["attention_output"](attend(queries * scale, keys, values, windows))
        gate, up = project["gate_up"](_normalised(hidden, self._mlp_norm, architecture)).chunk(2, -1)
        return hidden + project["down"](functional.silu(gate) * up), (keys, values)


class Network(nn.Module):
    """Only the adapter is among its parameters. The residual stream is kept in float32, whatever the `dtype`."""

    def __init__(self, file: GgufFile, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self._file = file
        self._device = device
        self._architecture = architecture = Architecture.of_gguf(file.settings)
        self._frequencies = torch.tensor(rope_frequencies(file, architecture))
        self._head_norm = torch.from_numpy(file.rows("output_norm.weight")[0]).to(device, dtype)
        self._head = torch.empty(architecture.vocabulary_size, architecture.width, device=device, dtype=dtype)
        for start in range(0, len(self._head), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            self._head[rows] = torch.from_numpy(file.rows(head_tensor(file), rows))
        self.layers = nn.ModuleList()
        for index in range(architecture.layers):
            stored = read_layer(file, architecture, index)
            weights = {name: torch.from_numpy(values).to(device, dtype) for name, values in stored.items()}
            is_adapted = index >= architecture.layers - adapted_layers(architecture)
            self.layers.append(_Layer(weights, architecture, is_adapted))

    def forward(self, pack: Pack) -> Tensor:
        """The logits for each of the pack's targets."""
        pasts = self._read_prefix(pack.prefix)
        seen = ancestry(pack.parents)
        positions = len(pack.prefix) + seen.sum(1) - 1
        seen = functional.pad(seen, (len(pack.prefix), 0), value=True).to(self._device)
        windows = windows_of(seen, self._head.dtype)
        hidden, turns = self._embedded(pack.tokens), self._turns(positions)
        for layer, past in zip(self.layers, pasts, strict=True):
            hidden, _ = layer(hidden, turns, past, windows)
        rows = hidden[[place for place, _, _ in pack.targets]]
        normalised = _normalised(rows, self._head_norm, self._architecture)
        return functional.linear(normalised / (self._architecture.logit_divisor or 1), self._head).float()

    def adapter(self) -> Adapter:
        adapter = {}
        for path, projection in self.named_modules():
            if not isinstance(projection, _Projection) or not projection.is_adapted:
                continue
            _, index, _, name = path.split(".")
            down = projection.down.numpy(force=True)
            up = projection.up.numpy(force=True)
            for source in MATRICES[name]:
                tensor = f"blk.{index}.{source}.weight"
                own_rows, up = np.split(up, [self._file.tensors[tensor].shape[0]])
                adapter[tensor] = LowRank(down, own_rows)
        return adapter

    @torch.no_grad()
    def _read_prefix(self, tokens: list[int]) -> list[KeysAndValues | None]:
        if not tokens:
            return [None] * len(self.layers)
        hidden, turns = self._embedded(tokens), self._turns(torch.arange(len(tokens)))
        seen = torch.ones(len(tokens), len(tokens), dtype=torch.bool, device=self._device).tril()
        windows = windows_of(seen, self._head.dtype)
        pasts = []
        for layer in self.layers:
            hidden, past = layer(hidden, turns, None, windows)
            pasts.append(past)
        return pasts

    def _embedded(self, tokens: list[int]) -> Tensor:
        embeddings = torch.from_numpy(self._file.rows("token_embd.weight", tokens))
        return embeddings.to(self._device) * (self._architecture.embedding_scale or 1)

    def _turns(self, positions: Tensor) -> Tensor:
        """The rotation of each pair in a head, as a complex number."""
        angles = torch.outer(positions, self._frequencies).unsqueeze(1)
        return torch.polar(torch.ones_like(angles), angles).to(self._device, torch.complex64)


def _normalised(hidden: Tensor, weight: Tensor, architecture: Architecture) -> Tensor:
    scales = torch.rsqrt(hidden.square().mean(-1, keepdim=True) + architecture.norm_epsilon)
    return (hidden * scales).to(weight.dtype) * weight


def _turned(heads: Tensor, turns: Tensor) -> Tensor:
    pairs = torch.view_as_complex(torch.unflatten(heads.float(), -1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2).to(heads.dtype)
