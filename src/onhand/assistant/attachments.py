"""Files that belong to one conversation. Short ones are shown to the model whole, and long ones are searched."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from onhand.errors import DocumentError
from onhand.retrieval.documents import Documents
from onhand.retrieval.passages import Passage
from onhand.retrieval.readers import read_parts

_LONGEST_SHOWN_WHOLE = 6000
"""In characters, of all the files together."""
_PASSAGES_SHOWN = 6


class Attachments:
    """Copies are kept in a folder that only its owner can open, with their index if they need one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._copies = folder / "files"

    @property
    def names(self) -> list[str]:
        return [file.name for file in self._files()]

    def add(self, name: str, content: bytes) -> None:
        """Raises `DocumentError` if it cannot be read, and then keeps nothing of it."""
        if Path(name).name != name or name in ("", "..") or "\0" in name:
            raise DocumentError(f"{name!r} is not the name of a file.")
        trial = self._folder / "trial" / name
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            trial.parent.mkdir(exist_ok=True)
            self._copies.mkdir(exist_ok=True)
            trial.write_bytes(content)
            read_parts(trial)
            trial.replace(self._copies / name)
        except DocumentError as error:
            raise DocumentError(str(error).replace(str(trial), name)) from error
        except OSError as error:
            raise DocumentError(f"Could not attach {name}: {error.strerror}.") from error
        finally:
            shutil.rmtree(trial.parent, ignore_errors=True)

    def text_for(self, question: str) -> str:
        """What the model is shown beside a question."""
        files = self._files()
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
