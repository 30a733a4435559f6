import pytest

from onhand.store import conversations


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
