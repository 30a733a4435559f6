"""The model that the user has picked, and others that they could."""

import os
from dataclasses import dataclass

from onhand.models.base import Model
from onhand.store import settings
from onhand.weights import DEFAULT_MODEL, find_installed, locate


@dataclass(frozen=True)
class Recommendation:
    name: str
    gigabytes: float
    note: str


_RECOMMENDED = (
    Recommendation(DEFAULT_MODEL, 0.7, "The fastest. Good for simple calls."),
    Recommendation("ibm-granite/granite-4.0-1b", 1.7, "A larger one of the same family. Not yet tried with onhand."),
    Recommendation("Qwen/Qwen3-4B-GGUF:Q4_K_M", 2.5, "Reasons before it answers. Not yet tried with onhand."),
    Recommendation("Qwen/Qwen3-8B-GGUF:Q4_K_M", 5.0, "Best with a GPU. Not yet tried with onhand."),
)


_preloaded: list[object] = []


def recommended() -> list[Recommendation]:
    from onhand.backends.choice import has_llama_cpp
    from onhand.backends.machine import free_memory

    default, *others = _RECOMMENDED
    runnable = [model for model in others if has_llama_cpp() or "GGUF" not in model.name]
    return [default, *(model for model in runnable if model.gigabytes * 2e9 < free_memory())]


def local_name(name: str | None) -> str:
    """Without a name, the local model in the settings, or else the default."""
    return name or settings.preferences().model or DEFAULT_MODEL


def open_model(
    name: str | None,
    base_url: str = "",
    api_key_env: str = "",
    context_size: int | None = None,
    backend: str | None = None,
) -> Model:
    if base_url:
        from onhand.models.remote import RemoteModel

        return RemoteModel(base_url, name or "", api_key_env=api_key_env or None)
    from onhand.models.local import shared_model

    return shared_model(local_name(name), context_size, backend)


def preload(name: str | None, backend: str | None) -> None:
    """Begin to load a model's weights if they are here, so that this overlaps the rest of starting up."""
    from onhand.backends.choice import choose_backend
    from onhand.backends.loading import shared_weights

    name = local_name(name)
    if os.path.isfile(name):  # noqa: PTH113  (a name too long for a path must not raise)
        path = locate(name)
    elif (installed := find_installed(name)) and installed.is_intact():
        path = installed.path
    else:
        return
    _preloaded.append(shared_weights(path, choose_backend(name, path, backend).backend))


def saved_remote() -> Model | None:
    """Only for the chat, which asks before it sends a conversation anywhere."""
    chosen = settings.preferences()
    return open_model(chosen.remote_model, chosen.remote_url, chosen.remote_key_env) if chosen.remote_url else None


def remember(name: str, base_url: str = "", api_key_env: str = "") -> None:
    remote = {"remote_url": base_url, "remote_model": name if base_url else "", "remote_key_env": api_key_env}
    settings.update_preferences(remote if base_url else remote | {"model": name})
