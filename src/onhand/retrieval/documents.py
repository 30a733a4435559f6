"""`Documents`: the user's files, indexed for search."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from onhand.errors import DocumentError, RequestError
from onhand.folders import documents_index
from onhand.retrieval.embeddings import embed
from onhand.retrieval.index import Document, Index, searched_text
from onhand.retrieval.passages import Passage, cut
from onhand.retrieval.readers import READERS, read_parts

PathLike = str | os.PathLike[str]
Progress = Callable[[Path, float], object]
"""Hears the file that is being read, and the share of the whole job that is done."""

_MOST_FILES = 50_000
_MOST_PASSAGES = 100_000
_LONGEST_QUERY = 2000
_PASSAGES_BETWEEN_REPORTS = 16
_OTHER_DOCUMENTS = (".doc", ".odt", ".rtf", ".pages", ".epub", ".xls", ".xlsx", ".ppt", ".pptx")
"""Kinds that a user would expect to be read, so passing over one is reported."""


@dataclass
class Indexed:
    """What `Documents.add` did."""

    added: list[Path] = field(default_factory=list)
    """New files, and those that had changed."""
    unchanged: list[Path] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    """Files that have gone from a folder, or that changed and can no longer be read."""
    problems: list[str] = field(default_factory=list)
    """For each file that was left out, a sentence that names it and the reason."""


class Documents:
    """Files that can be searched. Without a path for the index, they are those of `onhand docs` and the app."""

    def __init__(self, index: PathLike | None = None) -> None:
        self._index = Index(documents_index() if index is None else Path(index).expanduser())

    def add(self, *paths: PathLike, progress: Progress = lambda path, share: None) -> Indexed:
        """Index files, and the documents in folders. With no path, bring those that were added before up to date.

        Each file is saved as it is done, so after an interruption the same call goes on with the rest.
        """
        known = {document.path: document for document in self._index.documents()}
        targets = list(map(_resolved, paths)) or list(known)
        outcome = Indexed()
        to_read = []
        for file in _files_among(targets, outcome.problems):
            if file in known and known[file].state == "current":
                outcome.unchanged.append(file)
            else:
                to_read.append(file)
        outcome.removed += _gone_from(targets, known.values())
        try:
            for number, file in enumerate(to_read):
                try:
                    document, passages = _read(file)
                except DocumentError as error:
                    outcome.problems.append(str(error))
                    if file in known:
                        outcome.removed.append(file)
                    continue
                vectors = []
                for start in range(0, len(passages), _PASSAGES_BETWEEN_REPORTS):
                    progress(file, (number + start / len(passages)) / len(to_read))
                    some = passages[start : start + _PASSAGES_BETWEEN_REPORTS]
                    vectors.append(embed(list(map(searched_text, some))))
                self._index.put(document, passages, np.concatenate(vectors))
                outcome.added.append(file)
        finally:
            if outcome.removed or not known.keys().isdisjoint(outcome.added):
                self._index.remove(outcome.removed)
        return outcome

    def remove(self, *paths: PathLike) -> Sequence[Path]:
        """Take files or whole folders out of the index, with their text. The files themselves are not touched."""
        known = [document.path for document in self._index.documents()]
        removed = []
        for path in paths:
            target = _resolved(path)
            found = [file for file in known if file.is_relative_to(target)]
            if not found:
                found = [file for file in known if file.name == os.fspath(path)]
                if len(found) > 1:
                    raise DocumentError(f"Several documents are named {path}. Give its whole path.")
            if not found:
                raise DocumentError(f"{path} is not among the documents. `onhand docs list` shows them.")
            removed += found
        if removed:
            self._index.remove(removed)
        return list(dict.fromkeys(removed))

    def search(self, query: str, count: int = 3) -> Sequence[Passage]:
        """The passages that suit the query best, the best first."""
        if not query.strip():
            raise RequestError("The query is empty.")
        if count < 1:
            raise RequestError(f"count must be at least 1, not {count}.")
        if not self._index.path.exists():
            return []
        query = query[:_LONGEST_QUERY]
        return self._index.search(query, embed(query), count)

    def list(self) -> Sequence[Document]:
        return self._index.documents()


def _resolved(path: PathLike) -> Path:
    if not os.fspath(path):
        raise DocumentError("The path is empty.")
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111  (pathlib's raise for odd names)


def _gone_from(targets: list[Path], documents: Iterable[Document]) -> Iterator[Path]:
    """Only from a folder that is there, since the rest may be on a drive that is not plugged in."""
    folders = {target for target in targets if target.is_dir()}
    for document in documents:
        if not folders.isdisjoint(document.path.parents) and document.state == "missing":
            yield document.path


def _read(file: Path) -> tuple[Document, list[Passage]]:
    try:
        status = file.stat()  # first, so that a change while it is read shows later
    except OSError as error:
        raise DocumentError(f"Could not read {file}: {error.strerror}.") from error
    passages = list(cut(read_parts(file)))
    if len(passages) > _MOST_PASSAGES:
        raise DocumentError(f"{file} has more than {_MOST_PASSAGES:,} passages or rows.")
    return Document(file, len(passages), status.st_size, status.st_mtime_ns), passages


def _files_among(targets: list[Path], problems: list[str]) -> list[Path]:
    files: dict[Path, None] = {}
    for target in targets:
        if not os.path.exists(target):  # noqa: PTH110  (a name too long for a path must not raise)
            problems.append(f"{target} does not exist.")
            continue
        for file in _documents_in(target, problems) if target.is_dir() else [target]:
            if file.suffix.lower() in _OTHER_DOCUMENTS:
                problems.append(f"{file} is of a kind that onhand cannot read. Save it as PDF, .docx or CSV.")
            elif not file.is_file():
                problems.append(f"{file} is not a file.")
            else:
                files[file] = None
            if len(files) > _MOST_FILES:
                raise DocumentError(f"There are more than {_MOST_FILES:,} documents in {target}. Add a part of it.")
    return list(files)


def _documents_in(folder: Path, problems: list[str]) -> Iterator[Path]:
    """Hidden files and folders are passed over, as are the lock files of an open Word document."""

    def note_unreadable(error: OSError) -> None:
        problems.append(f"Could not read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=note_unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            file = Path(parent, name)
            if not name.startswith((".", "~$")) and file.suffix.lower() in (*READERS, *_OTHER_DOCUMENTS):
                yield file
