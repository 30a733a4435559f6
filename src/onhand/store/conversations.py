"""Conversations and their messages. Each function is one transaction, on disk when it returns."""

import json
import sqlite3
import time
from dataclasses import dataclass, field
from typing import Any

from onhand.errors import RequestError
from onhand.messages import Message
from onhand.store.database import DamagedError, transaction
from onhand.store.schema import BAD_ROW
from onhand.store.words import fold, searchable_text, storable

_LONGEST_TITLE = 80
_COLUMNS = "id, title, updated, tools, sent_to"
# The conversations from which no word is missing.
_SEARCH = f"""
    SELECT {_COLUMNS} FROM conversations
    WHERE NOT EXISTS (
        SELECT 1 FROM json_each(:words) AS word
        WHERE NOT instr(fold(title), word.value)
        AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation = conversations.id AND instr(folded, word.value))
    )
    ORDER BY updated DESC LIMIT :limit OFFSET :offset
"""


class NotFoundError(RequestError):
    pass


class OutdatedError(RequestError):
    """A change would have deleted messages that whoever asked for it has not seen."""


@dataclass(frozen=True)
class Conversation:
    id: int
    title: str
    updated: float
    tools: bool
    sent_to: str
    """The remote endpoint that has seen all of it so far, if any."""


@dataclass
class Record:
    """A message, and what is shown beside it: how a call went, or how an answer ended."""

    message: Message
    details: dict[str, Any] = field(default_factory=dict)
    id: int = 0

    def to_dict(self) -> dict[str, Any]:
        return self.message.to_dict() | self.details


def _conversation(row: tuple[int, str, float, int, str]) -> Conversation:
    return Conversation(row[0], row[1], row[2], bool(row[3]), row[4])


def _title(text: str) -> str:
    line = storable(" ".join(text[:1000].split()))
    return line if len(line) <= _LONGEST_TITLE else line[: _LONGEST_TITLE - 1] + "…"


def get(id: int) -> Conversation:
    with transaction() as database:
        row = database.execute(f"SELECT {_COLUMNS} FROM conversations WHERE id = ?", (id,)).fetchone()
    if row is None:
        raise NotFoundError("That conversation does not exist.")
    return _conversation(row)


def search(text: str = "", limit: int = 100, offset: int = 0) -> list[Conversation]:
    """Those that have every word of `text`, in the title or in any message, with the latest first.

    It is a scan, since an index would keep pieces of deleted conversations.
    """
    words = sorted(set(fold(text).split()), key=len, reverse=True)  # a long word rules most of them out
    values = {"words": json.dumps(words, ensure_ascii=False), "limit": limit, "offset": offset}
    with transaction() as database:
        database.create_function("fold", 1, fold)
        return list(map(_conversation, database.execute(_SEARCH, values)))


def rename(id: int, title: str) -> None:
    if not title.strip():
        raise RequestError("A title cannot be empty.")
    with transaction() as database:
        database.execute("UPDATE conversations SET title = ? WHERE id = ?", (_title(title), id))


def set_tools(id: int, tools: bool) -> None:
    with transaction() as database:
        database.execute("UPDATE conversations SET tools = ? WHERE id = ?", (tools, id))


def delete(id: int) -> None:
    with transaction() as database:
        database.execute("DELETE FROM conversations WHERE id = ?", (id,))


def records(id: int, last: int = -1, before: int | None = None) -> list[Record]:
    query = "SELECT id, message, details FROM messages WHERE conversation = ? AND id < ? ORDER BY id DESC LIMIT ?"
    with transaction() as database:
        rows = database.execute(query, (id, before or 2**62, last)).fetchall()
        try:
            return [Record(Message.from_dict(json.loads(it[1])), json.loads(it[2]), it[0]) for it in reversed(rows)]
        except BAD_ROW as error:
            raise DamagedError from error


def add_question(
    id: int | None, text: str, tools: bool, sent_to: str, replacing: int | None, last_seen: int = 0
) -> tuple[int, Record]:
    """Starts a conversation if there is no `id`, and only then reads `tools`.

    `replacing` drops that question and all that follows it, unless there is a record later than `last_seen`.
    """
    record = Record(Message("user", text))
    with transaction() as database:
        if id is None:
            added = database.execute("INSERT INTO conversations (title, tools) VALUES (?, ?)", (_title(text), tools))
            id = added.lastrowid or 0
        # Writing first locks the file, so that no other process can add a message between the check and the deletion.
        database.execute("UPDATE conversations SET updated = ?, sent_to = ? WHERE id = ?", (time.time(), sent_to, id))
        if replacing is not None:
            _retitle(database, id, replacing, text)
            _drop_from(database, id, replacing, last_seen)
        saved = _write(database, id, record)
    record.id = saved
    return id, record


def _retitle(database: sqlite3.Connection, id: int, question: int, text: str) -> None:
    """A title that was taken from the first question changes with it. One that the user gave stays."""
    query = "SELECT id, message FROM messages WHERE conversation = ? ORDER BY id LIMIT 1"
    first = database.execute(query, (id,)).fetchone()
    if first is None or first[0] != question:
        return
    old_title = _title(json.loads(first[1])["content"])
    database.execute("UPDATE conversations SET title = ? WHERE id = ? AND title = ?", (_title(text), id, old_title))


def _drop_from(database: sqlite3.Connection, id: int, question: int, last_seen: int) -> None:
    later = "SELECT 1 FROM messages WHERE conversation = ? AND id > ?"
    if database.execute(later, (id, last_seen)).fetchone():
        raise OutdatedError("This conversation has gone on elsewhere, so nothing was replaced.")
    found = "SELECT 1 FROM messages WHERE conversation = ? AND id = ? AND json_extract(message, '$.role') = 'user'"
    if not database.execute(found, (id, question)).fetchone():
        raise NotFoundError("That message is no longer in the conversation.")
    database.execute("DELETE FROM messages WHERE conversation = ? AND id >= ?", (id, question))


def save(id: int, record: Record) -> None:
    """Add a record to a conversation, or update it."""
    with transaction() as database:
        saved = _write(database, id, record)
    record.id = saved


def _write(database: sqlite3.Connection, id: int, record: Record) -> int:
    message = record.message
    folded = searchable_text(message, record.details)
    row = (record.id or None, id, folded, json.dumps(message.to_dict()), json.dumps(record.details))
    return database.execute("INSERT OR REPLACE INTO messages VALUES (?, ?, ?, ?, ?)", row).lastrowid or 0
