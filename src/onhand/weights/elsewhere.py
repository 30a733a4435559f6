"""Models that other programs keep on this machine. They are used where they are, and never changed."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from onhand.weights import quants
from onhand.weights.config import weight_files
from onhand.weights.shelf import Installed

_OLLAMA_WEIGHTS = "application/vnd.ollama.image.model"
_OLLAMA_SERVICE_FOLDER = Path("/usr/share/ollama/.ollama/models")
_NEEDED_FOR_IMPORT = ("config.json", "tokenizer.json", "tokenizer_config.json")


def kept_elsewhere() -> list[Installed]:
    found: list[Installed] = []
    for source in (_in_hub_cache, _in_lm_studio, _in_ollama):
        with suppress(OSError):  # a folder may belong to another account
            found += source()
    return found


def cached_safetensors(repo: str) -> Path | None:
    """The repo's folder in the Hub's cache, if that has all that an import needs."""
    with suppress(OSError):
        for cached_repo, folder in _snapshots():
            if cached_repo.lower() != repo.lower():
                continue
            if all((folder / name).is_file() for name in (*_NEEDED_FOR_IMPORT, *weight_files(folder))):
                return folder
    return None


def _snapshots() -> Iterator[tuple[str, Path]]:
    """Each repo with the folder of each of its revisions, the newest first."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folders = Path(HF_HUB_CACHE).glob("models--*--*/snapshots/*/")
    for folder in sorted(folders, key=lambda folder: -folder.stat().st_mtime):
        yield folder.parents[1].name.removeprefix("models--").replace("--", "/", 1), folder


def _in_hub_cache() -> Iterator[Installed]:
    seen = set()
    for repo, folder in _snapshots():
        for model in _in_repo_folder(repo, folder, "the Hub's cache"):
            if model.name not in seen:
                seen.add(model.name)
                yield model


def _in_lm_studio() -> Iterator[Installed]:
    for root in (Path.home() / ".lmstudio", Path.home() / ".cache/lm-studio"):
        for folder in sorted(root.glob("models/*/*/")):
            yield from _in_repo_folder(f"{folder.parent.name}/{folder.name}", folder, "LM Studio")


def _in_repo_folder(repo: str, folder: Path, keeper: str) -> Iterator[Installed]:
    paths = [file.relative_to(folder).as_posix() for file in folder.rglob("*.gguf") if file.is_file()]
    for quant, path in quants.models_among(paths).items():
        if len(quants.parts_of(path, paths)) == quants.part_count(path):
            yield Installed(repo, quant, folder / path, keeper)


def _in_ollama() -> Iterator[Installed]:
    """A manifest is at `HOST/OWNER/NAME/TAG`, and names its files by their digests."""
    chosen = os.environ.get("OLLAMA_MODELS")
    for root in [Path(chosen)] if chosen else [Path.home() / ".ollama/models", _OLLAMA_SERVICE_FOLDER]:
        for manifest in sorted(root.glob("manifests/*/*/*/*")):
            owner, name, tag = manifest.parts[-3:]
            weights = _ollama_weights(root, manifest)
            if weights and weights.is_file():
                yield Installed(name if owner == "library" else f"{owner}/{name}", tag, weights, "Ollama")


def _ollama_weights(root: Path, manifest: Path) -> Path | None:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for layer in json.loads(manifest.read_bytes())["layers"]:
            if layer["mediaType"] == _OLLAMA_WEIGHTS:
                return root / "blobs" / Path(layer["digest"].replace(":", "-")).name
    return None
