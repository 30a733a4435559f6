import sqlite3
from contextlib import closing

import pytest

from onhand import OnhandError
from onhand.store import conversations, settings

TEXTS = [f"Question {number} {'x' * 500}" for number in range(60)]


@pytest.fixture
def file(home):
    settings.update_preferences({"search_provider": "mojeek"})
    for text in TEXTS:
        conversations.add_question(None, text, True, "", None)
    return home / "onhand.db"


def everything():
    settings.read()
    return {record.message.content for it in conversations.search() for record in conversations.records(it.id)}


def overwritten(data, at, patch):
    return data[:at] + patch + data[at + len(patch) :]


@pytest.mark.parametrize(
    ("damage", "least_kept"),
    [
        (lambda it: it[: len(it) * 3 // 4], 30),
        (lambda it: overwritten(it, it.index(b'"Question 30') // 4096 * 4096, bytes(4096)), 55),
        (lambda it: it.replace(b'"Question 30', b"\xffQuestion 30"), 59),
        (lambda it: it.replace(b'"user", "content": "Question 30', b'"uzer", "content": "Question 30'), 59),
        (lambda it: overwritten(it, 0, b"not a database at all"), 0),
    ],
)
def test_a_damaged_database_is_kept_and_what_can_be_read_goes_on(file, damage, least_kept):
    file.write_bytes(damaged := damage(file.read_bytes()))
    with pytest.raises(OnhandError, match="It is kept as damaged-"):
        everything()
    [kept] = file.parent.glob("damaged-*.db")
    assert kept.read_bytes() == damaged
    assert everything() <= set(TEXTS) and len(everything()) >= least_kept
    assert settings.preferences().search_provider == ("mojeek" if least_kept else "brave")
    assert kept.stat().st_mode & 0o77 == file.stat().st_mode & 0o77 == 0


def test_one_damaged_setting_resets_them_all(file):
    settings.write({"tool.web_search.enabled": True})
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE settings SET value = 'mojee' WHERE key = 'search_provider'")
    with pytest.raises(OnhandError, match="default settings, and the 60 messages"):
        settings.read()
    assert (settings.read(), everything()) == ({}, set(TEXTS))
