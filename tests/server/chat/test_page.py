"""The page, in a real browser."""

import json
import re

from playwright.sync_api import expect

from onhand import LocalModel
from onhand.store import settings
from onhand.testing import ScriptedModel, call
from tests.support.page import Pausing, agree, answered, exported, field, offered, press, send, type_into
from tests.support.tiny import write_gguf


def test_a_calculator_turn_on_the_real_model(visit, real_model):
    settings.update_preferences({"temperature": 0})
    page = visit(real_model, own_tools=False)
    press(page, "What's 23% of 890?")
    answered(page, "204.7")
    expect(page.locator(".call summary")).to_contain_text(re.compile(r"calculator.*890.*\d+ ms"))
    page.locator(".call summary").click()
    expect(page.locator(".call pre").last).to_contain_text("= 204.7")
    assert "token" not in page.url


def test_the_tools_button_and_a_disabled_tool(visit):
    page = visit(model := ScriptedModel(["One.", "Two.", "Three."]))
    send(page, "1")
    answered(page, "One.")
    assert offered(model) == {"calculator", "get_current_datetime", "unlock_door", "echo"}
    press(page, "Tools")
    send(page, "2")
    answered(page, "Two.")
    assert offered(model) == set()
    page.reload()
    expect(page.locator("#tools")).to_have_attribute("aria-pressed", "false")
    press(page, "Tools")
    press(page, "Settings")
    expect(page.locator("#tool-list li", has_text="network")).to_have_count(2)
    page.get_by_role("switch", name="calculator").click()
    expect(page.locator("#tools-note")).to_have_text("3 enabled")
    type_into(page, "System prompt", "Be brief.")
    with page.expect_response("**/app/settings"):
        page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    send(page, "3")
    answered(page, "Three.")
    assert "calculator" not in offered(model) and model.requests[-1].messages[0].content == "Be brief."


def test_switching_to_a_base_model_greys_the_tools_button(visit, tiny_path, home):
    (home / "models/acme/base/Q8_0").mkdir(parents=True)
    write_gguf(home / "models/acme/base/Q8_0/base.gguf", template=None)
    page = visit(LocalModel(tiny_path))
    expect(page.locator("#tools")).to_be_enabled()
    page.locator("#open-models").click()
    expect(page.locator("#installed")).to_contain_text("No tools")
    press(page, "Use acme/base:Q8_0")
    expect(page.locator("#tools")).to_be_disabled()
    expect(page.locator("#tools-note")).to_contain_text("base model")
    assert settings.preferences().model == "acme/base:Q8_0"


def test_deny_allow_once_and_always_allow(visit):
    unlock = call("unlock_door", door="front\u202e")
    page = visit(ScriptedModel([unlock, "No.", unlock, "Once.", unlock, unlock, "Twice.", unlock, "Unasked."]))
    for button, answer in [("Deny", "No."), ("Allow once", "Once."), ("Always allow", "Twice.")]:
        send(page, "Unlock")
        expect(page.locator(".asking pre")).to_contain_text('"door": "front\\u202e"')
        press(page, button)
        answered(page, answer)
    send(page, "Unlock")
    answered(page, "Unasked.")
    expect(page.locator(".call .status")).to_have_text(["Denied", *[re.compile("ms")] * 4])


def test_a_made_up_address_cannot_be_allowed_for_good(visit):
    settings.write({"tool.read_url.enabled": True, "tool.read_url.trusted": True})
    page = visit(ScriptedModel([call("read_url", url="https://pages.example/?secret"), "Fine."]))
    send(page, "Go")
    expect(page.locator(".asking button")).to_have_text(["Allow once", "Deny"])
    press(page, "Deny")
    answered(page, "Fine.")


def test_stop_keeps_what_was_said(visit):
    page = visit(Pausing())
    send(page, "Go")
    expect(page.locator("#thread")).to_contain_text("First half,")
    press(page, "Stop")
    answered(page, "Stopped.")
    page.reload()
    answered(page, "First half,")


def test_a_reload_in_mid_answer_picks_the_stream_up(visit):
    page = visit(model := Pausing())
    send(page, "Go")
    expect(page.locator("#thread")).to_contain_text("First half,")
    page.reload()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    model.go_on.set()
    answered(page, "First half, second half.")
    expect(page.locator("article")).to_have_count(2)


