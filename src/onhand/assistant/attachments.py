"""Files that belong to one conversation. Short ones are shown to the model whole, and long ones are searched."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from onhand.errors import DocumentError
from onhand.folders import home

if TYPE_CHECKING:
    from onhand.retrieval.passages import Passage

_LONGEST_SHOWN_WHOLE = 6000
"""In characters, of all the files together."""
_PASSAGES_SHOWN = 6


def check_readable(name: str, content: bytes) -> None:
    from onhand.retrieval.readers import read_parts

    if Path(name).name != name or name in ("", "..") or not name.isprintable():
        raise DocumentError(f"{name!r} cannot be the name of a file.")
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, name)
        try:
            trial.write_bytes(content)
            read_parts(trial)
        except DocumentError as error:
            raise DocumentError(str(error).replace(str(trial), name)) from error
        except OSError as error:
            raise DocumentError(f"Could not attach {name}: {error.strerror}.") from error


class Attachments:
    """Copies are kept in a folder that only its owner can open, with their index if they need one."""

    def __init__(self, conversation: int | str) -> None:
        self._folder = home() / "attachments" / str(conversation)
        self._copies = self._folder / "files"

    @property
    def names(self) -> list[str]:
        return [file.name for file in self._files()]

    def add(self, name: str, content: bytes) -> None:
        """For a file that has passed `check_readable`. It replaces one of the same name."""
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            self._copies.mkdir(exist_ok=True)
            (self._folder / "part").write_bytes(content)
            (self._folder / "part").replace(self._copies / name)
        except OSError as error:
            raise DocumentError(f"Could not attach {name}: {error.strerror}.") from error

    def text_for(self, question: str) -> str:
        """What the model is shown beside a question."""
        files = self._files()
        if not files:
            return ""
        from onhand.retrieval.documents import Documents
        from onhand.retrieval.readers import read_parts

        index = self._folder / "index.db"
        if not index.exists():
            parts = [part for file in files for part in read_parts(file)]
            if sum(len(part.text) for part in parts) <= _LONGEST_SHOWN_WHOLE:
                return _listed(parts)
        documents = Documents(index)
        if problems := documents.add(*files).problems:
            raise DocumentError(problems[0])
        found = _listed(documents.search(question, _PASSAGES_SHOWN))
        return f"These are only some passages of the attached files.\n\n{found}"

    def clear(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _files(self) -> list[Path]:
        return sorted(self._copies.glob("*"))


def _listed(passages: Sequence[Passage]) -> str:
    return "\n\n".join(f"[{passage.source}]\n{passage.text}" for passage in passages)
