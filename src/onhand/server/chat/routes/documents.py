"""Add, list, search and remove the user's documents."""

import logging
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onhand.errors import OnhandError, RequestError
from onhand.server.chat.routes.endpoint import Endpoint, Input, Query
from onhand.workers import on_thread

if TYPE_CHECKING:
    from onhand.retrieval.documents import Documents


class _Path(Input):
    path: str


class DocumentRoutes:
    def __init__(self) -> None:
        self._busy = threading.Lock()
        self._progress: dict[str, Any] | None = None
        self._problems: list[str] = []

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("GET", "documents", self._state),
            Endpoint("GET", "documents/search", self._search),
            Endpoint("POST", "documents", self._add, _Path),
            Endpoint("DELETE", "documents", self._remove, _Path),
        ]

    def _state(self, *_: object) -> Any:
        progress = self._progress  # read first, so that a job that ends now is not reported with a list from before
        listed = [{"path": str(document.path), "state": document.state} for document in _documents().list()]
        return {"documents": listed, "progress": progress, "problems": self._problems}

    def _search(self, query: Query, _: Input) -> Any:
        return [{"source": passage.source, "text": passage.text} for passage in _documents().search(query.q)]

    def _add(self, _: Query, given: _Path) -> Any:
        path = given.path.strip().strip('"')  # as "Copy as path" gives it on Windows
        if "\0" in path or not (path.startswith("~") or Path(path).is_absolute()):
            raise RequestError("Give the full path of a file or folder, such as ~/Documents.")
        if not self._busy.acquire(blocking=False):
            raise RequestError("Other documents are still being read.")
        self._progress = {"file": "", "done": 0}
        self._problems = []
        on_thread(lambda: self._index(path))
        return self._state()

    def _index(self, path: str) -> None:
        def note_progress(file: Path, done: float) -> None:
            self._progress = {"file": file.name, "done": done}

        try:
            outcome = _documents().add(path, progress=note_progress)
            is_fruitless = not (outcome.added or outcome.unchanged or outcome.problems)
            self._problems = [f"There are no documents in {path}."] if is_fruitless else outcome.problems
        except Exception as error:
            self._problems = [str(error) or type(error).__name__]
            if not isinstance(error, OnhandError):
                logging.getLogger("uvicorn.error").exception("Indexing failed.")
        finally:
            self._progress = None
            self._busy.release()

    def _remove(self, _: Query, given: _Path) -> Any:
        _documents().remove(given.path)
        return self._state()


def _documents() -> "Documents":
    from onhand.retrieval.documents import Documents

    return Documents()
