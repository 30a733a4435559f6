"""The app's model, and switching it while the server runs."""

import logging
import threading
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from onhand import weights
from onhand.assistant import picking
from onhand.assistant.catalog import CATALOG
from onhand.assistant.chat import why_no_tools
from onhand.assistant.download import download
from onhand.assistant.picking import Pick
from onhand.errors import OnhandError, RequestError
from onhand.models.base import Model, endpoint_of
from onhand.store.settings import check_variable_name
from onhand.weights.progress import watcher
from onhand.workers import on_thread


@lru_cache(256)
def _support(path: Path, _modified: int) -> str:
    from onhand.models.tool_support import tool_support_or_unreadable

    return tool_support_or_unreadable(path)


@dataclass
class _Switch:
    """One attempt to get a model ready."""

    pick: Pick
    step: str
    done: float = 0
    cancel: threading.Event = field(default_factory=threading.Event)

    def hear(self, step: str | None, done: float) -> None:
        self.step = step or self.step
        self.done = done

    def open_model(self) -> Model | None:
        """None if it was cancelled before the model began to load."""
        pick = self.pick
        if pick.base_url:
            picking.check_endpoint(pick, self.cancel)
        elif not weights.find_installed(pick.name):
            download(pick.name, self.hear, self.cancel)
            self.hear(f"Loading {pick.name}", 0)
        if self.cancel.is_set():
            return None
        watcher.set(self.hear)
        return picking.open_model(pick.name, pick.base_url, pick.api_key_env)


class Picker:
    """Whatever went wrong is kept until it is dismissed or put right, so that any page can show it."""

    def __init__(self, model: Model, fallback: str = "") -> None:
        self.model = model
        self._fallback = fallback
        self._remote = _first_remote(model)
        self._switch: _Switch | None = None
        self._error = ""
        self._was_cancelled = False
        self._lock = threading.Lock()

    def state(self) -> dict[str, Any]:
        with self._lock:
            switch = self._switch
            return {
                "name": Path(self.model.name).name,
                "endpoint": endpoint_of(self.model),
                "no_tools": why_no_tools(self.model),
                "remote": asdict(self._remote) if self._remote else None,
                "progress": {"step": switch.step, "done": switch.done} if switch else None,
                "error": self._error,
                "was_cancelled": self._was_cancelled,
                "fallback": self._fallback,
            }

    def choices(self) -> dict[str, Any]:
        in_use = getattr(self.model, "path", None)
        installed = [
            {"name": it.name, "bytes": it.size, "tools": _support(it.path, it.path.stat().st_mtime_ns)}
            | {"keeper": it.keeper, "current": in_use is not None and it.path.resolve() == in_use.resolve()}
            for it in weights.installed()
        ]
        missing = [asdict(model) | {"obstacle": model.obstacle} for model in CATALOG if not model.is_installed]
        return {"installed": installed, "recommended": missing}

    def switch(self, pick: Pick) -> None:
        """Begin to. The old model serves until the new one is ready."""
        check_variable_name(pick.api_key_env)
        verb = "Connecting to" if pick.base_url else "Loading"
        switch = _Switch(pick, f"{verb} {pick.name}")
        with self._lock:
            if self._switch:
                raise RequestError("Another model is still being fetched. Wait for it, or cancel it.")
            self._switch = switch
            self._error = ""
            self._was_cancelled = False
        on_thread(lambda: self._carry_out(switch))

    def cancel(self) -> None:
        with self._lock:
            if self._switch:
                self._switch.cancel.set()
                self._switch = None
                self._was_cancelled = True

    def dismiss(self) -> None:
        with self._lock:
            self._error = ""
            self._fallback = ""

    def _carry_out(self, switch: _Switch) -> None:
        try:
            if model := switch.open_model():
                self._adopt(switch, model)
        except Exception as error:
            self._fail(switch, str(error) or type(error).__name__)
            if not isinstance(error, OnhandError):
                logging.getLogger("uvicorn.error").exception("A model could not be opened.")

    def _adopt(self, switch: _Switch, model: Model) -> None:
        with self._lock:
            if switch is not self._switch:
                return
            picking.remember(switch.pick)
            self.model = model
            if switch.pick.base_url:
                self._remote = switch.pick
            self._fallback = ""
            self._switch = None

    def _fail(self, switch: _Switch, reason: str) -> None:
        with self._lock:
            if switch is self._switch:
                self._error = f"Could not switch to {switch.pick.name}. {reason}"
                self._switch = None


def _first_remote(model: Model) -> Pick | None:
    """The remote model to show when the server starts: the one in use, or else the last that was picked."""
    last = picking.last_remote()
    endpoint = endpoint_of(model)
    is_last_in_use = last and last.name == model.name and last.base_url.startswith(endpoint)
    if endpoint and not is_last_in_use:
        return Pick(model.name, endpoint)
    return last
