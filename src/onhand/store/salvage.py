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

from filelock import FileLock

from onhand.messages import Message
from onhand.store.schema import BAD_ROW, migrate

_LONGEST_GAP = 10_000
_UNREADABLE = (sqlite3.Error, *BAD_ROW)


def salvage(path: Path, damaged: os.stat_result) -> str:
    """Says what was done, in words for the user."""
    with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        if not os.path.samestat(path.stat(), damaged):
            return "Another process has replaced it."
        (fresh := Path(folder, path.name)).touch(0o600)
        with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(fresh)) as new, new:
            migrate(new)
            old.execute("PRAGMA writable_schema = ON")  # which also lets a file that is cut short be read
            settings, messages = _copy_settings(old, new), _copy_conversations(old, new)
        handle, kept = tempfile.mkstemp(".db", "damaged-", path.parent)
        os.close(handle)
        shutil.copyfile(path, kept)
        fresh.replace(path)
    state = "the settings" if settings else "default settings"
    return f"It is kept as {Path(kept).name}. A new one has {state}, and the {messages:,} messages that could be read."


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
            Message.from_dict(json.loads(row[3]) | json.loads(row[4]))
            new.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", row)
            new.execute("INSERT OR IGNORE INTO conversations (id, title) VALUES (?, 'Recovered')", [row[1]])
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
