"""The model that the user has picked."""

import os
import threading
from dataclasses import asdict, dataclass

from onhand.messages import Message
from onhand.models.base import Model, Request
from onhand.store import settings
from onhand.weights import DEFAULT_MODEL, find_installed, locate

_LAST_REMOTE = "last_remote"
_GREETING_TOKENS = 16  # some endpoints refuse a lower limit
_preloaded: list[object] = []


@dataclass(frozen=True)
class Pick:
    """A model on this device, or with `base_url` one at an endpoint."""

    name: str
    base_url: str = ""
    api_key_env: str = ""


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


def check_endpoint(pick: Pick, cancel: threading.Event) -> None:
    """Say "Hi" to it. Only a reply shows that the address, the key and the model's name are all right."""
    from onhand.models.remote import RemoteModel

    model = RemoteModel(pick.base_url, pick.name, api_key_env=pick.api_key_env or None, retries=0)
    greeting = Request([Message("user", "Hi")], max_total_tokens=_GREETING_TOKENS, cancel=cancel)
    list(model.reply(greeting))


def last_remote() -> Pick | None:
    """The remote model that was picked last, even if a local one has been picked since."""
    stored = settings.read()
    chosen = settings.preferences(stored)
    if chosen.remote_url:
        return Pick(chosen.remote_model, chosen.remote_url, chosen.remote_key_env)
    if _LAST_REMOTE in stored:
        return Pick(**stored[_LAST_REMOTE])
    return None


def remember(pick: Pick) -> None:
    if pick.base_url:
        changes = {"remote_url": pick.base_url, "remote_model": pick.name, "remote_key_env": pick.api_key_env}
    else:
        changes = {"remote_url": "", "remote_model": "", "remote_key_env": "", "model": pick.name}
        if remote := last_remote():
            settings.write({_LAST_REMOTE: asdict(remote)})
    settings.update_preferences(changes)
