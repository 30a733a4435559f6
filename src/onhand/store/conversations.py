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

_LONGEST_TITLE = 80
_COLUMNS = "id, title, updated, tools, sent_to"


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


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _title(text: str) -> str:
    line = _storable(" ".join(text[:1000].split()))
    return line if len(line) <= _LONGEST_TITLE else line[: _LONGEST_TITLE - 1] + "…"


def get(id: int) -> Conversation:
    with transaction() as database:
        row = database.execute(f"SELECT {_COLUMNS} FROM conversations WHERE id = ?", (id,)).fetchone()
    if row is None:
        raise NotFoundError("That conversation does not exist.")
    return _conversation(row)


def search(text: str = "", limit: int = 100, offset: int = 0) -> list[Conversation]:
    """The latest first. A scan, since an index would keep pieces of deleted conversations."""
    holding = "instr(fold(title), :text) OR id IN (SELECT conversation FROM messages WHERE instr(folded, :text))"
    query = f"SELECT {_COLUMNS} FROM conversations WHERE {holding if text.strip() else 1} ORDER BY updated DESC"
    with transaction() as database:
        database.create_function("fold", 1, str.casefold)
        values = {"text": _storable(text.strip().casefold()), "limit": limit, "offset": offset}
        return list(map(_conversation, database.execute(f"{query} LIMIT :limit OFFSET :offset", values)))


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
            _drop_from(database, id, replacing, last_seen)
        saved = _write(database, id, record)
    record.id = saved
    return id, record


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
    folded = "" if message.role == "tool" else _storable(message.content.casefold())
    row = (record.id or None, id, folded, json.dumps(message.to_dict()), json.dumps(record.details))
    return database.execute("INSERT OR REPLACE INTO messages VALUES (?, ?, ?, ?, ?)", row).lastrowid or 0
