"""The database's tables, and the steps that bring an older file up to them."""

import sqlite3

from onhand.errors import OnhandError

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

# The tables that every version has had.
_TABLES = {"settings", "conversations", "messages"}

BAD_ROW = (ValueError, TypeError, LookupError, AttributeError)
"""What reading a row raises if it is not as it was written."""


def migrate(connection: sqlite3.Connection) -> None:
    if _version(connection) < len(_MIGRATIONS):
        connection.execute("BEGIN IMMEDIATE")
        for migration in _MIGRATIONS[_version(connection) :]:
            connection.execute(migration)
        connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
        connection.commit()


def is_set_up(connection: sqlite3.Connection) -> bool:
    """Whether the file has a version and its tables, as every file has from the moment that it is put in place."""
    if _version(connection) == 0:
        return False
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    return tables >= _TABLES


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_MIGRATIONS):
        raise OnhandError("The database was written by a newer onhand. Upgrade onhand to use it.")
    return version
