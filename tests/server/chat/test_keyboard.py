"""The page, with no mouse."""

import pytest
from playwright.sync_api import expect

from onhand.store import conversations, settings
from onhand.testing import ScriptedModel, call
from tests.support.page import Pausing, answered, field, send

MOST_CONTROLS = 40


def tab_to(page, control, key="Tab"):
    expect(control).to_be_visible()
    for _ in range(MOST_CONTROLS):
        if control.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press(key)
    pytest.fail(f"{key} does not reach {control}")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def use(page, name):
    tab_to(page, button(page, name))
    page.keyboard.press("Enter")


@pytest.mark.parametrize("key", ["Tab", "Shift+Tab"])
def test_the_focus_passes_through_the_sidebar_and_out_again(visit, key):
    conversations.add_question(None, "Tides", True, "", None)
    page = visit(ScriptedModel([]))
    tab_to(page, button(page, "New chat"), key)
    tab_to(page, page.get_by_role("link", name="Tides"), key)
    tab_to(page, button(page, "Settings"), key)
    tab_to(page, field(page, "Message"), key)


def test_search_open_edit_approve_and_change_settings(visit):
    for title in ("Low tides", "Ferries"):
        conversations.add_question(None, title, True, "", None)
    page = visit(ScriptedModel([call("unlock_door", door="front"), "Open.", "Again."]))
    keyboard = page.keyboard
    tab_to(page, field(page, "Search conversations"))
    keyboard.type("low tx")
    keyboard.press("Backspace")
    expect(page.locator("#conversations a")).to_have_text(["Low tides"])
    keyboard.press("Tab")
    keyboard.press("Enter")

    use(page, "Edit and resend")
    keyboard.type("Never mind")
    keyboard.press("Escape")
    expect(button(page, "Edit and resend")).to_be_focused()
    keyboard.press("Space")
    keyboard.press("End")
    keyboard.type(" today\nplease")
    use(page, "Resend")
    use(page, "Always allow")
    answered(page, "Open.")
    expect(field(page, "Message")).to_be_focused()
    assert conversations.records(1)[0].message.content == "Low tides today\nplease"
    use(page, "Regenerate")
    answered(page, "Again.")

    use(page, "Settings")
    use(page, "Ask again")
    expect(button(page, "Ask again")).to_be_hidden()
    expect(page.get_by_role("switch", name="unlock_door")).to_be_focused()
    keyboard.press("Space")
    expect(page.locator("#tools-note")).to_have_text("3 enabled")
    tab_to(page, field(page, "System prompt"))
    keyboard.type("Be brief.")
    with page.expect_response("**/app/settings"):
        keyboard.press("Escape")
    expect(button(page, "Settings")).to_be_focused()
    assert settings.preferences().system == "Be brief."


def test_the_keys_of_the_message_box(visit):
    page = visit(Pausing())
    page.keyboard.type("One")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("Two\n")
    expect(page.locator("#thread")).to_contain_text("First half,")
    page.keyboard.press("Escape")
    answered(page, "Stopped.")
    assert conversations.records(1)[0].message.content == "One\nTwo"


def test_the_drawer_of_a_narrow_window(visit):
    page = visit(ScriptedModel([]))
    page.set_viewport_size({"width": 400, "height": 700})
    use(page, "Conversations")
    page.keyboard.press("Tab")
    page.keyboard.type("tides")
    expect(field(page, "Search conversations")).to_have_value("tides")
    page.keyboard.press("Escape")
    expect(page.locator("#sidebar")).to_be_hidden()
    expect(button(page, "Conversations")).to_be_focused()


def test_show_more_hands_the_focus_to_the_first_conversation_that_it_adds(visit, monkeypatch):
    monkeypatch.setattr("onhand.server.chat.routes.conversations._PAGE_OF_CONVERSATIONS", 1)
    for title in ("Tides", "Ferries"):
        conversations.add_question(None, title, True, "", None)
    page = visit(ScriptedModel([]))
    use(page, "Show more")
    expect(page.get_by_role("link", name="Tides")).to_be_focused()


def test_enter_during_an_answer_says_why_nothing_was_sent_and_keeps_the_text(visit):
    page = visit(model := Pausing())
    send(page, "One")
    expect(page.locator("#thread")).to_contain_text("First half,")
    page.keyboard.type("Two\n")
    expect(page.locator("#hint")).to_contain_text("an answer is in progress")
    model.go_on.set()
    answered(page, "second half.")
    expect(page.locator("#hint")).to_be_empty()
    expect(page.locator(".bubble")).to_have_text(["One"])
    page.keyboard.press("Enter")
    expect(page.locator(".bubble")).to_have_text(["One", "Two"])


@pytest.mark.parametrize("place", ["#new", "#search", "#open-models", "body"])
def test_escape_stops_an_answer_from_anywhere(visit, place):
    page = visit(Pausing())
    send(page, "Go")
    expect(page.locator("#thread")).to_contain_text("First half,")
    field(page, "Message").blur()
    page.locator(place).focus()
    page.keyboard.press("Escape")
    answered(page, "Stopped.")


def test_escape_that_has_a_nearer_job_leaves_the_answer_going(visit):
    page = visit(model := Pausing())
    stops = []
    page.on("request", lambda request: stops.append(request) if request.url.endswith("/stop") else None)
    send(page, "Go")
    expect(page.locator("#thread")).to_contain_text("First half,")
    use(page, "Settings")
    expect(page.locator("#settings")).to_be_visible()
    page.keyboard.press("Escape")
    tab_to(page, field(page, "Search conversations"), "Shift+Tab")
    page.keyboard.type("tides")
    page.keyboard.press("Escape")
    expect(field(page, "Search conversations")).to_have_value("")
    page.set_viewport_size({"width": 390, "height": 700})
    use(page, "Conversations")
    page.keyboard.press("Escape")
    expect(page.locator("#sidebar")).to_be_hidden()
    model.go_on.set()
    answered(page, "second half.")
    assert stops == []
