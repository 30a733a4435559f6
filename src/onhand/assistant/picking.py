"""The model that the user has picked."""

import os

from onhand.models.base import Model
from onhand.store import settings
from onhand.weights import DEFAULT_MODEL, find_installed, locate

_preloaded: list[object] = []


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
