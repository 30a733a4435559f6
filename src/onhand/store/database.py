"""Open the database, which only its owner can read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from onhand.errors import OnhandError
from onhand.folders import home

# The format's version is the number of these that have been applied. Add to the list; never edit it.
_MIGRATIONS = [
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE conversations (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        title TEXT NOT NULL,
        updated REAL NOT NULL DEFAULT 0,
        tools INTEGER NOT NULL DEFAULT 1,
        sent_to TEXT NOT NULL DEFAULT ''
    )""",
    """CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
        folded TEXT NOT NULL,  -- the text in lower case, for searching
        message TEXT NOT NULL,  -- as the OpenAI API writes it
        details TEXT NOT NULL
    )""",
    "CREATE INDEX messages_by_conversation ON messages (conversation)",
]


def database_path() -> Path:
    return home() / "onhand.db"


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    path = database_path()
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=10)) as connection, connection:
            if _version(connection) < len(_MIGRATIONS):
                connection.execute("BEGIN IMMEDIATE")
                for migration in _MIGRATIONS[_version(connection) :]:
                    connection.execute(migration)
                connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
                connection.commit()
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            yield connection
    except (sqlite3.Error, OSError) as error:
        raise OnhandError(f"Could not use the database {path}: {error}") from error


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_MIGRATIONS):
        raise OnhandError(f"{database_path()} was written by a newer onhand. Upgrade onhand to use it.")
    return version
