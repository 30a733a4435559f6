"""Replace a damaged database with one that holds all that can still be read. The damaged one is kept."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from onhand.store.schema import BAD_ROW
from onhand.store.staging import locked, staged_database
from onhand.store.words import searchable_text_of_row

_LONGEST_GAP = 10_000
_UNREADABLE = (sqlite3.Error, *BAD_ROW)


def salvage(path: Path, damaged: os.stat_result) -> str:
    """Says what was done, in words for the user."""
    with locked(path):
        if not os.path.samestat(path.stat(), damaged):
            return "Another process has replaced it."
        was_empty = path.stat().st_size == 0
        with staged_database(path) as new:
            if was_empty:
                return "It had been emptied. A new one has default settings, and no conversations."
            with closing(sqlite3.connect(path)) as old:
                old.execute("PRAGMA writable_schema = ON")  # which also lets a file that is cut short be read
                has_settings = _copy_settings(old, new)
                messages = _copy_conversations(old, new)
            kept = _keep_copy(path)
    state = "the settings" if has_settings else "default settings"
    return f"It is kept as {kept.name}. A new one has {state}, and the {messages:,} messages that could be read."


def _keep_copy(path: Path) -> Path:
    handle, kept = tempfile.mkstemp(".db", "damaged-", path.parent)
    os.close(handle)
    shutil.copyfile(path, kept)
    return Path(kept)


def _copy_settings(old: sqlite3.Connection, new: sqlite3.Connection) -> bool:
    """All or none: a search that stayed enabled and lost its provider would send its queries elsewhere."""
    try:
        rows = [(key, json.dumps(json.loads(value))) for key, value in old.execute("SELECT * FROM settings")]
    except _UNREADABLE:
        return False
    new.executemany("INSERT OR IGNORE INTO settings VALUES (?, ?)", rows)
    return bool(rows)


def _copy_conversations(old: sqlite3.Connection, new: sqlite3.Connection) -> int:
    new.executemany("INSERT OR IGNORE INTO conversations VALUES (?, ?, ?, ?, ?)", _rows(old, "conversations"))
    count = 0
    for row in _rows(old, "messages"):
        with suppress(*_UNREADABLE):
            id, conversation, _, message, details = row
            words = searchable_text_of_row(message, details)  # the old file may be of an older version
            new.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", (id, conversation, words, message, details))
            new.execute("INSERT OR IGNORE INTO conversations (id, title) VALUES (?, 'Recovered')", [conversation])
            count += 1
    return count


def _rows(database: sqlite3.Connection, table: str) -> Iterator[Any]:
    """One at a time, so as to step over the ones that cannot be read."""
    last, gap = 0, 0
    while gap < _LONGEST_GAP:
        try:
            row = database.execute(f"SELECT * FROM {table} WHERE id > ? LIMIT 1", [last + gap]).fetchone()
        except _UNREADABLE:
            gap += 1
            continue
        if row is None:
            return
        last, gap = max(row[0], last + gap + 1), 0
        yield row
