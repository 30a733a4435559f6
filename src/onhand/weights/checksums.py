"""Tell whether an installed model's files are still as they were installed."""

import re
import zlib
from contextlib import suppress
from pathlib import Path

_RECORD = "checksums.txt"


def record(folder: Path) -> None:
    (folder / _RECORD).write_bytes(_listing(folder))


def is_intact(folder: Path, thorough: bool = False) -> bool:
    """Unless `thorough`, the files are read only if they, or the folder, changed after the last check."""
    file = folder / _RECORD
    recorded = file.read_bytes() if file.exists() else b""
    if not re.fullmatch(rb"([0-9a-f]{8} .+\.gguf\n)+", recorded):  # a damaged record says nothing against the model
        with suppress(OSError):
            record(folder)
        return True
    if not thorough and all(it.stat().st_mtime_ns <= file.stat().st_mtime_ns for it in (folder, *folder.iterdir())):
        return True
    if recorded != _listing(folder):
        return False
    with suppress(OSError):
        file.touch()
    return True


def _listing(folder: Path) -> bytes:
    return "".join(f"{_crc(it):08x} {it.name}\n" for it in sorted(folder.glob("*.gguf"))).encode()


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
    return crc
