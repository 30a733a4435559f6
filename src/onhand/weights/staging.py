"""Build a model's folder aside and rename it into place, so that a folder that exists is whole."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from onhand.errors import ModelError
from onhand.folders import home
from onhand.weights import checksums
from onhand.weights.progress import announce


@contextmanager
def staged(repo: str, within: Path | None = None) -> Iterator[Path]:
    """A work folder that one process has at a time. It outlives a failure, so finished downloads are kept."""
    from filelock import FileLock, Timeout

    staging = (within or home()) / "staging" / repo.lower().replace("/", "--")
    staging.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{staging}.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        announce(f"Waiting for another process that is working on {repo}")
        lock.acquire()
    try:
        staging.mkdir(exist_ok=True)
        yield staging
        shutil.rmtree(staging)
    finally:
        lock.release()


def install(files: Iterable[Path], target: Path, staging: Path) -> None:
    ready = staging / ".ready"
    shutil.rmtree(ready, ignore_errors=True)
    ready.mkdir()
    for file in files:
        with file.open("r+b") as written:
            os.fsync(written.fileno())
        file.rename(ready / file.name)
    checksums.record(ready)
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():  # moved, since a folder half deleted would look installed
        target.rename(Path(tempfile.mkdtemp(dir=staging), "replaced"))
    ready.rename(target)


def derive(path: Path, name: str, write: Callable[[Path], None]) -> None:
    """Have `write` fill a folder of this name beside an installed GGUF, unless that is there and undamaged."""
    path = path.resolve()
    target = path.parent / name

    def is_ready() -> bool:
        return checksums.has_record(target) and checksums.is_intact(target)

    if is_ready():
        return
    try:
        # Staged beside the GGUF, since a folder cannot be renamed from one disk to another.
        with staged(name, path.parent) as staging:
            if not is_ready():
                written = Path(tempfile.mkdtemp(prefix=".derived", dir=staging))
                try:
                    write(written)
                    install(list(written.iterdir()), target, staging)
                finally:
                    shutil.rmtree(written)
    except OSError as error:
        raise ModelError(f"Could not prepare the model in {path.parent}: {error}") from error