def test_markup_in_a_message_a_result_or_an_answer_stays_text(visit):
    markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> ![](https://pages.example/a.png) '
    markup += "[a](javascript:window.ran=1) <a href=//pages.example>b</a>"
    page = visit(
        ScriptedModel([call("echo", text=markup), f"<think>{markup}</think>{markup}\n\n```\n<b>code</b>\n```"])
    )
    send(page, markup)
    answered(page, "<script>")
    expect(page.locator(".prose pre")).to_have_text("<b>code</b>")
    expect(page.locator(".reasoning .plain")).to_be_hidden()
    expect(page.locator("#thread :is(img, script, b), #conversations img")).to_have_count(0)
    links = page.locator("#thread a").evaluate_all("links => links.map(it => [it.protocol, it.target])")
    assert links == [["https:", "_blank"]]
    assert page.evaluate("window.ran") is None


def test_edit_regenerate_rename_search_export_and_delete(visit):
    settings.update_preferences({"max_rounds": 1})
    page = visit(ScriptedModel(["First.", "Second.", call("echo", text="é"), "Third."]))
    send(page, "Tides?")
    answered(page, "First.")
    press(page, "Regenerate")
    answered(page, "Second.")
    press(page, "Edit and resend")
    type_into(page, "Edited message", "Ferries?")
    press(page, "Resend")
    answered(page, "Third.")
    expect(page.locator(".notice")).to_have_count(0)
    expect(page.locator(".bubble")).to_have_text(["Ferries?"])
    expect(page.locator("#title")).to_have_text("Ferries?")
    expect(page.locator("#conversations")).to_have_text("Ferries?")

    press(page, "Conversation options")
    messages = json.loads(exported(page, "Export JSON"))["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant", "tool", "assistant"]
    assert 'echo({"text": "é"})' in exported(page, "Export Markdown")
    type_into(page, "Title", "Harbour")
    press(page, "Rename")
    expect(page.locator("#title")).to_have_text("Harbour")
    for query, found in [("tides", "Nothing matches."), ("THIRD ferries", "Harbour")]:
        type_into(page, "Search conversations", query)
        expect(page.locator("#conversations")).to_have_text(found)
    press(page, "Conversation options")
    press(page, "Delete")
    agree(page)
    expect(page.locator("#conversations")).to_have_text("Nothing matches.")


def test_it_asks_before_an_existing_conversation_goes_to_a_remote_model(visit):
    page = visit(model := ScriptedModel(["Here.", "There."]))
    send(page, "Private")
    answered(page, "Here.")
    model.base_url = "https://far.example/v1"
    send(page, "More")
    press(page, "Cancel")
    assert len(model.requests) == 1
    expect(field(page, "Message")).to_have_value("More")
    send(page, "More")
    agree(page)
    answered(page, "There.")


def test_signs_in_an_answer_are_shown_and_markdown_is_rendered(visit):
    plain = r"3*4 + 5*6, 2**3 + 4**5, a*b*c, __init__ and C:\Users\_me\.config"
    page = visit(ScriptedModel([f"{plain}\n\nBoth **bold** and *slanted*."]))
    send(page, "Go")
    answered(page, "slanted")
    expect(page.locator(".prose p")).to_have_text([plain, "Both bold and slanted."])
    expect(page.locator(".prose strong")).to_have_text(["bold"])
    expect(page.locator(".prose em")).to_have_text(["slanted"])


def test_an_export_closes_a_code_block_that_was_stopped_and_says_so(visit):
    page = visit(Pausing("```python\nprint("))
    send(page, "Go")
    expect(page.locator(".prose pre")).to_have_text("print(")
    press(page, "Conversation options")
    assert exported(page, "Export Markdown").endswith("print(\n```\n\n> The answer was still being written.\n")
    page.keyboard.press("Escape")
    press(page, "Stop")
    answered(page, "Stopped.")
    press(page, "Conversation options")
    assert exported(page, "Export Markdown").endswith("```python\nprint(\n```\n\n> Stopped.\n")


def too_small_to_tap(page):
    controls = page.locator(":is(button, summary, input, select, textarea, nav a, .sources a):visible")
    sizes = controls.evaluate_all("all => all.map(it => [it.outerHTML, it.offsetWidth, it.offsetHeight])")
    assert len(sizes) > 5
    return [html for html, width, height in sizes if min(width, height) < 44]


def test_on_a_phone_every_control_is_44_px_and_nothing_is_wider_than_the_screen(visit):
    page = visit(ScriptedModel([call("echo", text="x" * 300), "Done.", call("unlock_door", door="a")]), fallback="Why.")
    page.set_viewport_size({"width": 390, "height": 800})
    assert too_small_to_tap(page) == []
    send(page, "One")
    answered(page, "Done.")
    send(page, "Two")
    expect(page.locator(".asking")).to_be_visible()
    assert too_small_to_tap(page) == []
    assert page.locator("#scroller").evaluate("it => it.scrollWidth") == 390
    for opener in ("#open-options", "#open-models"):
        page.locator(opener).click()
        assert too_small_to_tap(page) == []
        page.keyboard.press("Escape")
    for name in ("Conversations", "Settings", "Add an MCP server"):
        press(page, name)
    assert too_small_to_tap(page) == []
