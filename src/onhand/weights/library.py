"""The installed models: from what a user calls a model to a GGUF file on this machine.

A model lives in `<home>/models/<org>/<repo>/<QUANT>/`. It is built in a staging folder and renamed
into place, so a folder that exists is whole. A back end may keep files of its own in a folder within it.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from onhand.errors import ModelError
from onhand.folders import home
from onhand.weights import checksums, quants
from onhand.weights.progress import announce

DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"
CATALOG = {
    "granite-4.0-350m": DEFAULT_MODEL,
    "smollm2-135m": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "smollm2-360m": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "smollm2-1.7b": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
}
_FOLDERS = "_folders"  # stands in for the organisation of a model imported from a folder
_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?::(?P<quant>\w[\w-]*))?", re.ASCII)


@dataclass(frozen=True)
class Installed:
    repo: str
    quant: str
    path: Path

    @property
    def name(self) -> str:
        return f"{self.repo}:{self.quant}"

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.path.parent.rglob("*") if file.is_file())

    def is_intact(self, thorough: bool = False) -> bool:
        return checksums.is_intact(self.path.parent, thorough)


def installed() -> list[Installed]:
    return [
        Installed(f"{file.parts[-4]}/{file.parts[-3]}", file.parts[-2], file)
        for file in sorted((home() / "models").glob("*/*/*/*.gguf"))
        if quants.is_entry_point(file.name)
    ]


def locate(model: str | os.PathLike[str] | None = None) -> Path:
    """The GGUF for a file, folder, Hub repo or catalog name, fetched or imported first if need be."""
    name = DEFAULT_MODEL if model is None else os.fspath(model)
    path = Path(name).expanduser()
    try:
        if name and path.is_dir():
            return _from_folder(path.resolve())
        if path.is_file():
            return _checked(path.absolute())
        if isinstance(model, os.PathLike) or name.lower().endswith(".gguf") or name.startswith(("/", ".", "~")):
            raise ModelError(f"There is no model file or folder at {path}.")
        return _checked(_from_hub(*_split(name)))
    except OSError as error:
        raise ModelError(f"Could not get the model {name}: {error}") from error


def find_installed(name: str) -> Installed | None:
    """The installed model of this name, if there is one. Never a path, and never a download."""
    try:
        return next(iter(_matching(*_split(name))), None)
    except ModelError:
        return None


def remove(name: str) -> list[Installed]:
    """Delete an installed model. Without a `:QUANT`, that is every quantisation of it."""
    repo, quant = _split(name)
    with _staging(repo) as staging:
        found = _matching(repo, quant)
        for model in found:
            model.path.parent.rename(staging / model.quant)
    if not found:
        raise ModelError(f"{name} is not installed. `onhand models list` shows what is.")
    return found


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
        with _staging(name, path.parent) as staging:
            if not is_ready():
                written = Path(tempfile.mkdtemp(prefix=".derived", dir=staging))
                try:
                    write(written)
                    _install(list(written.iterdir()), target, staging)
                finally:
                    shutil.rmtree(written)
    except OSError as error:
        raise ModelError(f"Could not prepare the model in {path.parent}: {error}") from error


def _split(name: str) -> tuple[str, str | None]:
    short, colon, quant = name.partition(":")
    match = _NAME.fullmatch(CATALOG.get(short.lower(), short) + colon + quant)
    if not match:
        raise ModelError(
            f"{name!r} is not a GGUF file, a model folder, a Hub repo (org/repo or org/repo:QUANT) "
            f"or one of {', '.join(CATALOG)}."
        )
    return match["repo"], quant.upper() or None


def _matching(repo: str, quant: str | None) -> list[Installed]:
    found = [it for it in installed() if it.repo.lower() == repo.lower() and quant in (None, it.quant)]
    return sorted(found, key=lambda model: quants.preference(model.quant))


def _checked(path: Path) -> Path:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelError(f"{path} is not a GGUF file. For safetensors, give the model's folder instead.")
    return path


def _from_hub(repo: str, quant: str | None) -> Path:
    if found := _matching(repo, quant):
        if found[0].is_intact():
            return found[0].path
        if repo.startswith(f"{_FOLDERS}/"):
            raise ModelError(f"{found[0].name} is damaged. Give the folder that it came from, to import it again.")
        announce(f"{found[0].name} is damaged, so it is fetched again")
        repo, quant = found[0].repo, found[0].quant
    from onhand.weights import hub

    with _staging(repo) as staging:
        if not any(it.is_intact() for it in _matching(repo, quant)):  # another process may have fetched it meanwhile
            quant, files = hub.fetch(repo, quant, staging)
            _install(files, home() / "models" / repo / quant, staging)
    return _matching(repo, quant)[0].path


def _from_folder(folder: Path) -> Path:
    ggufs = [file for file in sorted(folder.glob("*.gguf")) if quants.is_entry_point(file.name)]
    if len(ggufs) == 1:
        return _checked(ggufs[0])
    if not any(folder.glob("*.safetensors")):
        if ggufs:
            raise ModelError(f"{folder} holds several models; name one: {', '.join(it.name for it in ggufs)}.")
        raise ModelError(f"{folder} holds neither a GGUF file nor safetensors.")

    # The file's name records what was imported, so a fine-tune saved again is imported again.
    sources = [file for file in sorted(folder.iterdir()) if file.suffix in (".safetensors", ".json", ".jinja")]
    version = _digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sources])
    label = re.sub(r"[^\w.-]", "_", f"{folder.name.lstrip('.-')}_{_digest(str(folder))}", flags=re.ASCII)
    repo = f"{_FOLDERS}/{label}"
    target = home() / "models" / repo / quants.IMPORTED / f"{version}.gguf"

    def is_ready() -> bool:
        return target.exists() and checksums.is_intact(target.parent)

    if not is_ready():
        from onhand.weights.importer import import_model

        with _staging(repo) as staging:
            if not is_ready():
                import_model(folder, staging / target.name, folder.name)
                _install([staging / target.name], target.parent, staging)
    return target


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:10]


@contextmanager
def _staging(repo: str, within: Path | None = None) -> Iterator[Path]:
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


def _install(files: Iterable[Path], target: Path, staging: Path) -> None:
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
