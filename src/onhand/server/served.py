"""The models that requests may name, and the queue for them."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from onhand import weights
from onhand.models.base import Model
from onhand.server.errors import ApiError

_HOSTED_MODEL = re.compile(r"gpt-\d|o\d(-|$)|chatgpt-|codex-|claude-")
"""Clients ask for these by default. No machine has them, so they mean the served model."""


class Served:
    """A model schedules its own replies, so the queue here is only a count."""

    def __init__(self, model: Model, aliases: Sequence[str] = (), queue_size: int = 32, shortlist: bool = True) -> None:
        self.model, self.shortlist = model, shortlist
        self.name = Path(model.name).stem if Path(model.name).exists() else model.name
        self._aliases = aliases
        self._own_file: Path | None = getattr(model, "path", None)
        self._places = threading.BoundedSemaphore(queue_size + 1)

    def files(self) -> dict[str, Path | None]:
        """Each name with its model's GGUF, which a remote model lacks."""
        files: dict[str, Path | None] = dict.fromkeys([self.name, *self._aliases], self._own_file)
        files.update({model.name: model.path for model in weights.installed()})
        return files

    def names(self) -> list[str]:
        return list(self.files())

    def file_of(self, name: str | None) -> Path | None:
        other = self._other_model(name)
        return other.path if other else self._own_file

    def named(self, name: str | None) -> Model:
        other = self._other_model(name)
        if other is None:
            return self.model
        from onhand.models.local import shared_model

        return shared_model(other.name)

    def _other_model(self, name: str | None) -> weights.Installed | None:
        """None for the served one. Only installed ones are found, so a client causes no download and opens no path."""
        own_names = ("default", "onhand", self.name, self.model.name, *self._aliases)
        if not name or name in own_names or name.removesuffix(":latest") in own_names:
            return None
        found = weights.find_installed(name) or weights.find_installed(name.removesuffix(":latest"))
        if found is None and not _HOSTED_MODEL.match(name):
            message = f"The model {name[:100]!r} is not installed. Use 'default' or one of: {', '.join(self.names())}."
            raise ApiError(404, message, param="model", code="model_not_found")
        return found if found and found.path != self._own_file else None

    @contextmanager
    def place(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise ApiError(429, "Too many requests are waiting for the model. Try again shortly.", code="queue_full")
        try:
            yield
        finally:
            self._places.release()
