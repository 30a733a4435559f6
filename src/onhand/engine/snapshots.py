"""KV states on disk, so that a new process need not evaluate a toolbox again. Losing one costs only time."""

import hashlib
import os
import tempfile
import threading
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from onhand.backends.base import State

_MOST_BYTES = 1 << 30
_LONGEST_WRITE_SECONDS = 600


class Snapshots:
    """A file is a state followed by its CRC-32. `identity` names all that a state depends on, but for its tokens."""

    def __init__(self, folder: Path, identity: str) -> None:
        self._folder, self._identity = folder, identity

    def _path(self, tokens: Sequence[int], audience: str) -> Path:
        key = ascii([self._identity, audience, *tokens])
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.kv"

    def load(self, tokens: Sequence[int], audience: str = "") -> State | None:
        path = self._path(tokens, audience)
        with suppress(OSError):
            content = np.fromfile(path, np.uint8)
            if len(content) > 4 and _checksum(content[:-4]) == content[-4:].tobytes():
                with suppress(OSError):
                    os.utime(path)
                return content[:-4]
            path.unlink()
        return None

    def save(self, tokens: Sequence[int], state: State, audience: str = "") -> threading.Thread:
        """In the background, which the process waits for when it ends."""
        writer = threading.Thread(target=self._write, args=(self._path(tokens, audience), state), daemon=False)
        writer.start()
        return writer

    def _write(self, path: Path, state: State) -> None:
        if len(state) > _MOST_BYTES:
            return
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            room = _MOST_BYTES - len(state)
            for other in sorted(self._folder.iterdir(), key=lambda it: -it.stat().st_mtime):
                status = other.stat()
                abandoned = other.suffix == ".part" and time.time() - status.st_mtime > _LONGEST_WRITE_SECONDS
                if abandoned or (room := room - status.st_size) < 0:
                    other.unlink()
            handle, unfinished = tempfile.mkstemp(".part", dir=self._folder)
            try:
                with os.fdopen(handle, "wb") as file:
                    file.writelines([state.data, _checksum(state)])
                Path(unfinished).replace(path)
            finally:
                Path(unfinished).unlink(missing_ok=True)


def _checksum(state: State) -> bytes:
    return zlib.crc32(state.data).to_bytes(4, "little")
