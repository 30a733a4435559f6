"""The app's model, and switching it while the server runs."""

import threading
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from onhand import weights
from onhand.assistant import picking
from onhand.assistant.catalog import CATALOG
from onhand.assistant.chat import endpoint_of, why_no_tools
from onhand.errors import OnhandError, RequestError
from onhand.models.base import Model
from onhand.store.settings import check_variable_name
from onhand.weights.progress import watcher
from onhand.workers import on_thread


@lru_cache(256)
def _support(path: Path, _modified: int) -> str:
    from onhand.models.tool_support import tool_support_or_unreadable

    return tool_support_or_unreadable(path)


class Picker:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._progress: dict[str, Any] | None = None
        self._error = ""
        self._busy = threading.Lock()

    def state(self) -> dict[str, Any]:
        model = self.model
        current = {"name": Path(model.name).name, "endpoint": endpoint_of(model), "no_tools": why_no_tools(model)}
        return current | {"progress": self._progress, "error": self._error}

    def choices(self) -> dict[str, Any]:
        in_use = getattr(self.model, "path", None)
        installed = [
            {"name": it.name, "bytes": it.size, "tools": _support(it.path, it.path.stat().st_mtime_ns)}
            | {"keeper": it.keeper, "current": in_use is not None and it.path.resolve() == in_use.resolve()}
            for it in weights.installed()
        ]
        missing = [asdict(model) | {"obstacle": model.obstacle} for model in CATALOG if not model.is_installed]
        return {"installed": installed, "recommended": missing}

    def switch(self, name: str, base_url: str, api_key_env: str) -> None:
        """Begin to. The old model serves until the new one is ready."""
        check_variable_name(api_key_env)
        if not self._busy.acquire(blocking=False):
            raise RequestError("Another model is still being fetched.")
        self._progress, self._error = {"step": f"Loading {name}", "done": 0}, ""
        on_thread(lambda: self._load(name, base_url, api_key_env))

    def _load(self, name: str, base_url: str, api_key_env: str) -> None:
        def heard(step: str | None, done: float) -> None:
            self._progress = {"step": step or (self._progress or {}).get("step"), "done": done}

        watcher.set(heard)
        try:
            model = picking.open_model(name, base_url, api_key_env)
            picking.remember(name, base_url, api_key_env)
            self.model = model
        except OnhandError as error:
            self._error = str(error)
        finally:
            self._progress = None
            self._busy.release()
