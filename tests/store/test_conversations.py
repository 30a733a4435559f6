import pytest

from onhand.messages import Message, ToolCall
from onhand.store import conversations
from onhand.store.conversations import Record


def add(text, id=None, replacing=None, last_seen=0):
    return conversations.add_question(id, text, True, "", replacing, last_seen)


def test_search_ignores_case_in_any_script_and_takes_signs_literally():
    for text in ("Größe der STRASSE", "Прилив 100%", "青岛 \ud800"):
        add(text, add("Title")[0])
    found = {
        query: len(conversations.search(query)) for query in ("straße", "ПРИЛИВ", "岛", "%", "_", "' OR 1", "title")
    }
    assert list(found.values()) == [1, 1, 1, 1, 0, 0, 3]


def test_a_deleted_conversation_leaves_nothing_in_the_file(home):
    conversations.delete(add("my secret plan")[0])
    assert b"secret plan" not in (home / "onhand.db").read_bytes()


def test_replacing_a_message_that_is_gone_changes_nothing():
    id, question = add("One")
    with pytest.raises(conversations.NotFoundError):
        add("Two", id, replacing=question.id + 5, last_seen=question.id)
    assert [it.message.content for it in conversations.records(id)] == ["One"]


def test_only_messages_that_were_seen_can_be_replaced():
    id, first = add("One")
    _, second = add("Two", id)
    before = conversations.get(id)
    with pytest.raises(conversations.OutdatedError):
        add("Again", id, replacing=first.id, last_seen=first.id)
    assert conversations.records(id) == [first, second]
    assert conversations.get(id) == before
    _, again = add("Again", id, replacing=first.id, last_seen=second.id)
    assert conversations.records(id) == [again]


def test_a_question_does_not_turn_tools_back_on():
    id, _ = add("One")
    conversations.set_tools(id, False)
    add("Two", id)
    assert not conversations.get(id).tools


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("It is **very** cold", "is very cold"),
        ("**Note**: run `ls`, then _wait_.", "note: ls, wait."),
        ("See [the tides](https://sea.example/a_b), today", "tides, today"),
        ("Trains leave the old station hourly", "hourly trains"),
        ("Zürich", "zurich"),
        ("Zu\u0308rich", "ZÜRICH"),
        ("Zurich", "zürich"),
        ("Łódź and Tromsø", "lodz tromso"),
        ("It’s late", "it's"),
        ("3*4 in __init__", "3*4 __init__"),
    ],
)
def test_search_finds_words_as_they_are_shown(text, query):
    id, _ = add("Title")
    conversations.save(id, Record(Message("assistant", text)))
    add("Another")
    assert [found.id for found in conversations.search(query)] == [id]


def test_search_needs_every_word_and_looks_in_the_title_calls_results_and_errors():
    id, _ = add("How warm is it?")
    conversations.rename(id, "Café plans")
    conversations.save(id, Record(Message("assistant", tool_calls=(ToolCall("1", "forecast", {"city": "Genève"}),))))
    conversations.save(id, Record(Message("tool", "Drizzle", tool_call_id="1")))
    conversations.save(id, Record(Message("assistant"), {"ending": "error", "error": "Overloaded."}))
    add("Snow")
    assert [found.id for found in conversations.search("cafe warm forecast geneve drizzle overloaded")] == [id]
    assert conversations.search("drizzle snow") == []


def test_marks_that_change_a_letter_of_another_script_are_kept():
    add("がき")
    assert len(conversations.search("がき")) == 1
    assert conversations.search("かき") == []


def test_the_title_follows_an_edit_of_the_first_question_until_it_is_renamed():
    id, first = add("One")
    _, second = add("One", id)
    _, second = add("Two", id, replacing=second.id, last_seen=second.id)
    assert conversations.get(id).title == "One"
    _, first = add("Uno", id, replacing=first.id, last_seen=second.id)
    assert conversations.get(id).title == "Uno"
    conversations.rename(id, "Counting")
    add("Eins", id, replacing=first.id, last_seen=first.id)
    assert conversations.get(id).title == "Counting"
