"""A page that has fallen behind one in another browser, or is reloaded, loses and leaks nothing."""

import pytest
from playwright.sync_api import expect

from onhand.assistant import picking
from onhand.store import conversations, settings
from onhand.testing import ScriptedModel
from tests.support.page import Pausing, agree, answered, field, offered, press, send, type_into

FAR = "https://far.example/v1"
NEAR = "https://near.example/v1"


@pytest.fixture
def remotes(monkeypatch):
    """By address, the scripted models that stand for the endpoints that a page connects to."""
    models = {}

    def open_model(name, base_url, api_key_env):
        models[base_url] = ScriptedModel(["From afar."] * 2)
        models[base_url].base_url = base_url
        return models[base_url]

    monkeypatch.setattr(picking, "open_model", open_model)
    monkeypatch.setattr(picking, "check_endpoint", lambda *_: None)
    return models


def connect(page, address):
    page.locator("#open-models").click()
    type_into(page, "Base URL", address)
    type_into(page, "Model name", "large")
    page.keyboard.press("Enter")
    expect(page.locator("#models")).to_be_hidden()


def stored_texts():
    return [record.message.content for record in conversations.records(1)]


def saved_drafts(page):
    return page.evaluate("Object.values(sessionStorage)")


def change_setting(page, label, text):
    type_into(page, label, text)
    with page.expect_response("**/app/settings"):
        page.keyboard.press("Tab")


@pytest.fixture
def two_tabs(visit, open_elsewhere):
    """Tabs of two browsers on a conversation of one turn, and their model."""
    model = ScriptedModel(["First.", "Second.", "Third.", "Fourth."])
    older = visit(model)
    send(older, "One")
    answered(older, "First.")
    newer = open_elsewhere(older.url)
    answered(newer, "First.")
    return older, newer, model


@pytest.mark.parametrize("was_remote", [False, True])
def test_a_new_chat_is_not_sent_to_a_model_that_another_tab_chose(visit, open_elsewhere, remotes, was_remote):
    older = visit(ScriptedModel([]))
    if was_remote:
        connect(older, NEAR)
    type_into(older, "Message", "Private")
    connect(open_elsewhere(older.url), FAR)
    for _ in range(2):
        field(older, "Message").press("Enter")
        expect(older.locator("#question[open]")).to_contain_text(FAR)
        expect(older.locator("#privacy")).to_have_text(f"Your messages are sent to {FAR}.")
        press(older, "Cancel")
        expect(field(older, "Message")).to_have_value("Private")
    assert remotes[FAR].requests == [] and conversations.search() == []
    field(older, "Message").press("Enter")
    agree(older)
    answered(older, "From afar.")


def test_the_page_names_the_new_destination_as_soon_as_the_user_types(visit, open_elsewhere, remotes):
    older = visit(ScriptedModel([]))
    connect(open_elsewhere(older.url), FAR)
    type_into(older, "Message", "Private")
    expect(older.locator("#privacy")).to_contain_text(FAR)
    older.keyboard.press("Enter")
    expect(older.locator("#question")).to_be_visible()
    assert remotes[FAR].requests == []


def test_the_tab_that_chose_a_remote_model_starts_a_chat_unasked(visit, remotes):
    page = visit(ScriptedModel([]))
    connect(page, FAR)
    send(page, "Hello")
    answered(page, "From afar.")


def test_agreeing_to_one_endpoint_sends_nothing_to_the_next(visit, open_elsewhere, remotes):
    older = visit(ScriptedModel([]))
    newer = open_elsewhere(older.url)
    connect(newer, NEAR)
    send(older, "Private")
    expect(older.locator("#question")).to_contain_text(NEAR)
    connect(newer, FAR)
    agree(older)
    expect(older.locator("#question")).to_contain_text(FAR)
    assert remotes[FAR].requests == []


def test_regenerate_and_edit_ask_before_they_go_to_another_destination(two_tabs, remotes):
    older, newer, _ = two_tabs
    connect(newer, FAR)
    press(older, "Regenerate")
    expect(older.locator("#question")).to_contain_text(f"Everything in this conversation so far would be sent to {FAR}")
    older.keyboard.press("Escape")
    press(older, "Edit and resend")
    type_into(older, "Edited message", "Private")
    press(older, "Resend")
    expect(older.locator("#question")).to_be_visible()
    older.keyboard.press("Escape")
    expect(field(older, "Edited message")).to_have_value("Private")
    assert remotes[FAR].requests == [] and stored_texts() == ["One", "First."]
    press(older, "Resend")
    agree(older)
    answered(older, "From afar.")
    assert stored_texts() == ["Private", "From afar."]


def test_regenerate_in_an_older_tab_shows_what_was_sent_since_and_keeps_it(two_tabs):
    older, newer, _ = two_tabs
    send(newer, "Two")
    answered(newer, "Second.")
    press(older, "Regenerate")
    expect(older.locator("#problem")).to_contain_text("nothing was replaced")
    expect(older.locator(".bubble")).to_have_text(["One", "Two"])
    assert stored_texts() == ["One", "First.", "Two", "Second."]
    press(older, "Regenerate")
    answered(older, "Third.")
    assert stored_texts() == ["One", "First.", "Two", "Third."]


def test_an_edit_in_an_older_tab_keeps_its_text_and_the_newer_messages(two_tabs):
    older, newer, _ = two_tabs
    press(older, "Edit and resend")
    type_into(older, "Edited message", "Uno")
    send(newer, "Two")
    answered(newer, "Second.")
    press(older, "Resend")
    answered(older, "Second.")
    expect(field(older, "Edited message")).to_have_value("Uno")
    assert stored_texts() == ["One", "First.", "Two", "Second."]


