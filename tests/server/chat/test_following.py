"""The tabs of one browser follow each other."""

import pytest
from playwright.sync_api import expect

from onhand.messages import Message
from onhand.store import conversations
from onhand.store.conversations import Record
from onhand.testing import ScriptedModel, call
from tests.support.page import Pausing, agree, answered, field, press, send, type_into


@pytest.fixture
def two_tabs(visit, open_tab):
    """Gives two tabs on a stored conversation."""

    def two_tabs(model, turns=1):
        id = None
        for _ in range(turns):
            id, _ = conversations.add_question(id, "One", True, "", None)
            conversations.save(id, Record(Message("assistant", "First."), {"ending": "stop"}))
        first = visit(model)
        first.get_by_role("link", name="One").click()
        second = open_tab(first.url)
        answered(first, "First.")
        answered(second, "First.")
        return first, second

    return two_tabs


def test_an_answer_is_written_in_both_and_either_can_stop_it(two_tabs):
    first, second = two_tabs(Pausing())
    type_into(second, "Message", "Not sent")
    send(first, "Two")
    expect(second.locator("#thread")).to_contain_text("First half,")
    expect(second.locator(".bubble")).to_have_text(["One", "Two"])
    second.keyboard.press("Escape")
    answered(first, "Stopped.")
    answered(second, "Stopped.")
    expect(field(second, "Message")).to_have_value("Not sent")


def test_either_can_approve_a_call(two_tabs):
    first, second = two_tabs(ScriptedModel([call("unlock_door", door="front"), "Open."]))
    send(first, "Two")
    press(second, "Allow once")
    answered(first, "Open.")
    expect(first.locator(".asking")).to_have_count(0)


def test_an_edit_a_new_title_and_a_new_chat_show_in_the_other(two_tabs):
    first, second = two_tabs(ScriptedModel(["Primero.", "Hello."]))
    press(first, "Edit and resend")
    type_into(first, "Edited message", "Uno")
    press(first, "Resend")
    answered(second, "Primero.")
    expect(second.locator(".bubble")).to_have_text(["Uno"])
    expect(second.locator("#title")).to_have_text("Uno")

    press(first, "Conversation options")
    type_into(first, "Title", "Counting")
    first.keyboard.press("Enter")
    expect(second.locator("#title")).to_have_text("Counting")
    press(first, "New chat")
    send(first, "Hi")
    expect(second.locator("#conversations a")).to_have_text(["Hi", "Counting"])
    expect(second.locator(".bubble")).to_have_text(["Uno"])


def test_the_tools_button_and_the_settings_show_in_the_other(two_tabs):
    first, second = two_tabs(ScriptedModel([]))
    for is_on in ("false", "true"):
        with second.expect_response("**/app/conversations/1"):
            press(first, "Tools")
        expect(second.locator("#tools")).to_have_attribute("aria-pressed", is_on)
    press(first, "Settings")
    first.get_by_role("switch", name="calculator").press("Space")
    expect(second.locator("#tools-note")).to_have_text("3 enabled")


def test_following_leaves_earlier_messages_an_open_edit_and_the_place_on_the_page_alone(two_tabs):
    first, second = two_tabs(ScriptedModel(["Second."]), turns=35)
    press(second, "Show earlier messages")
    expect(second.locator(".bubble")).to_have_count(35)
    second.get_by_role("button", name="Edit and resend").nth(10).click()
    place = second.locator("#scroller").evaluate("it => it.scrollTop")
    send(first, "Two")
    answered(second, "Second.")
    expect(second.locator("article.user")).to_have_count(36)
    expect(field(second, "Edited message")).to_be_focused()
    assert second.locator("#scroller").evaluate("it => it.scrollTop") == place


def test_a_deleted_conversation_leaves_both_and_takes_its_drafts_along(two_tabs):
    first, second = two_tabs(ScriptedModel([]))
    type_into(first, "Message", "In the first tab")
    type_into(second, "Message", "In the second tab")
    press(second, "Edit and resend")
    type_into(second, "Edited message", "Uno")
    second.reload()
    expect(field(second, "Message")).to_have_value("In the second tab")
    expect(field(second, "Edited message")).to_have_value("Uno")

    press(first, "Conversation options")
    press(first, "Delete")
    agree(first)
    expect(second.locator("#hint")).to_have_text("That conversation was deleted elsewhere.")
    for page in (first, second):
        expect(page.locator("#welcome")).to_be_visible()
        expect(page.locator("#conversations")).to_have_text("No conversations yet.")
        expect(field(page, "Message")).to_have_value("")
        assert page.evaluate("sessionStorage.length") == 0
