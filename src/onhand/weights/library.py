"""From what a user calls a model to a GGUF file on this machine."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from onhand.errors import ModelError
from onhand.folders import home
from onhand.weights import checksums, elsewhere, quants
from onhand.weights.config import ADAPTER_CONFIG, is_adapter, read_json
from onhand.weights.names import HubName, is_address, read_hub_name
from onhand.weights.progress import announce
from onhand.weights.shelf import FOLDERS, TUNED, Installed, own_models
from onhand.weights.staging import install, staged

DEFAULT_MODEL = "ibm-granite/granite-4.0-350m"
SHORT_NAMES = {
    "granite-4.0-350m": DEFAULT_MODEL,
    "smollm2-135m": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "smollm2-360m": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "smollm2-1.7b": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "smollm3-3b": "HuggingFaceTB/SmolLM3-3B",
}
_BARE_NAME = re.compile(r"[a-z0-9]([\w.-]{0,62}[a-z0-9])?", re.ASCII | re.IGNORECASE)


def installed() -> list[Installed]:
    """onhand's own, and then those that other programs keep. Of two with one name, only the first."""
    by_name: dict[str, Installed] = {}
    for model in [*own_models(), *elsewhere.kept_elsewhere()]:
        by_name.setdefault(model.name.lower(), model)
    return list(by_name.values())


def locate(model: str | os.PathLike[str] | None = None) -> Path:
    """The GGUF for a file, folder, Hub repo, catalog name or tuned model, fetched or imported first if need be."""
    name = DEFAULT_MODEL if model is None else os.fspath(model)
    path = Path(name).expanduser()
    try:
        if isinstance(model, str) and _is_tuned(name):  # a project's folder may well have the same name
            return _from_hub(_hub_name(name))
        if name and path.is_dir():
            return _from_folder(path.resolve())
        if path.is_file():
            return _checked(path.absolute())
        if isinstance(model, os.PathLike) or _is_a_path(name):
            raise ModelError(f"There is no model file or folder at {path}.")
        found = find_installed(name)
        return _checked(found.path if found and found.keeper else _from_hub(_hub_name(name)))
    except OSError as error:
        raise ModelError(f"Could not get the model {name}: {error}") from error


def find_installed(name: str) -> Installed | None:
    """The installed model of this name, if there is one. Never a path, and never a download."""
    try:
        wanted = _hub_name(name)
    except ModelError:
        ollama_name, _, tag = name.partition(":")
        wanted = HubName(ollama_name, tag.upper() or "LATEST")
    # The other programs' folders are read only if need be, since that slows the start.
    found = _matching(wanted) or _among(elsewhere.kept_elsewhere(), wanted)
    return found[0] if found else None


def remove(name: str) -> list[Installed]:
    """Delete an installed model. Without a `:QUANT`, that is every quantisation of it."""
    if (first := find_installed(name)) and first.keeper:
        raise ModelError(f"{first.name} belongs to {first.keeper}, so onhand leaves it alone.")
    wanted = _hub_name(name)
    with staged(wanted.repo) as staging:
        found = _matching(wanted)
        for model in found:
            model.path.parent.rename(staging / model.quant)
    if not found:
        raise ModelError(f"{name} is not installed. `onhand models list` shows what is.")
    return found


def check_tuned_name(name: str, may_replace: bool) -> None:
    if not _BARE_NAME.fullmatch(name) or name.lower().endswith(".gguf"):
        raise ModelError(f"{name!r} cannot name a model. Use up to 64 letters and digits, with - . or _ between them.")
    if name.lower() in (*SHORT_NAMES, "default", "onhand"):
        raise ModelError(f"The name {name} is taken by onhand. Choose another.")
    if _is_tuned(name) and not may_replace:
        raise ModelError(f"There is a tuned model named {name} already. Choose another name, or give --replace.")


def add_tuned(name: str, write: Callable[[Path], object]) -> Path:
    """Install the GGUF that `write` makes under a bare name, in place of any that has that name."""
    repo = f"{TUNED}/{name}"
    earlier = _matching(HubName(repo))
    return _built(earlier[0].repo if earlier else repo, os.urandom(5).hex(), write)


def _is_tuned(name: str) -> bool:
    return bool(_BARE_NAME.fullmatch(name) and _matching(HubName(f"{TUNED}/{name}")))


def _is_a_path(name: str) -> bool:
    """`org/repo/file.gguf` is taken for a mistyped path if there is a folder named `org` here."""
    if name.startswith(("/", ".", "~")):
        return True
    if is_address(name) or not name.lower().endswith(".gguf"):
        return False
    return not read_hub_name(name) or Path(name.partition("/")[0]).is_dir()