def test_an_edit_of_a_message_that_another_tab_replaced_moves_to_the_message_box(two_tabs):
    older, newer, _ = two_tabs
    press(older, "Edit and resend")
    type_into(older, "Edited message", "Uno")
    press(newer, "Regenerate")
    answered(newer, "Second.")
    press(older, "Resend")
    answered(older, "Second.")
    expect(field(older, "Message")).to_have_value("Uno")
    assert stored_texts() == ["One", "Second."]


def test_a_message_from_an_older_tab_brings_it_up_to_date(two_tabs):
    older, newer, _ = two_tabs
    send(newer, "Two")
    answered(newer, "Second.")
    send(older, "Three")
    answered(older, "Third.")
    expect(older.locator(".bubble")).to_have_text(["One", "Two", "Three"])


def test_an_older_tab_joins_an_answer_in_progress_and_keeps_its_own_text(visit, open_elsewhere):
    model = Pausing()
    id, _ = conversations.add_question(None, "One", True, "", None)
    older = open_elsewhere(f"{visit(model).url}#{id}")
    newer = open_elsewhere(older.url)
    expect(older.locator(".bubble")).to_have_text(["One"])
    send(newer, "Two")
    expect(newer.locator("#thread")).to_contain_text("First half,")
    send(older, "Three")
    expect(older.locator("#problem")).to_contain_text("still being answered")
    model.go_on.set()
    answered(older, "second half.")
    expect(field(older, "Message")).to_have_value("Three")


def test_tools_are_used_only_if_neither_tab_has_them_off(two_tabs):
    older, newer, model = two_tabs
    with newer.expect_response("**/app/conversations/1"):
        press(newer, "Tools")
    send(older, "Two")
    answered(older, "Second.")
    assert offered(model) == set() and not conversations.get(1).tools
    expect(older.locator("#tools")).to_have_attribute("aria-pressed", "false")

    with newer.expect_response("**/app/conversations/1"):
        press(newer, "Tools")
    send(older, "Three")
    answered(older, "Third.")
    assert offered(model) == set() and conversations.get(1).tools


def test_a_second_tab_saves_only_the_setting_that_was_changed_in_it(visit, open_elsewhere):
    older = visit(ScriptedModel([]))
    newer = open_elsewhere(older.url)
    press(older, "Settings")
    press(newer, "Settings")
    change_setting(newer, "System prompt", "Be brief.")
    change_setting(older, "Tool rounds", "7")
    expect(field(older, "System prompt")).to_have_value("Be brief.")
    assert (settings.preferences().system, settings.preferences().max_rounds) == ("Be brief.", 7)


@pytest.mark.parametrize("bad", ["9", "", "1e"])
def test_a_bad_setting_is_named_and_holds_no_other_back(visit, bad):
    page = visit(ScriptedModel([]))
    press(page, "Settings")
    type_into(page, "Temperature", bad)
    change_setting(page, "Tool calls", "6")
    expect(page.locator("#settings footer")).to_contain_text("“Temperature” was not saved")
    type_into(page, "System prompt", "Be brief.")
    with page.expect_response("**/app/settings"):
        page.keyboard.press("Escape")
    expect(page.locator("#problem")).to_contain_text("“Temperature” was not saved")
    assert settings.preferences() == settings.Preferences(system="Be brief.", max_tool_calls=6)
    press(page, "Settings")
    expect(field(page, "Temperature")).to_have_value("0.7")


def test_a_provider_that_lacks_its_address_is_saved_once_it_has_one(visit):
    page = visit(ScriptedModel([]))
    press(page, "Settings")
    provider = page.get_by_role("combobox")
    provider.press("End")
    expect(page.locator("#settings footer")).to_contain_text("SearXNG needs")
    change_setting(page, "Tool calls", "6")
    assert settings.preferences() == settings.Preferences(max_tool_calls=6)
    change_setting(page, "SearXNG address", "https://find.example")
    expect(provider).not_to_have_attribute("aria-invalid", "true")
    assert settings.preferences().search_provider == "searxng"


def test_each_conversation_keeps_its_draft_through_a_reload_until_it_is_sent(visit, home):
    page = visit(ScriptedModel(["First.", "Second."]))
    send(page, "One")
    answered(page, "First.")
    type_into(page, "Message", "For the old chat")
    press(page, "New chat")
    expect(field(page, "Message")).to_have_value("")
    type_into(page, "Message", "For a new chat")
    page.reload()
    expect(field(page, "Message")).to_have_value("For a new chat")
    page.get_by_role("link", name="One").click()
    expect(field(page, "Message")).to_have_value("For the old chat")
    page.keyboard.press("Enter")
    answered(page, "Second.")
    assert saved_drafts(page) == ["For a new chat"]
    assert page.evaluate("Object.keys(localStorage)") == ["token"]
    assert b"For a new chat" not in (home / "onhand.db").read_bytes()


def test_a_page_catches_up_when_the_user_comes_back_to_it(two_tabs):
    older, newer, _ = two_tabs
    send(newer, "Two")
    answered(newer, "Second.")
    expect(older.locator(".bubble")).to_have_text(["One"])
    older.evaluate("dispatchEvent(new Event('focus'))")  # to a headless browser, every tab always has the focus
    answered(older, "Second.")
