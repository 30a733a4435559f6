"""The database's tables, and the steps that bring an older file up to them."""

import sqlite3

from onhand.errors import OnhandError
from onhand.store.words import searchable_text_of_row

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
    # `folded` now holds a message's words, as `words.py` gives them. The casts let bytes that are damaged through.
    "UPDATE messages SET folded = searchable_text(CAST(message AS BLOB), CAST(details AS BLOB))",
    # Lets a search go from the latest conversation backwards, and end once it has a page of them.
    "CREATE INDEX conversations_by_time ON conversations (updated)",
]
_FIRST_RELEASED_VERSION = 4
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)

# The tables that every version has had.
_TABLES = {"settings", "conversations", "messages"}

BAD_ROW = (ValueError, TypeError, LookupError, AttributeError)
"""What reading a row raises if it is not as it was written."""


def migrate(connection: sqlite3.Connection) -> None:
    """On a disk that is full or read-only, a released version is left as it is, so that it can still be read."""
    version = _version(connection)
    if version == len(_MIGRATIONS):
        return
    try:
        _apply_migrations(connection)
    except sqlite3.OperationalError as error:
        connection.rollback()
        if version < _FIRST_RELEASED_VERSION or error_code(error) not in _CANNOT_WRITE:
            raise


def error_code(error: Exception) -> int:
    """SQLite's primary result code, or 0 if there is none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _apply_migrations(connection: sqlite3.Connection) -> None:
    connection.create_function("searchable_text", 2, _searchable_text_or_nothing)
    connection.execute("BEGIN IMMEDIATE")
    for migration in _MIGRATIONS[_version(connection) :]:  # read again, since another process may have been first
        connection.execute(migration)
    connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
    connection.commit()


def _searchable_text_or_nothing(message: bytes, details: bytes) -> str:
    """A damaged row is reported when its conversation is opened. It must not keep the others from being upgraded."""
    try:
        return searchable_text_of_row(message, details)
    except BAD_ROW:
        return ""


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