def _hub_name(name: str) -> HubName:
    if _is_tuned(name):
        return HubName(f"{TUNED}/{name}")
    short, colon, quant = name.partition(":")
    wanted = read_hub_name(SHORT_NAMES.get(short.lower(), short) + colon + quant)
    if not wanted:
        raise ModelError(
            f"{name!r} is not a GGUF file, a model folder, a Hub repo (org/repo, org/repo:QUANT or an address on its "
            f"main branch), a model from `onhand models list` or one of {', '.join(SHORT_NAMES)}."
        )
    return wanted


def _matching(wanted: HubName) -> list[Installed]:
    return _among(own_models(), wanted)


def _among(models: list[Installed], wanted: HubName) -> list[Installed]:
    found = [model for model in models if model.repo.lower() == wanted.repo.lower()]
    if wanted.file:
        found = [model for model in found if model.path.name == Path(wanted.file).name]
    if wanted.quant:
        quant = quants.meant(wanted.quant, [model.quant.upper() for model in found])
        found = [model for model in found if model.quant.upper() == quant]
    is_small = quants.is_small(wanted.repo, None)
    return sorted(found, key=lambda model: quants.preference(model.quant, is_small))


def _checked(path: Path) -> Path:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelError(f"{path} is not a GGUF file. For safetensors, give the model's folder instead.")
    return path


def _from_hub(wanted: HubName, is_base: bool = False) -> Path:
    repo = wanted.repo
    if found := _matching(wanted):
        if found[0].is_intact():
            return found[0].path
        if repo.startswith(f"{FOLDERS}/"):
            raise ModelError(f"{found[0].name} is damaged. Give the folder that it came from, to import it again.")
        if repo.startswith(f"{TUNED}/"):
            raise ModelError(f"{found[0].name} is damaged. Make it again with `onhand tune --replace`.")
        announce(f"{found[0].name} is damaged, so it is fetched again")
        repo = found[0].repo
        wanted = HubName(repo, found[0].quant, wanted.file)
    from onhand.weights import hub

    def import_adapter(folder: Path, target: Path) -> None:
        # A stranger's adapter may name only a repo as its base, and never a path on this machine.
        base_repo = _hub_name(_base_name(folder, repo)).repo
        if is_base or base_repo.lower() == repo.lower():
            raise ModelError(f"{repo} is an adapter, so it cannot be the base model of an adapter.")
        _merge_peft(folder, repo, _from_hub(HubName(base_repo, quants.IMPORTED), is_base=True), target)

    with staged(repo) as staging:
        if not any(it.is_intact() for it in _matching(wanted)):  # another process may have fetched it meanwhile
            quant, files = hub.fetch(wanted, staging, import_adapter)
            install(files, home() / "models" / repo / quant, staging)
    return _matching(wanted)[0].path


def _from_folder(folder: Path) -> Path:
    ggufs = [file for file in sorted(folder.glob("*.gguf")) if quants.is_model(file.name)]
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
    return _built(f"{FOLDERS}/{label}", version, partial(_import_folder, folder))


def _import_folder(folder: Path, target: Path) -> None:
    from onhand.weights.importer import import_model

    if not is_adapter([file.name for file in folder.iterdir()]):
        import_model(folder, target, folder.name)
        return
    base = _base_name(folder, folder.name)
    if Path(base).is_dir() and is_adapter(os.listdir(base)):  # noqa: PTH208
        raise ModelError(f"{base} is an adapter, so it cannot be the base model of an adapter.")
    _merge_peft(folder, folder.name, locate(base), target)


def _base_name(adapter_folder: Path, name: str) -> str:
    base = read_json(adapter_folder / ADAPTER_CONFIG).get("base_model_name_or_path")
    if not base or not isinstance(base, str):
        raise ModelError(f"The adapter {name} names no base model. Set base_model_name_or_path in {ADAPTER_CONFIG}.")
    return base


def _merge_peft(folder: Path, name: str, base: Path, target: Path) -> None:
    from onhand.weights.adapters import merge
    from onhand.weights.peft import read_peft

    merge(base, read_peft(folder, name, base), target)


def _built(repo: str, version: str, write: Callable[[Path], object]) -> Path:
    """The GGUF of a model that is made on this machine. `write` makes it, unless this version is there and whole."""
    target = home() / "models" / repo / quants.IMPORTED / f"{version}.gguf"

    def is_ready() -> bool:
        return target.exists() and checksums.is_intact(target.parent)

    if not is_ready():
        with staged(repo) as staging:
            if not is_ready():
                write(staging / target.name)
                install([staging / target.name], target.parent, staging)
    return target


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:10]
