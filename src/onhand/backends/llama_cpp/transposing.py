"""Move a saved KV state between contexts with and without flash attention.

On a CPU, flash attention is much the faster for long batches and the slower for short ones. The two differ only in
whether the values are stored transposed, but llama.cpp cannot change that in a context, or restore across it.
"""

import struct

import numpy as np

from onhand.backends.base import State

_HEADER, _CELL, _F16 = 16, 12, 1


def transposed(state: State) -> State | None:
    """None unless the state is that of one plain, 16-bit attention cache."""
    try:
        streams, cells = struct.unpack_from("<2I", state.data, 8)
        start = _HEADER + cells * _CELL
        is_transposed, layers, _, _ = struct.unpack_from("<4I", state.data, start)
        if streams != 1 or is_transposed > 1 or not 0 < layers < 1000:
            return None
        at = start + 16
        for _ in range(layers):
            at += 12 + struct.unpack_from("<iQ", state.data, at)[1] * cells
        other = np.empty_like(state)
        other[:at] = state[:at]
        struct.pack_into("<I", other.data, start, not is_transposed)
        for _ in range(layers):
            # Its type, and then either the bytes in a row, or those in a value and the values in a row.
            kind, size, width = struct.unpack_from("<i2I", state.data, at)
            width = width if is_transposed else size // 2
            if kind != _F16:
                return None
            struct.pack_into("<i2I", other.data, at, kind, *((width * 2, 0) if is_transposed else (2, width)))
            part, shape = (
                slice(at + 12, at + 12 + width * cells * 2),
                (width, cells) if is_transposed else (cells, width),
            )
            other[part].view(np.uint16).reshape(shape[::-1])[:] = state[part].view(np.uint16).reshape(shape).T
            at = part.stop
    except (struct.error, ValueError, OverflowError):
        return None
    return other if at == len(state) else None
