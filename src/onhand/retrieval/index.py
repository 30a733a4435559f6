"""Passages in SQLite, with a full-text index of their words and a vector for each."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onhand.errors import DocumentError
from onhand.retrieval.embeddings import DIMENSIONS, Vectors, likeness
from onhand.retrieval.passages import Passage
from onhand.retrieval.words import terms_in

_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    path BLOB PRIMARY KEY,  -- as the file system has it, which may not be UTF-8
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    first_passage INTEGER NOT NULL,  -- its passages have the ids from this one on
    passages INTEGER NOT NULL,
    vectors BLOB NOT NULL  -- a signed byte for each dimension of each passage
);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, path BLOB NOT NULL, page INTEGER, section TEXT NOT NULL, text TEXT NOT NULL
);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms);
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_VECTOR_SCALE = 400
"""Hardly any part of a unit vector is beyond 127 / 400, so a byte keeps each to within 0.002."""
_MOST_TERMS = 32
_CANDIDATES = 200
_WEIGHT_OF_WORDS = 0.2
"""What the best match of words adds to a passage's likeness of meaning, which is at most 1."""


@dataclass(frozen=True)
class Document:
    path: Path
    passages: int
    size: int
    modified: int
    """Of the file when it was read, in nanoseconds."""

    @property
    def state(self) -> str:
        """`current`, `changed` or `missing`, as the file is now."""
        try:
            status = self.path.stat()
        except OSError:
            return "missing"
        return "current" if (status.st_size, status.st_mtime_ns) == (self.size, self.modified) else "changed"


class Index:
    """Each method is one transaction. Only the file's owner can read it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def documents(self) -> list[Document]:
        if not self.path.exists():
            return []
        with self._transaction() as database:
            rows = database.execute("SELECT path, passages, size, modified FROM documents ORDER BY path")
            return [Document(Path(os.fsdecode(path)), *rest) for path, *rest in rows]

    def is_empty(self) -> bool:
        with self._transaction() as database:
            return database.execute("SELECT 1 FROM passages LIMIT 1").fetchone() is None

    def put(self, document: Document, passages: Sequence[Passage], vectors: Vectors) -> None:
        path = os.fsencode(document.path)
        rounded = np.clip(np.rint(vectors * _VECTOR_SCALE), -127, 127).astype(np.int8)
        terms = [" ".join(terms_in(searched_text(passage))) for passage in passages]
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            _delete(database, path)
            (first,) = database.execute("SELECT coalesce(max(id), 0) + 1 FROM passages").fetchone()
            row = (path, document.size, document.modified, first, len(passages), rounded.tobytes())
            database.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)", row)
            for id, passage in enumerate(passages, first):
                values = (id, path, passage.page, passage.section, passage.text)
                database.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", values)
            database.executemany("INSERT INTO words (rowid, terms) VALUES (?, ?)", enumerate(terms, first))

    def remove(self, paths: Sequence[Path]) -> None:
        """Also wipes the words of any text that `put` has replaced."""
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            for path in paths:
                _delete(database, os.fsencode(path))
            # The full-text index only marks words as deleted, until it is written anew.
            database.execute("INSERT INTO words (words) VALUES ('rebuild')")

    def search(self, query: str, vector: Vectors, count: int) -> list[Passage]:
        if not self.path.exists():
            return []
        with self._transaction() as database:
            database.execute("BEGIN")
            ids, likenesses = _by_meaning(database, vector)
            scores = likenesses.copy()
            for id, share in _by_words(database, query).items():
                scores[np.searchsorted(ids, id)] += _WEIGHT_OF_WORDS * share
            best = np.argsort(-scores, kind="stable")[:count]
            return [_passage(database, int(ids[place]), float(likenesses[place])) for place in best]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > _VERSION:
                    raise DocumentError("The index of documents was written by a newer onhand. Upgrade to use it.")
                if version < _VERSION:
                    database.executescript(_SCHEMA)
                database.execute("PRAGMA secure_delete = ON")
                yield database
        except (sqlite3.OperationalError, OSError) as error:
            raise DocumentError(f"Could not use the index {self.path}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise DocumentError(f"The index {self.path} is damaged. Delete it, and add the documents again.") from error


def searched_text(passage: Passage) -> str:
    """A passage often leaves its subject to the file's name and the heading."""
    title = passage.path.stem.replace("_", " ").replace("-", " ")
    return f"{title}. {passage.section}. {passage.text}"


def _delete(database: sqlite3.Connection, path: bytes) -> None:
    query = "SELECT first_passage, first_passage + passages - 1 FROM documents WHERE path = ?"
    for span in database.execute(query, (path,)).fetchall():
        database.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", span)
        database.execute("DELETE FROM words WHERE rowid BETWEEN ? AND ?", span)
    database.execute("DELETE FROM documents WHERE path = ?", (path,))


def _by_meaning(database: sqlite3.Connection, vector: Vectors) -> tuple[NDArray[np.int64], Vectors]:
    """Every passage's id, in rising order, and its likeness to the vector."""
    ids = [np.empty(0, np.int64)]
    scores = [np.empty(0, np.float32)]
    # A document is always inserted after the rest, so the rows are in the order of their passages.
    for first, stored in database.execute("SELECT first_passage, vectors FROM documents ORDER BY rowid"):
        vectors = np.frombuffer(stored, np.int8).reshape(-1, DIMENSIONS)
        ids.append(np.arange(first, first + len(vectors)))
        scores.append(likeness(vectors, vector))
    return np.concatenate(ids), np.concatenate(scores) / np.float32(_VECTOR_SCALE)


def _by_words(database: sqlite3.Connection, query: str) -> dict[int, float]:
    """For the passages that share most with the query, their BM25 as a share of the best."""
    terms = list(dict.fromkeys(terms_in(query)))[:_MOST_TERMS]
    if not terms:
        return {}
    any_term = " OR ".join(f'"{term}"' for term in terms)
    matching = "SELECT rowid, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?"
    rows = database.execute(matching, (any_term, _CANDIDATES)).fetchall()
    return {id: rank / rows[0][1] for id, rank in rows}


def _passage(database: sqlite3.Connection, id: int, likeness: float) -> Passage:
    query = "SELECT text, path, page, section FROM passages WHERE id = ?"
    text, path, page, section = database.execute(query, (id,)).fetchone()
    return Passage(text, Path(os.fsdecode(path)), page, section, likeness)
