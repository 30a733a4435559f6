"""Tell whether an installed model's files are still as they were installed."""

import re
import zlib
from contextlib import suppress
from pathlib import Path

RECORD = "checksums.txt"
_DERIVED = (".onnx", ".bin", ".json")
"""The files in a folder that was made from a GGUF."""


def record(folder: Path) -> None:
    (folder / RECORD).write_bytes(_listing(folder))


def has_record(folder: Path) -> bool:
    file = folder / RECORD
    return file.exists() and bool(re.fullmatch(rb"([0-9a-f]{8} .+\.(gguf|onnx|bin|json)\n)+", file.read_bytes()))


def is_intact(folder: Path, thorough: bool = False) -> bool:
    """Unless `thorough`, the files are read only if they, or the folder, changed after the last check."""
    file = folder / RECORD
    if not has_record(folder):  # a damaged record says nothing against the model
        with suppress(OSError):
            record(folder)
        return True
    if not thorough and all(it.stat().st_mtime_ns <= file.stat().st_mtime_ns for it in (folder, *folder.iterdir())):
        return True
    if file.read_bytes() != _listing(folder):
        return False
    with suppress(OSError):
        file.touch()
    return True


def _listing(folder: Path) -> bytes:
    files = sorted(folder.glob("*.gguf")) or sorted(file for file in folder.iterdir() if file.suffix in _DERIVED)
    return "".join(f"{_crc(file):08x} {file.name}\n" for file in files).encode()


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
    return crc
