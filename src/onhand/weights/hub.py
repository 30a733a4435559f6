"""Download a model from the Hugging Face Hub."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, constants, errors

from onhand.errors import ModelError
from onhand.weights import quants
from onhand.weights.config import ADAPTER_CONFIG, ADAPTER_WEIGHTS, is_adapter, read_config, weight_files
from onhand.weights.elsewhere import cached_safetensors
from onhand.weights.importer import import_model
from onhand.weights.names import HubName
from onhand.weights.progress import announce, bar_class

_SECONDS_IN_A_DAY = 86_400
_SETTINGS = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
)


def fetch(wanted: HubName, staging: Path, import_adapter: Callable[[Path, Path], None]) -> tuple[str, list[Path]]:
    """Put the model's GGUF files in `staging`; return their quantisation and paths.

    `import_adapter` is given the folder of a PEFT adapter, and the path of the GGUF to make of it.
    """
    repo, quant = wanted.repo, wanted.quant
    target = staging / f"{repo.split('/')[1]}-{quants.IMPORTED}.gguf"
    if not wanted.file and quant in (None, quants.IMPORTED) and (cached := cached_safetensors(repo)):
        import_model(cached, target, repo)
        return quants.IMPORTED, [target]
    with _explained(repo):
        info = _client().model_info(repo, timeout=20)
    files = [sibling.rfilename for sibling in info.siblings or ()]

    def download(names: list[str]) -> list[Path]:
        return _download(repo, info.sha, names, staging)

    offered = quants.models_among(files)
    if wanted.file:
        if wanted.file not in files or not quants.is_entry_point(wanted.file):
            raise ModelError(f"{repo} has no model in {wanted.file}. It has: {', '.join(offered.values()) or 'none'}.")
        quant = quants.quant_of(wanted.file)
        if offered.get(quant) != wanted.file:
            quant = quants.label_of_variant(wanted.file)
        offered = {quant: wanted.file}
    quant = quant and quants.meant(quant, offered)
    if offered and (quant is None or quant in offered):
        is_small = quants.is_small(repo, (info.gguf or {}).get("total"))
        quant = quant or min(offered, key=partial(quants.preference, is_small=is_small))
        announce(f"Downloading {repo}:{quant}")
        return quant, download(quants.parts_of(offered[quant], files))

    has_model = "config.json" in files and any(name.endswith(".safetensors") for name in files)
    importable = has_model or is_adapter(files)
    choices = sorted({*offered, *([quants.IMPORTED] if importable else [])})
    if not choices:
        raise ModelError(f"{repo} holds neither GGUF files nor a model in safetensors.")
    if quant and quant not in choices:
        raise ModelError(f"{repo} is not available as {quant}. Choose from: {', '.join(choices)}.")
    if is_adapter(files):
        announce(f"Downloading {repo}")
        download([ADAPTER_CONFIG, ADAPTER_WEIGHTS])
        import_adapter(staging, target)
        return quants.IMPORTED, [target]
    download(["config.json"])
    read_config(staging, repo)  # refuse another architecture before its weights are fetched
    announce(f"Downloading {repo}")
    download([name for name in _SETTINGS if name in files])
    download(weight_files(staging))
    import_model(staging, target, repo)
    return quants.IMPORTED, [target]


def fetch_files(repo: str, revision: str, names: list[str], staging: Path) -> list[Path]:
    with _explained(repo):
        _client().model_info(repo, timeout=5)  # fails at once when offline, where a download would keep trying
    announce(f"Downloading {repo}")
    return _download(repo, revision, names, staging)


def _download(repo: str, revision: str | None, names: list[str], staging: Path) -> list[Path]:
    with _explained(repo):
        return [
            Path(_client().hf_hub_download(repo, name, revision=revision, local_dir=staging, tqdm_class=bar_class()))
            for name in names
        ]


def _client() -> HfApi:
    # Some machines set this to years, to mean no limit. The HTTP client crashes on anything over 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _SECONDS_IN_A_DAY)
    return HfApi(headers={"user-agent": "onhand"})  # the client's own tells of other software on the machine


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError as error:
        raise ModelError(f"{repo} is gated. Accept its terms on huggingface.co and set HF_TOKEN.") from error
    except errors.RepositoryNotFoundError as error:
        raise ModelError(
            f"{repo} is neither a path here nor a repo on the Hub. Check the name; a private repo needs HF_TOKEN."
        ) from error
    except errors.HfHubHTTPError as error:
        raise ModelError(f"The Hub refused {repo} (HTTP {error.response.status_code}).") from error
    except ValueError as error:  # the Hub's rules for the names of repos and files
        raise ModelError(f"Cannot download {repo}: {error}") from error
    except (errors.XetDownloadError, RuntimeError) as error:
        raise ModelError(f"The download of {repo} failed: {error}. Try again.") from error
    except (httpx2.HTTPError, errors.LocalEntryNotFoundError, ConnectionError) as error:
        raise ModelError(
            f"{repo} is not installed yet, and the Hugging Face Hub could not be reached. "
            "Connect once to download it, or for a language model give the path of a GGUF file."
        ) from error
