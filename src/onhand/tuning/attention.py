"""Attention over a tree of tokens. It goes window by window, and each reads only the keys that its tokens see."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from onhand.tuning.packs import ROOT

_WINDOW_TOKENS = 128


class Window(NamedTuple):
    queries: slice
    keys: Tensor
    """The places of those that some query sees."""
    mask: Tensor


def ancestry(parents: list[int]) -> Tensor:
    """Which tokens each one sees: itself, and those that lead to it."""
    seen = np.eye(len(parents), dtype=bool)
    for place, parent in enumerate(parents):
        if parent != ROOT:
            seen[place] |= seen[parent]
    return torch.from_numpy(seen)


def windows_of(seen: Tensor, dtype: torch.dtype) -> list[Window]:
    windows = []
    for start in range(0, len(seen), _WINDOW_TOKENS):
        queries = slice(start, start + _WINDOW_TOKENS)
        keys = seen[queries].any(0).nonzero().flatten()
        mask = torch.where(seen[queries][:, keys], 0, -math.inf)
        windows.append(Window(queries, keys, mask.to(dtype)))
    return windows


def attend(queries: Tensor, keys: Tensor, values: Tensor, windows: list[Window]) -> Tensor:
    """Each argument is by token and then by head, and the queries are scaled already.

    On a CPU these plain products take half the time of PyTorch's fused attention.
    """
    _, kv_heads, head_size = keys.shape
    parts = []
    for window in windows:
        count = len(window.mask)
        grouped = queries[window.queries].transpose(0, 1).reshape(kv_heads, -1, head_size)
        scores = grouped @ keys.index_select(0, window.keys).permute(1, 2, 0)
        scores = scores.view(-1, count, len(window.keys)) + window.mask
        shares = scores.softmax(-1).view(kv_heads, -1, len(window.keys))
        attended = shares @ values.index_select(0, window.keys).transpose(0, 1)
        parts.append(attended.view(-1, count, head_size).transpose(0, 1).flatten(1))
    return torch.cat(parts)
