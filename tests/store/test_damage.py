import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from onhand import OnhandError
from onhand.store import conversations, settings

TEXTS = [f"Question {number} {'x' * 500}" for number in range(60)]


@pytest.fixture
def file(home):
    settings.update_preferences({"system": "Be brief."})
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
    assert settings.preferences().system == ("Be brief." if least_kept else "")
    assert kept.stat().st_mode & 0o77 == file.stat().st_mode & 0o77 == 0


def test_one_damaged_setting_resets_them_all(file):
    settings.write({"tool.web_search.enabled": True})
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE settings SET value = 'Be bri' WHERE key = 'system'")
    with pytest.raises(OnhandError, match="default settings, and the 60 messages"):
        settings.read()
    assert (settings.read(), everything()) == ({}, set(TEXTS))


def test_an_emptied_file_is_reported_once(file, onhand):
    file.write_bytes(b"")
    failed = onhand("settings")
    assert failed.returncode == 1 and "It had been emptied. A new one has default settings" in failed.stderr
    assert onhand("settings").returncode == 0
    assert file.stat().st_mode & 0o77 == 0


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("DROP TABLE settings; DROP TABLE messages; DROP TABLE conversations", "default settings, and the 0 messages"),
        ("DROP TABLE settings", "default settings, and the 60 messages"),
        ("PRAGMA user_version = 0", "the settings, and the 60 messages"),
    ],
)
def test_a_file_without_its_tables_or_version_is_reported(file, script, words):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)
    with pytest.raises(OnhandError, match=words):
        settings.read()
    settings.write({"system": "Again."})
    assert settings.preferences().system == "Again."


def test_a_blank_database_in_its_place_is_reported(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as database:
        database.execute("VACUUM")
    with pytest.raises(OnhandError, match="default settings"):
        conversations.search()


def test_a_first_run_that_fails_leaves_nothing_that_looks_emptied(home, monkeypatch):
    def fail(_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch, pytest.raises(OnhandError, match="disk is full"):
        patch.setattr("onhand.store.staging.migrate", fail)
        settings.write({"system": "First."})
    assert settings.read() == {}


def test_processes_that_start_together_raise_no_alarm_and_lose_nothing(home):
    code = (
        "import sys; from onhand.store import settings, staging; print(flush=True); input();"
        "settings.read(); settings.write({sys.argv[1]: True})"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen([sys.executable, "-c", code, name], **pipes) for name in "abcd"]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    assert settings.read() == dict.fromkeys("abcd", True)
