"""The models that requests may name, and the queue for them."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from onhand import weights
from onhand.models.base import Model
from onhand.server.errors import ApiError


class Served:
    """A model schedules its own replies, so the queue here is only a count."""

    def __init__(self, model: Model, aliases: Sequence[str] = (), queue_size: int = 32, shortlist: bool = True) -> None:
        self.model, self.shortlist = model, shortlist
        self.name = Path(model.name).stem if Path(model.name).exists() else model.name
        self._aliases = aliases
        self._places = threading.BoundedSemaphore(queue_size + 1)

    def names(self) -> list[str]:
        return list(dict.fromkeys([self.name, *self._aliases, *(it.name for it in weights.installed())]))

    def named(self, name: str | None) -> Model:
        """Looks only among the installed models, so that a client can cause no download and open no path."""
        if not name or name in ("default", "onhand", self.name, self.model.name, *self._aliases):
            return self.model
        found = weights.find_installed(name)
        if found is None:
            message = f"The model {name[:100]!r} is not installed. Use 'default' or one of: {', '.join(self.names())}."
            raise ApiError(404, message, param="model", code="model_not_found")
        if found.path == getattr(self.model, "path", None):
            return self.model
        from onhand.models.local import shared_model

        return shared_model(found.name)

    @contextmanager
    def place(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise ApiError(429, "Too many requests are waiting for the model. Try again shortly.", code="queue_full")
        try:
            yield
        finally:
            self._places.release()
