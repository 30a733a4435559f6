"""An imported model in PyTorch, read from the GGUF that the back ends run, with a LoRA adapter on its upper layers."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onhand.tuning.attention import Window, ancestry, attend, windows_of
from onhand.tuning.packs import Pack
from onhand.weights.adapters import Adapter, LowRank
from onhand.weights.architecture import Architecture, Attention
from onhand.weights.gguf_file import GgufFile
from onhand.weights.layers import MATRICES, folded_scale, head_tensor, read_layer, rope_frequencies, window_frequencies

RANK = 16
_ADAPTED_SHARE = 2 / 3
"""Of the layers. No gradient goes through the rest, which saves time."""
_ROWS_AT_ONCE = 4096

KeysAndValues = tuple[Tensor, Tensor]


class _View(NamedTuple):
    """The positions of some tokens, and what they see, for the layers that attend in one way."""

    turns: Tensor | None
    """The rotation of each pair in a head, as a complex number."""
    windows: list[Window]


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
        self._norms = {name: weight for name, weight in weights.items() if name.endswith("_norm")}
        self.projections = nn.ModuleDict()
        for name in MATRICES:
            scale = folded_scale(architecture, name)
            self.projections[name] = _Projection(weights[name], weights.get(f"{name}.bias"), scale, is_adapted)

    def forward(self, hidden: Tensor, view: _View, past: KeysAndValues | None) -> tuple[Tensor, KeysAndValues]:
        architecture, project = self._architecture, self.projections
        heads = project["qkv"](self._norm("attention_norm", hidden))
        heads = heads.view(len(hidden), -1, architecture.head_size)
        queries, keys, values = heads.split([architecture.heads, architecture.kv_heads, architecture.kv_heads], 1)
        queries = self._turned(self._norm("query_norm", queries), view.turns)
        keys = self._turned(self._norm("key_norm", keys), view.turns)
        if past is not None:
            keys = torch.cat([past[0], keys])
            values = torch.cat([past[1], values])
        attended = attend(queries * architecture.query_scale, keys, values, view.windows)
        hidden = hidden + self._norm("attended_norm", project["attention_output"](attended))
        gate, up = project["gate_up"](self._norm("mlp_norm", hidden)).chunk(2, -1)
        activated = (
            functional.gelu(gate, approximate="tanh") if architecture.traits.uses_gelu else functional.silu(gate)
        )
        return hidden + self._norm("mlp_output_norm", project["down"](activated * up)), (keys, values)

    def _norm(self, name: str, values: Tensor) -> Tensor:
        """They stay as they are if the family has no such norm."""
        return _normalised(values, self._norms[name], self._architecture) if name in self._norms else values

    def _turned(self, heads: Tensor, turns: Tensor | None) -> Tensor:
        """Halves come back as neighbours. Attention cannot tell, since queries and keys are reordered alike."""
        if turns is None:
            return heads
        if self._architecture.traits.pairs_halves:
            pairs = torch.complex(*heads.float().chunk(2, -1))
        else:
            pairs = torch.view_as_complex(torch.unflatten(heads.float(), -1, (-1, 2)))
        return torch.view_as_real(pairs * turns).flatten(-2).to(heads.dtype)


class Network(nn.Module):
    """Only the adapter is among its parameters. The residual stream is kept in float32, whatever the `dtype`."""

    def __init__(self, file: GgufFile, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self._file = file
        self._device = device
        self._architecture = architecture = Architecture.of_gguf(file.settings)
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
        views = self._views(positions, functional.pad(seen, (len(pack.prefix), 0), value=True))
        hidden = self._embedded(pack.tokens)
        for layer, view, past in zip(self.layers, views, pasts, strict=True):
            hidden, _ = layer(hidden, view, past)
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
        seen = torch.ones(len(tokens), len(tokens), dtype=torch.bool).tril()
        views = self._views(torch.arange(len(tokens)), seen)
        hidden = self._embedded(tokens)
        pasts = []
        for layer, view in zip(self.layers, views, strict=True):
            hidden, past = layer(hidden, view, None)
            pasts.append(past)
        return pasts

    def _embedded(self, tokens: list[int]) -> Tensor:
        embeddings = torch.from_numpy(self._file.rows("token_embd.weight", tokens))
        return embeddings.to(self._device) * self._architecture.embedding_factor

    def _views(self, positions: Tensor, seen: Tensor) -> list[_View]:
        """One for each layer. `seen` has a row for each token, and a column for each of the prefix's too."""
        attentions = [self._architecture.attention_of(index) for index in range(len(self.layers))]
        views = {attention: self._view(attention, positions, seen) for attention in set(attentions)}
        return [views[attention] for attention in attentions]

    def _view(self, attention: Attention, positions: Tensor, seen: Tensor) -> _View:
        architecture = self._architecture
        frequencies = rope_frequencies(self._file, architecture)
        if attention.is_windowed and architecture.window:
            frequencies = window_frequencies(architecture)
            every_position = torch.cat([torch.arange(seen.shape[1] - len(positions)), positions])
            seen = seen & (positions.unsqueeze(1) - every_position < architecture.window)
        angles = torch.outer(positions, torch.tensor(frequencies)).unsqueeze(1)
        turns = torch.polar(torch.ones_like(angles), angles).to(self._device, torch.complex64)
        return _View(turns if attention.uses_rope else None, windows_of(seen.to(self._device), self._head.dtype))


def _normalised(hidden: Tensor, weight: Tensor, architecture: Architecture) -> Tensor:
    scales = torch.rsqrt(hidden.float().square().mean(-1, keepdim=True) + architecture.norm_epsilon)
    return (hidden * scales).to(weight.dtype) * weight
