"""A database that release 0.1.0 wrote opens whole."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from onhand import OnhandError
from onhand.assistant import export
from onhand.assistant.chat import Answer
from onhand.assistant.workbench import Workbench
from onhand.server.chat import user_token
from onhand.store import conversations, schema, settings
from onhand.testing import ScriptedModel
from tests.support import mcp_server

DUMP = (Path(__file__).parent / "database-0.1.0.sql").read_text("utf-8")

# The tools file and the server that the database's settings were made with.
TOOLS = """
from onhand import tool

@tool(confirm=True)
def unlock_door(door: str): ...

@tool
def open_window(room: str): ...
"""
SERVER = {"command": "python", "args": ["server.py"], "env": {"MORE_TOOLS": "notes erase"}}


@pytest.fixture(autouse=True)
def written(home):
    """Puts the database in place, and gives a copy that onhand never opens."""
    home.mkdir()
    with closing(sqlite3.connect(home / "onhand.db")) as database:
        database.executescript(DUMP)
    with closing(sqlite3.connect(":memory:")) as copy:
        copy.executescript(DUMP)
        yield copy


def test_every_setting_is_there(written):
    expected = {key: json.loads(value) for key, value in written.execute("SELECT * FROM settings")}
    assert len(expected) == 23 and expected["search_provider"] == "brave"
    assert settings.read().items() >= expected.items()
    chosen = settings.preferences()
    assert (chosen.system, chosen.temperature, chosen.max_rounds, chosen.remote_model) == (
        "Be brief.",
        0.25,
        4,
        "large",
    )
    assert user_token() == "an-example-token"


def test_every_conversation_and_message_is_there(written, home):
    listed = [(found.id, found.title, found.updated, found.tools, found.sent_to) for found in conversations.search()]
    assert listed == written.execute("SELECT * FROM conversations ORDER BY updated DESC").fetchall()

    read = {}
    for conversation in conversations.search():
        for record in conversations.records(conversation.id):
            read[record.id] = (conversation.id, record.to_dict())
    expected = {}
    for id, conversation, _, message, details in written.execute("SELECT * FROM messages"):
        expected[id] = (conversation, json.loads(message) | json.loads(details))
    assert len(read) == 23 and read == expected

    assert [found.id for found in conversations.search("ПРИВЕТ")] == [4]
    assert "23% of 890 = 204.7" in export.as_markdown(1)
    assert not list(home.glob("damaged-*"))


def test_a_conversation_goes_on_with_its_history():
    model = ScriptedModel(["Yes."])
    list(Answer(model, Workbench(), 3, "Is it open?").events(lambda *_: "deny"))
    assert "Unlock the front door" in [message.content for message in model.requests[0].messages]
    assert conversations.records(3)[-1].message.content == "Yes."


def test_switches_hold_and_trust_that_went_by_name_asks_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shutil.copy(mcp_server.__file__, "server.py")
    Path("home.py").write_text(TOOLS)
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"notes": SERVER}}))
    with closing(Workbench([Path("home.py")], [Path("mcp.json")])) as workbench:
        entries = workbench.entries()
        off = {name for name, entry in entries.items() if not entry.enabled}
        assert off == {"get_current_datetime", "get_device_info", "search_documents", "open_window", "erase"}
        assert {name for name, entry in entries.items() if entry.trusted} == {"read_url"}
        workbench.set_enabled("open_window", True)
        assert workbench.entries()["open_window"].enabled


def ids_found(query):
    return [conversation.id for conversation in conversations.search(query)]


def change(home, statement, *values):
    with closing(sqlite3.connect(home / "onhand.db")) as database, database:
        database.execute(statement, values)


def test_old_messages_are_found_by_results_and_without_accents():
    assert ids_found("zero division") == [1]
    assert ids_found("grusse") == [4]
    assert ids_found("unlock_door denied") == [3]


def test_a_conversation_that_is_deleted_after_the_upgrade_leaves_nothing_in_the_file(home):
    for number in range(200):
        text = f"Confidential{number} " * (number % 40 + 1)
        message = json.dumps({"role": "tool", "content": text})
        change(home, "INSERT INTO messages VALUES (NULL, 3, '', ?, '{}')", message)
    assert ids_found("confidential199") == [3]
    conversations.delete(3)
    assert b"confidential" not in (home / "onhand.db").read_bytes().lower()


def test_a_damaged_message_does_not_hold_the_upgrade_back(home):
    change(home, "UPDATE messages SET message = CAST(? AS TEXT) WHERE id = 25", b"\xff{")
    assert ids_found("zero division") == [1]


def test_what_is_salvaged_from_an_old_file_can_be_searched(home):
    change(home, "DROP TABLE settings")
    with pytest.raises(OnhandError, match="the 23 messages"):
        ids_found("")
    assert ids_found("zero division") == [1]


def test_a_file_that_cannot_be_written_is_read_as_it_is(home):
    with closing(sqlite3.connect(f"{(home / 'onhand.db').as_uri()}?mode=ro", uri=True)) as database:
        schema.migrate(database)
        assert database.execute("PRAGMA user_version").fetchone() == (4,)
        assert database.execute("SELECT count(*) FROM messages").fetchone() == (23,)
